find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_library(fallback_devices MODULE fallback_devices.cpp)
set_target_properties(fallback_devices PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_executable(quic_peer quic_peer.cpp)
target_link_libraries(quic_peer PRIVATE OpenSSL::SSL)

file(GLOB scripts CONFIGURE_DEPENDS *_test.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME cli.${name} COMMAND Python3::Interpreter -B ${script})
  set_property(TEST cli.${name} PROPERTY ENVIRONMENT PQSHAKE=$<TARGET_FILE:pqshake>
               PQSHAKE_SHARED=${PROJECT_SOURCE_DIR}/../shared "PQSHAKE_FLAGS=${CMAKE_CXX_FLAGS_RELEASE}")
endforeach()
