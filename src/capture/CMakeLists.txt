pqshake_library(capture pqshake_protocol OpenSSL::Crypto PkgConfig::compression)
