add_executable(bench_speed speed.cpp)
target_link_libraries(bench_speed PRIVATE fusescope::profiler fusescope::backends)
