fusescope_test(renderers fusescope::renderers)

find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
add_executable(bench_viewer EXCLUDE_FROM_ALL ../bench/viewer.cpp)
target_compile_options(bench_viewer PRIVATE -O0)
target_link_libraries(bench_viewer PRIVATE fusescope::ui fusescope_test_support ONNX::onnx protobuf::libprotobuf)
