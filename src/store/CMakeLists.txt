pqshake_library(store pqshake_model SQLite3::SQLite3)
target_include_directories(pqshake_store SYSTEM PRIVATE ${TOML_INCLUDE_DIR})
