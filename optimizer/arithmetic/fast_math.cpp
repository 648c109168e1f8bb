// The coefficients are minimax fits of the relative error, lowest power first.
#include "optimizer/arithmetic/fast_math.h"

#include <array>
#include <bit>
#include <limits>
#include <numbers>
#include <ranges>
#include <span>

namespace fusescope::arithmetic {
namespace {

using kernel::Expr;
using kernel::Op;

constexpr int mantissaBits = 23;
constexpr int exponentBias = 127;

Expr real(double value) { return kernel::constant(ElementType::Float32, value); }
Expr word(std::uint32_t value) { return kernel::integerConstant(ElementType::UInt32, value); }
Expr bitsOf(const Expr& x) { return bitcast(ElementType::UInt32, x); }
Expr within(const Expr& x, double least, double most) {
  return apply(Op::Min, apply(Op::Max, x, real(least)), real(most));
}

Expr polynomial(const Expr& x, std::span<const double> coefficients) {
  Expr sum;
  for (const double coefficient : coefficients | std::views::reverse)
    sum = sum ? (sum * x) + coefficient : real(coefficient);
  return sum;
}

/// An odd function that levels off at ±1. One polynomial rises past ±1 and is cut there, and another rounds the corner.
Expr levelling(const Expr& x, std::span<const double> rise) {
  constexpr std::array corner{15.0 / 8, -10.0 / 8, 3.0 / 8};
  const Expr t = within(x * polynomial(x * x, rise), -1, 1);
  return t * polynomial(t * t, corner);
}

}  // namespace

// exp(x) = 2^n 2^r, where n + r = x / ln 2. The least n gives a factor of 0, and the greatest gives infinity.
Expr fastExp(const Expr& x) {
  // NOLINTNEXTLINE(modernize-use-std-numbers): fitted
  constexpr std::array series{1.0, 0.69328301, 0.24221105, 0.05500828};
  constexpr double rounder = 0x1.8p23 + exponentBias;  // adding it leaves n's exponent field in the low bits
  const Expr power = within(x * std::numbers::log2e, -exponentBias, exponentBias + 1);
  const Expr shifted = power + rounder;
  const Expr factor = bitcast(ElementType::Float32, apply(Op::ShiftLeft, bitsOf(shifted), word(mantissaBits)));
  return polynomial(power - (shifted - rounder), series) * factor;
}

// log(x) = n ln 2 + log(1 + r), where 1 + r = x / 2^n lies between 2/3 and 4/3.
Expr fastLog(const Expr& x) {
  constexpr std::array series{1.00000599, -0.49927435, 0.33227645, -0.27536382, 0.22570644};
  constexpr auto twoThirds = std::bit_cast<std::uint32_t>(2.0F / 3);
  constexpr std::uint32_t mantissaMask = (1U << 23U) - 1;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Expr exponent = apply(Op::And, bitsOf(x) - word(twoThirds), word(~mantissaMask));
  const Expr r = bitcast(ElementType::Float32, bitsOf(x) - exponent) - 1;
  const Expr scaledN = cast(ElementType::Float32, bitcast(ElementType::Int32, exponent));
  const Expr ordinary = (scaledN * (std::numbers::ln2 / (mantissaMask + 1))) + (r * polynomial(r, series));
  const Expr ofSmall =
      select(apply(Op::Less, x, real(0)), real(std::numeric_limits<double>::quiet_NaN()), real(-infinity));
  return select(apply(Op::Less, x, real(std::numeric_limits<float>::min())), ofSmall,
                select(apply(Op::Less, x, real(infinity)), ordinary, x));
}

Expr fastErf(const Expr& x) { return levelling(x, std::array{0.60159225, -0.053867154, 0.0031234235}); }

Expr fastTanh(const Expr& x) {
  return levelling(x, std::array{0.53261313, -0.070463096, 0.010626515, -0.00092498767, 3.1069641e-05});
}

}  // namespace fusescope::arithmetic
