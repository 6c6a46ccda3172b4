pqshake_library(os pqshake_protocol PkgConfig::mnl)
