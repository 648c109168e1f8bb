#include "model/numeric.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "model/error.h"
#include "model/narrow.h"

namespace fusescope {
namespace {

template <class T>
T elementAt(const std::byte* elements, std::int64_t index) {
  T value;
  std::memcpy(&value, elements + (index * static_cast<std::int64_t>(sizeof(T))), sizeof(T));
  return value;
}

template <class T>
void setElement(std::byte* elements, std::int64_t index, T value) {
  std::memcpy(elements + (index * static_cast<std::int64_t>(sizeof(T))), &value, sizeof(T));
}

/// bfloat16 is the upper half of a float32.
std::uint16_t toBFloat16(double value) {
  if (std::isnan(value)) return 0x7FC0;
  const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return (bits + 0x7FFFU + ((bits >> 16U) & 1U)) >> 16U;  // halves go to even
}

float fromBFloat16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

Error notNumeric(ElementType type) { return badInput("cannot compute with elements of type {}", nameOf(type)); }

}  // namespace

bool isNumeric(ElementType type) {
  return (type > ElementType::Unknown && type <= ElementType::UInt64 && type != ElementType::String) ||
         type == ElementType::BFloat16 || isNarrow(type);
}

double roundedTo(ElementType type, double value) {
  switch (type) {
    case ElementType::Float32: return static_cast<float>(value);
    case ElementType::Float16: return static_cast<double>(static_cast<_Float16>(value));
    case ElementType::BFloat16: return fromBFloat16(toBFloat16(value));
    default: return isNarrowFloat(type) ? valueOfCode(type, nearestCode(type, value)) : value;
  }
}

std::int64_t wrappedTo(ElementType type, std::int64_t value) {
  switch (type) {
    case ElementType::Bool: return value != 0 ? 1 : 0;
    case ElementType::Int2: return ((value & 3) ^ 2) - 2;
    case ElementType::UInt2: return value & 3;
    case ElementType::Int4: return ((value & 15) ^ 8) - 8;
    case ElementType::UInt4: return value & 15;
    case ElementType::Int8: return static_cast<std::int8_t>(value);
    case ElementType::UInt8: return static_cast<std::uint8_t>(value);
    case ElementType::Int16: return static_cast<std::int16_t>(value);
    case ElementType::UInt16: return static_cast<std::uint16_t>(value);
    case ElementType::Int32: return static_cast<std::int32_t>(value);
    case ElementType::UInt32: return static_cast<std::uint32_t>(value);
    default: return value;
  }
}

std::int64_t truncated(double value) {
  if (std::isnan(value)) return 0;
  if (value >= 0x1p63) return std::numeric_limits<std::int64_t>::max();
  return static_cast<std::int64_t>(std::max(value, -0x1p63));
}

double realAt(ElementType type, const std::byte* elements, std::int64_t index) {
  switch (type) {
    case ElementType::Float32: return elementAt<float>(elements, index);
    case ElementType::Float64: return elementAt<double>(elements, index);
    case ElementType::Float16: return static_cast<double>(elementAt<_Float16>(elements, index));
    case ElementType::BFloat16: return fromBFloat16(elementAt<std::uint16_t>(elements, index));
    case ElementType::UInt64: return static_cast<double>(elementAt<std::uint64_t>(elements, index));
    default:
      return isNarrow(type) ? valueOfCode(type, codeAt(type, elements, index))
                            : static_cast<double>(integerAt(type, elements, index));
  }
}

std::int64_t integerAt(ElementType type, const std::byte* elements, std::int64_t index) {
  if (isFloat(type) || isNarrow(type)) return truncated(realAt(type, elements, index));
  switch (type) {
    case ElementType::Bool:
    case ElementType::Int8:
    case ElementType::UInt8: return wrappedTo(type, elementAt<std::uint8_t>(elements, index));
    case ElementType::Int16:
    case ElementType::UInt16: return wrappedTo(type, elementAt<std::uint16_t>(elements, index));
    case ElementType::Int32:
    case ElementType::UInt32: return wrappedTo(type, elementAt<std::uint32_t>(elements, index));
    case ElementType::Int64:
    case ElementType::UInt64: return elementAt<std::int64_t>(elements, index);
    default: throw notNumeric(type);
  }
}

void setReal(ElementType type, std::byte* elements, std::int64_t index, double value) {
  switch (type) {
    case ElementType::Float32: setElement(elements, index, static_cast<float>(value)); break;
    case ElementType::Float64: setElement(elements, index, value); break;
    case ElementType::Float16: setElement(elements, index, static_cast<_Float16>(value)); break;
    case ElementType::BFloat16: setElement(elements, index, toBFloat16(value)); break;
    case ElementType::Bool: setElement(elements, index, value != 0); break;
    default:
      isNarrowFloat(type) ? setCode(type, elements, index, nearestCode(type, value))
                          : setInteger(type, elements, index, truncated(value));
  }
}

void setInteger(ElementType type, std::byte* elements, std::int64_t index, std::int64_t value) {
  if (!isNumeric(type)) throw notNumeric(type);
  if (isAnyFloat(type)) {
    setReal(type, elements, index, static_cast<double>(value));
    return;
  }
  if (isNarrow(type)) {
    setCode(type, elements, index, static_cast<std::uint8_t>(value));
    return;
  }
  static_assert(std::endian::native == std::endian::little, "as are ONNX's files, which we map");
  const std::int64_t wrapped = wrappedTo(type, value);
  const std::int64_t size = byteSize(type);
  std::memcpy(elements + (index * size), &wrapped, size);
}

Tensor tensorOfReals(ElementType type, Extents extents, std::span<const double> values) {
  if (elementCount(extents) != std::ssize(values)) throw internalError("the values do not fill {}", toString(extents));
  return Tensor::filled(type, std::move(extents), [&](std::span<std::byte> bytes) {
    for (std::int64_t i = 0; i < std::ssize(values); ++i) setReal(type, bytes.data(), i, values[i]);
  });
}

Tensor tensorOfIntegers(ElementType type, Extents extents, std::span<const std::int64_t> values) {
  if (elementCount(extents) != std::ssize(values)) throw internalError("the values do not fill {}", toString(extents));
  return Tensor::filled(type, std::move(extents), [&](std::span<std::byte> bytes) {
    for (std::int64_t i = 0; i < std::ssize(values); ++i) setInteger(type, bytes.data(), i, values[i]);
  });
}

}  // namespace fusescope
