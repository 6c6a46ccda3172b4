pqshake_library(base)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS PQSHAKE_VERSION="${PROJECT_VERSION}")
