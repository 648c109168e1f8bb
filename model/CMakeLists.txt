find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxHash REQUIRED IMPORTED_TARGET libxxhash)

fusescope_library(model)
target_link_libraries(fusescope_model PRIVATE ONNX::onnx protobuf::libprotobuf ZLIB::ZLIB PkgConfig::xxHash)
