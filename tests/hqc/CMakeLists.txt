pqshake_tests(hqc nlohmann_json::nlohmann_json)

# Valgrind cannot run a sanitized program.
find_program(VALGRIND valgrind)
if(VALGRIND AND NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_CXX_FLAGS_RELEASE MATCHES -fsanitize)
  add_executable(hqc_secret_flow secret_flow.cpp)
  target_include_directories(hqc_secret_flow PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(hqc_secret_flow PRIVATE pqshake_hqc GTest::gtest_main)
  add_test(NAME hqc_secret_flow COMMAND ${VALGRIND} --quiet $<TARGET_FILE:hqc_secret_flow>)
endif()
