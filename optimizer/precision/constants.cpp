#include "optimizer/precision/constants.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "model/numeric.h"
#include "model/ops/call.h"
#include "model/ops/coverage.h"
#include "optimizer/rewrite/scope.h"

namespace fusescope::retyping {
namespace {

/// From here on, a constant is taken to stand for infinity.
constexpr double leastSentinel = 1e9;
/// By how much rounding may change a lone factor. Only what is below the type's normal numbers comes near that.
constexpr double mostFactorError = 0.01;

double largestFinite(ElementType type) { return type == ElementType::Float16 ? 65504 : 0x1.FEp127; }
double leastPositive(ElementType type) { return type == ElementType::Float16 ? 0x1p-24 : 0x1p-133; }

/// The nearest value that does the same job. A mask gets half of the range, so that a score can be added to it.
double fitted(double value, ElementType type, ConstantUse use, bool isLone) {
  if (use == ConstantUse::Number || type == ElementType::Float32 || !std::isfinite(value)) return value;
  const double size = std::abs(value);
  if (size >= leastSentinel && size > largestFinite(type)) {
    if (use == ConstantUse::Limit) return std::copysign(largestFinite(type), value);
    if (use == ConstantUse::Term || value < 0) return std::copysign(largestFinite(type) / 2, value);
  }
  const bool isEpsilon = isLone && use != ConstantUse::Factor && size > 0 && size < leastPositive(type);
  return isEpsilon ? std::copysign(leastPositive(type), value) : value;
}

/// Float32 to float16 with halves to even. The compiler's own conversion is a call for each element.
std::uint16_t halfBitsOf(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t sign = (bits >> 16U) & 0x8000U;
  const std::uint32_t size = bits & 0x7FFF'FFFFU;
  if (size >= 0x4780'0000U) return sign | (size > 0x7F80'0000U ? 0x7E00U : 0x7C00U);
  // Below the normal numbers, adding a half leaves the rounded code in the low bits.
  if (size < 0x3880'0000U) return sign | (std::bit_cast<std::uint32_t>(std::abs(value) + 0.5F) & 0xFFFFU);
  return sign | ((size - (112U << 23U) + 0xFFFU + ((size >> 13U) & 1U)) >> 13U);
}

Tensor convertedNow(const Tensor& constant, ElementType type, ConstantUse use) {
  const std::byte* from = constant.bytes().data();
  const std::int64_t count = constant.size();
  return Tensor::filled(type, constant.extents(), [&](std::span<std::byte> bytes) {
    if (constant.type() == ElementType::Float32 && type == ElementType::Float16 && use == ConstantUse::Number) {
      std::ranges::transform(constant.as<float>(), reinterpret_cast<std::uint16_t*>(bytes.data()), halfBitsOf);
      return;
    }
    for (std::int64_t i = 0; i < count; ++i)
      setReal(type, bytes.data(), i, fitted(realAt(constant.type(), from, i), type, use, count == 1));
  });
}

}  // namespace

ConstantUse constantUseOf(const Node& node) {
  using rewriting::isAnyOf;
  if (isAnyOf(&node, "Clip Max Min")) return ConstantUse::Limit;
  if (node.is("Mul")) return ConstantUse::Factor;
  const bool isTerm = isAnyOf(&node, "Add Attention Equal Greater GreaterOrEqual Less LessOrEqual Sub Sum") ||
                      (ops::onlyMovesElements(node) && !isAnyOf(&node, "Gather Transpose"));
  return isTerm ? ConstantUse::Term : ConstantUse::Number;
}

Tensor convertedConstant(const Tensor& constant, ElementType type, ConstantUse use) {
  return Tensor::lazy(type, constant.extents(), [=] { return convertedNow(constant, type, use); });
}

bool mayNeedFitting(const Tensor& constant, ElementType type, ConstantUse use) {
  if (type == ElementType::Float32 || type == constant.type()) return false;
  return constant.size() > ops::smallTensor || troubleWith(constant, type, use);
}

std::optional<ConstantTrouble> troubleWith(const Tensor& constant, ElementType type, ConstantUse use) {
  if (constant.size() > ops::smallTensor || type == ElementType::Float32 || type == constant.type()) return {};
  const std::string_view name = type == ElementType::Float16 ? "fp16" : "bf16";
  const bool isLone = constant.size() == 1;
  std::optional<ConstantTrouble> trouble;
  for (const double value : constant.toDoubles()) {
    if (!std::isfinite(value)) continue;
    const double stand = fitted(value, type, use, isLone);
    const double rounded = roundedTo(type, stand);
    const bool scales = isLone && (use == ConstantUse::Number || use == ConstantUse::Factor) && stand == value;
    if (std::isinf(rounded) || (scales && std::abs(rounded - value) > mostFactorError * std::abs(value)))
      return ConstantTrouble{true, formatted("{} cannot hold its constant {:.3g}", name, value)};
    if (stand != value && !trouble)
      trouble = {false, formatted("its constant {:.3g} becomes {:.5g}, as {} cannot hold it", value, rounded, name)};
  }
  return trouble;
}

}  // namespace fusescope::retyping
