find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxHash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

fusescope_library(model)
target_link_libraries(fusescope_model PRIVATE ONNX::onnx protobuf::libprotobuf ZLIB::ZLIB PkgConfig::xxHash
                                              PkgConfig::RE2)
