#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "model/tensor.h"

// Conversions between the element types and the two types that we compute in: double and int64.

namespace fusescope {

/// Whether the elements are real numbers, which the functions here convert: not strings, and not complex.
bool isNumeric(ElementType type);
/// The floats of 8 and 4 bits, and the integers of 4 and 2, which are stored but never computed in.
constexpr bool isNarrow(ElementType type) { return type >= ElementType::Float8E4M3FN && type <= ElementType::Int2; }
constexpr bool isNarrowFloat(ElementType type) {
  using enum ElementType;
  return isNarrow(type) && type != UInt4 && type != Int4 && type != UInt2 && type != Int2;
}
/// A float of any width.
inline bool isAnyFloat(ElementType type) { return isFloat(type) || isNarrowFloat(type); }

/// The nearest value of a float type. The narrow ones saturate.
double roundedTo(ElementType type, double value);
/// What is left of the value in an integer type. For bool, anything but 0 is 1.
std::int64_t wrappedTo(ElementType type, std::int64_t value);
/// Cut toward zero. NaN gives 0, and a value out of range gives the nearest int64.
std::int64_t truncated(double value);

/// Element `index` of an array of a numeric type.
double realAt(ElementType type, const std::byte* elements, std::int64_t index);
std::int64_t integerAt(ElementType type, const std::byte* elements, std::int64_t index);
void setReal(ElementType type, std::byte* elements, std::int64_t index, double value);
void setInteger(ElementType type, std::byte* elements, std::int64_t index, std::int64_t value);

/// A tensor of any numeric type, from values that are converted to it.
Tensor tensorOfReals(ElementType type, Extents extents, std::span<const double> values);
Tensor tensorOfIntegers(ElementType type, Extents extents, std::span<const std::int64_t> values);

}  // namespace fusescope
