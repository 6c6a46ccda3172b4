add_executable(tls_bench tls_bench.cpp)
target_link_libraries(tls_bench PRIVATE pqshake_tls benchmark::benchmark_main)
