fusescope_test(profiler fusescope::profiler)
add_dependencies(test_profiler fusescope-worker)
