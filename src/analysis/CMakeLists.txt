pqshake_library(analysis pqshake_store $<TARGET_NAME_IF_EXISTS:pqshake_dissect>)
