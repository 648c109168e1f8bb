fusescope_test(app fusescope::profiler)
add_dependencies(test_app fusescope)
target_compile_definitions(test_app PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
