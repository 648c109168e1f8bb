fusescope_test(optimizer fusescope::optimizer)
target_compile_definitions(test_optimizer PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
