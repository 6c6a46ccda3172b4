pqshake_library(exec pqshake_capture pqshake_link pqshake_os OpenSSL::SSL)
