fusescope_test(ui fusescope::ui)
target_precompile_headers(test_ui PRIVATE <QApplication> <QTreeView>)
target_compile_definitions(test_ui PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_target_properties(test_ui PROPERTIES UNITY_BUILD ON)
add_dependencies(test_ui fusescope-worker)

# Makes the screenshots in docs/images/; docs/window.md has the commands.
add_executable(capture_window EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/docs/images/capture_window.cpp driver.cpp)
target_compile_options(capture_window PRIVATE -O0)
target_link_libraries(capture_window PRIVATE fusescope::ui Qt6::Test)
add_dependencies(capture_window fusescope-worker)
