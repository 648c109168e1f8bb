find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)

fusescope_library(fuzz_targets)
set_target_properties(fusescope_fuzz_targets PROPERTIES UNITY_BUILD ON)
target_compile_definitions(fusescope_fuzz_targets PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(fusescope_fuzz_targets PRIVATE $<IF:$<BOOL:${FUSESCOPE_FUZZERS}>,-O1,-O0>)
target_link_libraries(fusescope_fuzz_targets PUBLIC fusescope::renderers
                      PRIVATE fusescope::test_support ONNX::onnx protobuf::libprotobuf)
