pqshake_tests(store pqshake_link pqshake_plan)
target_compile_definitions(store_tests PRIVATE PQSHAKE_FORMAT1_FILE="${CMAKE_CURRENT_SOURCE_DIR}/format1.sqlite")
