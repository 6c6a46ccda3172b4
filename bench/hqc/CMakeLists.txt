add_executable(hqc_speed speed.cpp)
target_include_directories(hqc_speed PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(hqc_speed PRIVATE pqshake_provider_module)

add_executable(hqc_timing timing.cpp)
target_link_libraries(hqc_timing PRIVATE pqshake_hqc)
