// The coefficients are minimax fits of the relative error, lowest power first.
#include "backends/cpu/codegen/vector_math.h"

#include <llvm/IR/MDBuilder.h>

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

/// `quick` where no lane of `x` is beyond the limit, and otherwise the C library's function of each lane.
Value* orByLibrary(llvm::IRBuilder<>& ir, Value* quick, Value* x, double limit, llvm::Intrinsic::ID function) {
  const auto newBlock = [&](const char* name) {
    return llvm::BasicBlock::Create(ir.getContext(), name, ir.GetInsertBlock()->getParent());
  };
  llvm::BasicBlock* before = ir.GetInsertBlock();
  llvm::BasicBlock* slow = newBlock("far");
  llvm::BasicBlock* after = newBlock("near");
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(x->getType());
  Value* isFar = ir.CreateFCmpOGT(ir.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x), realLike(x, limit));
  ir.CreateCondBr(vector ? ir.CreateOrReduce(isFar) : isFar, slow, after,
                  llvm::MDBuilder(ir.getContext()).createUnlikelyBranchWeights());

  ir.SetInsertPoint(slow);
  Value* exact = nullptr;
  if (vector) {
    llvm::PHINode* lane = ir.CreatePHI(ir.getInt32Ty(), 2);
    llvm::PHINode* lanes = ir.CreatePHI(x->getType(), 2);
    exact =
        ir.CreateInsertElement(lanes, ir.CreateUnaryIntrinsic(function, ir.CreateExtractElement(lanes, lane)), lane);
    Value* next = ir.CreateAdd(lane, ir.getInt32(1));
    lane->addIncoming(ir.getInt32(0), before);
    lane->addIncoming(next, slow);
    lanes->addIncoming(x, before);
    lanes->addIncoming(exact, slow);
    ir.CreateCondBr(ir.CreateICmpULT(next, ir.getInt32(vector->getNumElements())), slow, after);
  } else {
    exact = ir.CreateUnaryIntrinsic(function, x);
    ir.CreateBr(after);
  }

  ir.SetInsertPoint(after);
  llvm::PHINode* result = ir.CreatePHI(x->getType(), 2);
  result->addIncoming(quick, before);
  result->addIncoming(exact, slow);
  return result;
}

/// sin(x + shift π) = ±sin(r), where n = round(x / π + shift) and r = x - (n - shift) π, which is taken in float64.
Value* shiftedSine(llvm::IRBuilder<>& ir, Value* x, double shift, llvm::Intrinsic::ID function) {
  constexpr std::array series{1.0, -0.166666595, 0.00833306572, -0.000198095618, 2.60568457e-06};
  constexpr double limit = 30'000;  // up to here, float32 finds n to within a thousandth
  constexpr double rounder = 0x1.8p23;
  // NOLINTNEXTLINE(modernize-use-std-numbers): short enough that n times it is exact
  constexpr double piHigh = 0x1.921fb544p1;
  constexpr double piLow = 0x1.0b4611a626331p-33;
  constexpr int signBit = 31;

  Value* turns = ir.CreateFAdd(ir.CreateFMul(x, realLike(x, std::numbers::inv_pi)), realLike(x, shift));
  Value* shifted = ir.CreateFAdd(turns, realLike(x, rounder));
  llvm::Type* wide = x->getType()->getWithNewType(ir.getDoubleTy());
  Value* n = ir.CreateFPExt(ir.CreateFSub(ir.CreateFSub(shifted, realLike(x, rounder)), realLike(x, shift)), wide);
  Value* r = ir.CreateFSub(ir.CreateFPExt(x, wide), ir.CreateFMul(n, realLike(n, piHigh)));
  r = ir.CreateFPTrunc(ir.CreateFSub(r, ir.CreateFMul(n, realLike(n, piLow))), x->getType());

  llvm::Type* bits = x->getType()->getWithNewType(ir.getInt32Ty());
  Value* sine = ir.CreateBitCast(ir.CreateFMul(r, polynomial(ir, ir.CreateFMul(r, r), series)), bits);
  Value* signedSine = ir.CreateXor(sine, ir.CreateShl(ir.CreateBitCast(shifted, bits), signBit));
  return orByLibrary(ir, ir.CreateBitCast(signedSine, x->getType()), x, limit, function);
}

}  // namespace

Value* emitSin(llvm::IRBuilder<>& ir, Value* x) { return shiftedSine(ir, x, 0, llvm::Intrinsic::sin); }

Value* emitCos(llvm::IRBuilder<>& ir, Value* x) { return shiftedSine(ir, x, 0.5, llvm::Intrinsic::cos); }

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
