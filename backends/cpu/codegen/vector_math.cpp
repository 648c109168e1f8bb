// The coefficients are minimax fits of the relative error, lowest power first.
#include "backends/cpu/codegen/vector_math.h"

#include <array>
#include <limits>
#include <numbers>
#include <ranges>
#include <span>

namespace fusescope::cpu {
namespace {

using llvm::Value;

Value* realLike(Value* x, double value) { return llvm::ConstantFP::get(x->getType(), value); }

Value* polynomial(llvm::IRBuilder<>& ir, Value* x, std::span<const double> coefficients) {
  Value* sum = nullptr;
  for (const double coefficient : coefficients | std::views::reverse) {
    sum = sum ? ir.CreateFAdd(ir.CreateFMul(sum, x), realLike(x, coefficient)) : realLike(x, coefficient);
  }
  return sum;
}

/// An odd function that levels off at ±1: x P(x²) / Q(x²) within ±limit.
Value* sigmoidCurve(llvm::IRBuilder<>& ir, Value* x, double limit, std::span<const double> p,
                    std::span<const double> q) {
  Value* square = ir.CreateFMul(x, x);
  Value* ratio = ir.CreateFDiv(ir.CreateFMul(x, polynomial(ir, square, p)), polynomial(ir, square, q));
  return ir.CreateSelect(ir.CreateFCmpOGT(square, realLike(x, limit * limit)), ir.CreateCopySign(realLike(x, 1), x),
                         ratio);
}

}  // namespace

// exp(x) = 2^n exp(r), where n = round(x / ln 2) and r = x - n ln 2.
Value* emitExp(llvm::IRBuilder<>& ir, Value* x) {
  constexpr std::array series{1.0, 1.0, 0.499999934, 0.166665201, 0.0416683942, 0.00836878066, 0.0013814467};
  constexpr double rounder = 0x1.8p23;     // adding it rounds to an integer, which is left in the low bits
  constexpr double ln2High = 355.0 / 512;  // short enough that n times it is exact
  constexpr double least = -87.33654;
  constexpr double greatest = 88.72283;
  constexpr int mantissaBits = 23;

  Value* shifted = ir.CreateFAdd(ir.CreateFMul(x, realLike(x, std::numbers::log2e)), realLike(x, rounder));
  Value* n = ir.CreateFSub(shifted, realLike(x, rounder));
  Value* r = ir.CreateFSub(x, ir.CreateFMul(n, realLike(x, ln2High)));
  r = ir.CreateFSub(r, ir.CreateFMul(n, realLike(x, std::numbers::ln2 - ln2High)));

  llvm::Type* bits = x->getType()->getWithNewType(ir.getInt32Ty());
  Value* exponent = ir.CreateShl(ir.CreateBitCast(shifted, bits), mantissaBits);
  Value* result =
      ir.CreateBitCast(ir.CreateAdd(ir.CreateBitCast(polynomial(ir, r, series), bits), exponent), x->getType());
  result = ir.CreateSelect(ir.CreateFCmpOLT(x, realLike(x, least)), realLike(x, 0), result);
  Value* infinityOrNan = ir.CreateFAdd(x, realLike(x, std::numeric_limits<double>::infinity()));
  return ir.CreateSelect(ir.CreateFCmpOLE(x, realLike(x, greatest)), result, infinityOrNan);
}

Value* emitErf(llvm::IRBuilder<>& ir, Value* x) {
  constexpr std::array p{1.12837915,    0.190406962,    0.0527487933,
                         0.00376563943, 0.000284883441, 2.05008621e-06};  // NOLINT(modernize-use-std-numbers): fitted
  constexpr std::array q{1.0, 0.502076517, 0.114109321, 0.0149692615, 0.00116254135, 3.80917414e-05};
  return sigmoidCurve(ir, x, 3.92, p, q);
}

Value* emitTanh(llvm::IRBuilder<>& ir, Value* x) {
  constexpr std::array p{0.999999979, 0.13381027, 0.00349558968, 2.06091062e-05, 1.33546913e-08};
  constexpr std::array q{1.0, 0.467143426, 0.0258769882, 0.000328563728, 7.77657122e-07};
  return sigmoidCurve(ir, x, 9, p, q);
}

}  // namespace fusescope::cpu
