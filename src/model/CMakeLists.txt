pqshake_library(model pqshake_base nlohmann_json::nlohmann_json)
