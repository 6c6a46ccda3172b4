pqshake_library(tls pqshake_protocol OpenSSL::SSL)
add_dependencies(pqshake_tls pqshake_provider)
