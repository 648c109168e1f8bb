#pragma once

#include <cstdint>
#include <string_view>

namespace fusescope {

/// Numbered as in ONNX's TensorProto.DataType. Types without a name here keep their number and are written back as
/// read.
enum class ElementType : std::uint8_t {
  Unknown = 0,
  Float32 = 1,
  UInt8 = 2,
  Int8 = 3,
  UInt16 = 4,
  Int16 = 5,
  Int32 = 6,
  Int64 = 7,
  String = 8,
  Bool = 9,
  Float16 = 10,
  Float64 = 11,
  UInt32 = 12,
  UInt64 = 13,
  BFloat16 = 16,
};

/// "float32", "int64", "bool"
std::string_view nameOf(ElementType type);
/// The bytes that `count` packed elements take; 0 for strings and unknown types.
std::int64_t byteSize(ElementType type, std::int64_t count = 1);

constexpr bool isFloat(ElementType type) {
  using enum ElementType;
  return type == Float32 || type == Float16 || type == Float64 || type == BFloat16;
}

constexpr bool isSignedInteger(ElementType type) {
  using enum ElementType;
  return type == Int8 || type == Int16 || type == Int32 || type == Int64;
}

}  // namespace fusescope
