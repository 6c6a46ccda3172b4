add_test(NAME architecture COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/dependencies_test.py)
