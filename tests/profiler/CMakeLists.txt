fusescope_test(profiler fusescope::profiler)
add_dependencies(test_profiler fusescope-worker)
target_compile_definitions(test_profiler PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
