find_package(GTest REQUIRED)
include(GoogleTest)
pqshake_add_subdirectories()
