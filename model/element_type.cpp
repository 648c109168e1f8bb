#include "model/element_type.h"

#include <array>
#include <utility>

namespace fusescope {
namespace {

struct ElementTraits {
  std::string_view name;
  int bits = 0;
};

/// Every type that ONNX has, by its number.
constexpr auto elementTraits = std::to_array<ElementTraits>({
    {"?", 0},
    {"float32", 32},
    {"uint8", 8},
    {"int8", 8},
    {"uint16", 16},
    {"int16", 16},
    {"int32", 32},
    {"int64", 64},
    {"string", 0},
    {"bool", 8},
    {"float16", 16},
    {"float64", 64},
    {"uint32", 32},
    {"uint64", 64},
    {"complex64", 64},
    {"complex128", 128},
    {"bfloat16", 16},
    {"float8e4m3fn", 8},
    {"float8e4m3fnuz", 8},
    {"float8e5m2", 8},
    {"float8e5m2fnuz", 8},
    {"uint4", 4},
    {"int4", 4},
    {"float4e2m1", 4},
    {"float8e8m0", 8},
    {"uint2", 2},
    {"int2", 2},
});

const ElementTraits& traitsOf(ElementType type) {
  const std::size_t number = std::to_underlying(type);
  return elementTraits[number < elementTraits.size() ? number : 0];
}

}  // namespace

std::string_view nameOf(ElementType type) { return traitsOf(type).name; }

std::int64_t byteSize(ElementType type, std::int64_t count) { return ((count * traitsOf(type).bits) + 7) / 8; }

}  // namespace fusescope
