pqshake_tests(tls)

add_library(other_provider MODULE other_provider.cpp)
target_link_libraries(other_provider PRIVATE OpenSSL::Crypto)
add_dependencies(tls_tests other_provider)

# The linked library's own command-line tool shows what a stock client sends.
find_program(OPENSSL_TOOL openssl PATHS ${OPENSSL_INCLUDE_DIR}/../bin NO_DEFAULT_PATH)
target_compile_definitions(tls_tests PRIVATE OTHER_PROVIDER="$<TARGET_FILE:other_provider>"
                                             OPENSSL_TOOL="${OPENSSL_TOOL}")
