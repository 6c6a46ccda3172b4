find_package(benchmark REQUIRED)
pqshake_add_subdirectories()
