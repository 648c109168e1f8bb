add_executable(bench_window EXCLUDE_FROM_ALL window.cpp)
target_compile_options(bench_window PRIVATE -O1)
add_dependencies(bench_window fusescope-worker)
target_link_libraries(bench_window PRIVATE fusescope::ui)

find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
add_executable(bench_viewer EXCLUDE_FROM_ALL viewer.cpp)
target_compile_options(bench_viewer PRIVATE -O0)
target_link_libraries(bench_viewer PRIVATE fusescope::ui fusescope_test_support ONNX::onnx protobuf::libprotobuf)

add_executable(bench_placing EXCLUDE_FROM_ALL placing.cpp)
target_link_libraries(bench_placing PRIVATE fusescope::optimizer)

add_executable(bench_memory_map EXCLUDE_FROM_ALL memory_map.cpp)
target_compile_options(bench_memory_map PRIVATE -O0)
target_link_libraries(bench_memory_map PRIVATE fusescope::ui)
