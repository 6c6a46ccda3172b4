# pqshake_library(NAME [LIBRARY...]): the current directory's sources, as the library pqshake_NAME.
function(pqshake_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(pqshake_${name} STATIC ${sources})
  target_include_directories(pqshake_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(pqshake_${name} PUBLIC ${ARGN})
endfunction()

# pqshake_tests(NAME [LIBRARY...]): the current directory's *_test.cpp, as the program NAME_tests.
function(pqshake_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name}_tests ${sources})
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_tests PRIVATE pqshake_${name} ${ARGN} GTest::gmock GTest::gtest_main)
  target_compile_options(${name}_tests PRIVATE -Og)  # Optimizing the assertions takes longer than running them.
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES ENVIRONMENT PQSHAKE_SHARED=${PROJECT_SOURCE_DIR}/../shared)
endfunction()

# Adds every directory below the current one that has a CMakeLists.txt.
function(pqshake_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH directory)
    add_subdirectory(${directory})
  endforeach()
endfunction()
