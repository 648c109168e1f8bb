#pragma once

#include <cstddef>
#include <cstdint>

#include "model/tensor.h"

// How the narrow types are stored. An element is a code of 8, 4 or 2 bits, and a byte is filled from its low end.

namespace fusescope {

/// A code is a sign, an exponent and a mantissa. Without the sign, codes rise with their values.
struct NarrowFloat {
  int mantissaBits = 0;
  int bias = 0;
  std::uint8_t sign = 0;      ///< the bit; 0 if there is none
  std::uint8_t largest = 0;   ///< the code of the greatest finite value
  std::uint8_t overflow = 0;  ///< what a greater value becomes where it does not saturate
  std::uint8_t nan = 0;       ///< what NaN becomes
  bool hasNegativeZero = true;
};
NarrowFloat formatOf(ElementType narrowFloat);

/// The bits of one element.
inline int bitsOf(ElementType type) { return static_cast<int>(byteSize(type, 8)); }

std::uint8_t codeAt(ElementType type, const std::byte* elements, std::int64_t index);
void setCode(ElementType type, std::byte* elements, std::int64_t index, std::uint8_t code);

double valueOfCode(ElementType type, std::uint8_t code);
/// Halves go to the even code, and what is out of range saturates.
std::uint8_t nearestCode(ElementType narrowFloat, double value);

/// A uint8 for each element. Reads nothing until it is read.
Tensor codesOf(const Tensor& narrow);

}  // namespace fusescope
