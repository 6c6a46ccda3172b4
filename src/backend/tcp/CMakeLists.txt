pqshake_library(tcp pqshake_link pqshake_os pqshake_tls Threads::Threads)
