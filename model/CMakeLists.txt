find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)

fusescope_library(model)
target_link_libraries(fusescope_model PRIVATE ONNX::onnx protobuf::libprotobuf)
