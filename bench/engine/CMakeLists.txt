add_executable(in_memory_rate in_memory_rate.cpp)
target_link_libraries(in_memory_rate PRIVATE pqshake_plan pqshake_tls Threads::Threads)
