file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(pqshake_provider MODULE ${sources})
target_link_libraries(pqshake_provider PRIVATE pqshake_hqc)
set_target_properties(pqshake_provider PROPERTIES PREFIX "" OUTPUT_NAME pqshake
                                                  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ossl-modules)
# Binding a symbol lazily would save the vector registers, secrets and all, on the stack.
target_link_options(pqshake_provider PRIVATE LINKER:-z,now)
# Otherwise the statically linked C++ runtime would be exported into the program that loads the module.
target_link_options(pqshake_provider PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(pqshake_provider PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# For tests and benchmarks that load the module: builds it first, and says where it is.
add_library(pqshake_provider_module INTERFACE)
add_dependencies(pqshake_provider_module pqshake_provider)
target_link_libraries(pqshake_provider_module INTERFACE pqshake_hqc OpenSSL::SSL)
target_compile_definitions(pqshake_provider_module INTERFACE PQSHAKE_MODULES="$<TARGET_FILE_DIR:pqshake_provider>")
