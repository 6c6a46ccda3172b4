pqshake_library(plan pqshake_model)
target_include_directories(pqshake_plan SYSTEM PRIVATE ${TOML_INCLUDE_DIR})

file(GLOB studies CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/studies/*.toml)
pqshake_embed(pqshake_plan get_study_files ${studies})
