# Every build compiles the fuzzers, so that they cannot rot. scripts/fuzz links them with libFuzzer and runs them.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.cpp)
add_library(fuzzers OBJECT ${fuzzers})
set_target_properties(fuzzers PROPERTIES UNITY_BUILD OFF)
target_include_directories(fuzzers PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)

add_executable(write_seeds write_seeds.cpp)
target_include_directories(write_seeds PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(write_seeds PRIVATE pqshake_capture pqshake_tls)

if(PQSHAKE_FUZZ)
  foreach(source IN LISTS fuzzers)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(${name} PRIVATE pqshake_report pqshake_workflow -fsanitize=fuzzer)
  endforeach()
endif()
