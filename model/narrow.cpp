#include "model/narrow.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "model/error.h"
#include "model/numeric.h"

namespace fusescope {
namespace {

unsigned codeMask(ElementType type) { return (1U << bitsOf(type)) - 1; }

double magnitudeOf(const NarrowFloat& format, unsigned code) {
  if (format.mantissaBits == 0) return std::ldexp(1, static_cast<int>(code) - format.bias);
  const unsigned one = 1U << format.mantissaBits;
  const auto exponent = static_cast<int>(code / one);
  const unsigned mantissa = (code % one) + (exponent == 0 ? 0 : one);
  return std::ldexp(mantissa, std::max(exponent, 1) - format.bias - format.mantissaBits);
}

}  // namespace

NarrowFloat formatOf(ElementType narrowFloat) {
  switch (narrowFloat) {
    case ElementType::Float8E4M3FN: return {3, 7, 0x80, 0x7E, 0x7F, 0x7F};
    case ElementType::Float8E4M3FNUZ: return {3, 8, 0x80, 0x7F, 0x80, 0x80, false};
    case ElementType::Float8E5M2: return {2, 15, 0x80, 0x7B, 0x7C, 0x7E};
    case ElementType::Float8E5M2FNUZ: return {2, 16, 0x80, 0x7F, 0x80, 0x80, false};
    case ElementType::Float4E2M1: return {1, 1, 0x8, 0x7, 0x7, 0x8};  // it has no NaN, which becomes -0
    case ElementType::Float8E8M0: return {0, 127, 0, 0xFE, 0xFF, 0xFF, false};
    default: throw internalError("{} is not a narrow float", nameOf(narrowFloat));
  }
}

std::uint8_t codeAt(ElementType type, const std::byte* elements, std::int64_t index) {
  const std::int64_t bit = index * bitsOf(type);
  return std::to_integer<unsigned>(elements[bit / 8] >> (bit % 8)) & codeMask(type);
}

void setCode(ElementType type, std::byte* elements, std::int64_t index, std::uint8_t code) {
  const std::int64_t bit = index * bitsOf(type);
  const std::byte mask = static_cast<std::byte>(codeMask(type)) << (bit % 8);
  elements[bit / 8] = (elements[bit / 8] & ~mask) | ((std::byte{code} << (bit % 8)) & mask);
}

double valueOfCode(ElementType type, std::uint8_t code) {
  if (!isNarrowFloat(type)) return static_cast<double>(wrappedTo(type, code));
  const NarrowFloat format = formatOf(type);
  if (code == format.nan && !format.hasNegativeZero) return std::numeric_limits<double>::quiet_NaN();
  const unsigned rest = code & ~unsigned{format.sign};
  const double sign = rest == code ? 1 : -1;
  if (rest <= format.largest) return sign * magnitudeOf(format, rest);
  const bool isInfinite = rest == format.overflow && rest != format.nan;
  return isInfinite ? sign * std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
}

std::uint8_t nearestCode(ElementType narrowFloat, double value) {
  const NarrowFloat format = formatOf(narrowFloat);
  if (std::isnan(value)) return format.nan;
  const auto isPassed = [&](unsigned code) {
    const double halfway = (magnitudeOf(format, code) + magnitudeOf(format, code + 1)) / 2;
    return std::abs(value) > halfway || (std::abs(value) == halfway && code % 2 == 1);
  };
  const unsigned code = *std::ranges::partition_point(std::views::iota(0U, unsigned{format.largest}), isPassed);
  return std::signbit(value) && (code != 0 || format.hasNegativeZero) ? code | format.sign : code;
}

Tensor codesOf(const Tensor& narrow) {
  return Tensor::lazy(ElementType::UInt8, narrow.extents(), [narrow] {
    if (bitsOf(narrow.type()) == 8) return narrow;
    const std::byte* elements = narrow.bytes().data();
    return Tensor::filled(ElementType::UInt8, narrow.extents(), [&](std::span<std::byte> codes) {
      for (std::int64_t i = 0; i < std::ssize(codes); ++i) codes[i] = std::byte{codeAt(narrow.type(), elements, i)};
    });
  });
}

}  // namespace fusescope
