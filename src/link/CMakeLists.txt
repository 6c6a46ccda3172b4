pqshake_library(link pqshake_packet)
