cmake_minimum_required(VERSION 4.4)
project(pqshake VERSION 0.3.0 DESCRIPTION "What post-quantum cryptography does to TLS 1.3 set-up" LANGUAGES CXX)

option(BUILD_TESTING "Build the tests and benchmarks" OFF)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/directories.cmake)
include(cmake/vega.cmake)

# For the allowed dependencies, see docs/architecture.md.
foreach(directory base hqc provider model plan protocol link capture tls os backend/tcp backend/exec backend/quic
               backend/remote store analysis workflow report cli)
  add_subdirectory(src/${directory})
endforeach()
add_subdirectory(packaging)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
