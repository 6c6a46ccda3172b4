pqshake_library(remote pqshake_os pqshake_tls pqshake_quic Threads::Threads)
