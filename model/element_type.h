#pragma once

#include <cstdint>
#include <string_view>

namespace fusescope {

/// Numbered as in ONNX's TensorProto.DataType. A type that is newer than this list keeps its number and is written back
/// as read.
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
  Complex64 = 14,
  Complex128 = 15,
  BFloat16 = 16,
  Float8E4M3FN = 17,
  Float8E4M3FNUZ = 18,
  Float8E5M2 = 19,
  Float8E5M2FNUZ = 20,
  UInt4 = 21,
  Int4 = 22,
  Float4E2M1 = 23,
  Float8E8M0 = 24,
  UInt2 = 25,
  Int2 = 26,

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
