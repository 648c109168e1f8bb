#include "backends/cpu/codegen/arithmetic.h"

#include <llvm/IR/Module.h>

#include "backends/cpu/codegen/vector_math.h"
#include "model/error.h"

namespace fusescope::cpu {

using kernel::Op;
using llvm::Value;

namespace {

constexpr int bfloatShift = 16;

llvm::Type* shapedLike(Value* value, llvm::Type* element) { return value->getType()->getWithNewType(element); }
Value* integerLike(Value* value, std::int64_t number) {
  return llvm::ConstantInt::get(value->getType(), number, number < 0);
}
bool is16BitFloat(ElementType type) { return type == ElementType::Float16 || type == ElementType::BFloat16; }

/// The low 32 bits of a float that is converted to int64 with saturation. Few processors convert vectors to int64.
Value* lowWordOf(llvm::IRBuilderBase& ir, Value* x) {
  const auto real = [&](double number) { return llvm::ConstantFP::get(x->getType(), number); };
  Value* whole = ir.CreateUnaryIntrinsic(llvm::Intrinsic::trunc, x);
  Value* turns = ir.CreateUnaryIntrinsic(llvm::Intrinsic::roundeven, ir.CreateFMul(whole, real(0x1p-32)));
  Value* rest = ir.CreateFSub(whole, ir.CreateFMul(turns, real(0x1p32)));  // exact, and within 2^31 of 0
  rest = ir.CreateSelect(ir.CreateFCmpOLT(rest, real(0x1p31)), rest, real(-0x1p31));
  rest = ir.CreateSelect(ir.CreateFCmpOGT(x, real(-0x1p63)), rest, real(0));  // NaN too
  rest = ir.CreateSelect(ir.CreateFCmpOGE(x, real(0x1p63)), real(-1), rest);
  return ir.CreateFPToSI(rest, shapedLike(x, ir.getInt32Ty()));
}

}  // namespace

llvm::Type* Arithmetic::registerType(ElementType type) const {
  if (is16BitFloat(type)) return m_ir.getFloatTy();
  return type == ElementType::Bool ? m_ir.getInt1Ty() : memoryType(type);
}

llvm::Type* Arithmetic::memoryType(ElementType type) const {
  if (type == ElementType::Float32) return m_ir.getFloatTy();
  if (type == ElementType::Float64) return m_ir.getDoubleTy();
  if (type == ElementType::String || type == ElementType::Unknown || type > ElementType::BFloat16 ||
      (type > ElementType::UInt64 && type < ElementType::BFloat16)) {
    throw badInput("the CPU back end cannot compute in {}", nameOf(type));
  }
  return m_ir.getIntNTy(8 * byteSize(type));
}

Value* Arithmetic::fromMemory(ElementType type, Value* stored) {
  llvm::Type* wide = shapedLike(stored, m_ir.getFloatTy());
  switch (type) {
    case ElementType::Bool: return m_ir.CreateIsNotNull(stored);
    case ElementType::Float16:
      return m_ir.CreateFPExt(m_ir.CreateBitCast(stored, shapedLike(stored, m_ir.getHalfTy())), wide);
    case ElementType::BFloat16:
      return m_ir.CreateBitCast(
          m_ir.CreateShl(m_ir.CreateZExt(stored, shapedLike(stored, m_ir.getInt32Ty())), bfloatShift), wide);
    default: return stored;
  }
}

Value* Arithmetic::toMemory(ElementType type, Value* value) {
  llvm::Type* stored = shapedLike(value, memoryType(type));
  if (type == ElementType::Bool) return m_ir.CreateZExt(value, stored);
  if (type == ElementType::Float16) {
    return m_ir.CreateBitCast(m_ir.CreateFPTrunc(value, shapedLike(value, m_ir.getHalfTy())), stored);
  }
  if (type != ElementType::BFloat16) return value;
  // Rounds to the nearest, halves to even.
  Value* bits = m_ir.CreateBitCast(value, shapedLike(value, m_ir.getInt32Ty()));
  Value* bias = m_ir.CreateAdd(m_ir.CreateAnd(m_ir.CreateLShr(bits, bfloatShift), 1), integerLike(bits, 0x7fff));
  Value* high = m_ir.CreateLShr(m_ir.CreateAdd(bits, bias), bfloatShift);
  return m_ir.CreateTrunc(m_ir.CreateSelect(m_ir.CreateFCmpUNO(value, value), integerLike(bits, 0x7fc0), high), stored);
}

Value* Arithmetic::rounded(ElementType type, Value* value) {
  return is16BitFloat(type) ? fromMemory(type, toMemory(type, value)) : value;
}

Value* Arithmetic::constant(const kernel::Expr& expr) {
  llvm::Type* type = registerType(expr->type);
  if (isFloat(expr->type)) return rounded(expr->type, llvm::ConstantFP::get(type, expr->real));
  return cast(ElementType::Int64, expr->type, m_ir.getInt64(expr->integer));
}

Value* Arithmetic::cast(ElementType from, ElementType to, Value* value) {
  llvm::Type* type = shapedLike(value, registerType(to));
  if (to == ElementType::Bool) {
    Value* zero = llvm::Constant::getNullValue(value->getType());
    return isFloat(from) ? m_ir.CreateFCmpUNE(value, zero) : m_ir.CreateICmpNE(value, zero);
  }
  if (isFloat(to)) {
    if (isFloat(from)) return rounded(to, m_ir.CreateFPCast(value, type));
    return rounded(to, isSignedInteger(from) ? m_ir.CreateSIToFP(value, type) : m_ir.CreateUIToFP(value, type));
  }
  if (!isFloat(from)) return m_ir.CreateIntCast(value, type, isSignedInteger(from));
  // Saturates at 64 bits, where a plain conversion would be undefined, and wraps from there as integers do.
  if (byteSize(to) <= 4) return m_ir.CreateTrunc(lowWordOf(m_ir, value), type);
  const auto convert = to == ElementType::UInt64 ? llvm::Intrinsic::fptoui_sat : llvm::Intrinsic::fptosi_sat;
  return m_ir.CreateIntrinsic(type, convert, {value});
}

Value* Arithmetic::bitcast(ElementType from, ElementType to, Value* value) {
  return fromMemory(to, m_ir.CreateBitCast(toMemory(from, value), shapedLike(value, memoryType(to))));
}

Value* Arithmetic::apply(Op op, ElementType type, Value* a, Value* b) {
  return isFloat(type) ? applyToFloats(op, a, b) : applyToIntegers(op, type, a, b);
}

Value* Arithmetic::applyToFloats(Op op, Value* a, Value* b) {
  const bool isSingle = a->getType()->getScalarType()->isFloatTy();
  const auto call = [&](llvm::Intrinsic::ID id) { return m_ir.CreateUnaryIntrinsic(id, a); };
  switch (op) {
    case Op::Neg: return m_ir.CreateFNeg(a);
    case Op::Abs: return call(llvm::Intrinsic::fabs);
    case Op::Sqrt: return call(llvm::Intrinsic::sqrt);
    case Op::Exp: return isSingle ? emitExp(m_ir, a) : call(llvm::Intrinsic::exp);
    case Op::Log: return call(llvm::Intrinsic::log);
    case Op::Tanh: return isSingle ? emitTanh(m_ir, a) : call(llvm::Intrinsic::tanh);
    case Op::Erf: return isSingle ? emitErf(m_ir, a) : callForEachLane("erf", a);
    case Op::Asin: return call(llvm::Intrinsic::asin);
    case Op::Acos: return call(llvm::Intrinsic::acos);
    case Op::Atan: return call(llvm::Intrinsic::atan);
    case Op::Sin: return isSingle ? emitSin(m_ir, a) : call(llvm::Intrinsic::sin);
    case Op::Cos: return isSingle ? emitCos(m_ir, a) : call(llvm::Intrinsic::cos);
    case Op::Floor: return call(llvm::Intrinsic::floor);
    case Op::Ceil: return call(llvm::Intrinsic::ceil);
    case Op::Round: return call(llvm::Intrinsic::roundeven);
    case Op::Add: return m_ir.CreateFAdd(a, b);
    case Op::Sub: return m_ir.CreateFSub(a, b);
    case Op::Mul: return m_ir.CreateFMul(a, b);
    case Op::Div: return m_ir.CreateFDiv(a, b);
    case Op::Rem: return m_ir.CreateFRem(a, b);
    case Op::Pow: return m_ir.CreateBinaryIntrinsic(llvm::Intrinsic::pow, a, b);
    case Op::Min:
    case Op::Max: return extreme(op == Op::Max, a, b);
    case Op::Equal: return m_ir.CreateFCmpOEQ(a, b);
    case Op::Less: return m_ir.CreateFCmpOLT(a, b);
    case Op::LessEqual: return m_ir.CreateFCmpOLE(a, b);
    default: throw internalError("the CPU back end has no '{}' of floats", nameOf(op));
  }
}

Value* Arithmetic::applyToIntegers(Op op, ElementType type, Value* a, Value* b) {
  const bool isSigned = isSignedInteger(type);
  switch (op) {
    case Op::Neg: return m_ir.CreateNeg(a);
    case Op::Abs: return isSigned ? m_ir.CreateBinaryIntrinsic(llvm::Intrinsic::abs, a, m_ir.getFalse()) : a;
    case Op::Not: return m_ir.CreateNot(a);
    case Op::Floor:
    case Op::Ceil:
    case Op::Round: return a;
    case Op::Add: return type == ElementType::Bool ? m_ir.CreateOr(a, b) : m_ir.CreateAdd(a, b);
    case Op::Sub: return m_ir.CreateSub(a, b);
    case Op::Mul: return m_ir.CreateMul(a, b);
    case Op::Div:
    case Op::Rem: return divide(op, isSigned, a, b);
    case Op::Min: return m_ir.CreateBinaryIntrinsic(isSigned ? llvm::Intrinsic::smin : llvm::Intrinsic::umin, a, b);
    case Op::Max: return m_ir.CreateBinaryIntrinsic(isSigned ? llvm::Intrinsic::smax : llvm::Intrinsic::umax, a, b);
    case Op::And: return m_ir.CreateAnd(a, b);
    case Op::Or: return m_ir.CreateOr(a, b);
    case Op::Xor: return m_ir.CreateXor(a, b);
    case Op::ShiftLeft:
    case Op::ShiftRight: return shift(op, a, b);
    case Op::Equal: return m_ir.CreateICmpEQ(a, b);
    case Op::Less: return isSigned ? m_ir.CreateICmpSLT(a, b) : m_ir.CreateICmpULT(a, b);
    case Op::LessEqual: return isSigned ? m_ir.CreateICmpSLE(a, b) : m_ir.CreateICmpULE(a, b);
    default: {
      constexpr ElementType real = ElementType::Float64;
      return cast(real, type, applyToFloats(op, cast(type, real, a), b ? cast(type, real, b) : nullptr));
    }
  }
}

// "a wins ? a : b" is one instruction, and gives b if either is NaN. Only a NaN in `a` needs more.
Value* Arithmetic::extreme(bool greatest, Value* a, Value* b) {
  if (llvm::isa<llvm::Constant>(b)) std::swap(a, b);
  Value* winner = m_ir.CreateSelect(greatest ? m_ir.CreateFCmpOGT(a, b) : m_ir.CreateFCmpOLT(a, b), a, b);
  return m_ir.CreateSelect(m_ir.CreateFCmpUNO(a, a), a, winner);
}

// The processor traps on a divisor of 0, and on the least integer over -1.
Value* Arithmetic::divide(Op op, bool isSigned, Value* a, Value* b) {
  Value* byZero = m_ir.CreateIsNull(b);
  Value* negates = isSigned ? m_ir.CreateICmpEQ(b, integerLike(b, -1)) : byZero;
  Value* divisor = m_ir.CreateSelect(m_ir.CreateOr(byZero, negates), integerLike(b, 1), b);
  if (op == Op::Rem) return isSigned ? m_ir.CreateSRem(a, divisor) : m_ir.CreateURem(a, divisor);
  Value* quotient = isSigned ? m_ir.CreateSDiv(a, divisor) : m_ir.CreateUDiv(a, divisor);
  return m_ir.CreateSelect(byZero, integerLike(a, 0), m_ir.CreateSelect(negates, m_ir.CreateNeg(a), quotient));
}

// LLVM leaves a shift by the whole width or more undefined.
Value* Arithmetic::shift(Op op, Value* a, Value* b) {
  Value* fits = m_ir.CreateICmpULT(b, integerLike(b, b->getType()->getScalarSizeInBits()));
  return m_ir.CreateSelect(fits, op == Op::ShiftLeft ? m_ir.CreateShl(a, b) : m_ir.CreateLShr(a, b), integerLike(a, 0));
}

Value* Arithmetic::callForEachLane(const char* function, Value* x) {
  llvm::Type* scalar = x->getType()->getScalarType();
  const llvm::FunctionCallee callee = m_ir.GetInsertBlock()->getModule()->getOrInsertFunction(function, scalar, scalar);
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(x->getType());
  if (!vector) return m_ir.CreateCall(callee, x);
  for (unsigned lane = 0; lane < vector->getNumElements(); ++lane) {
    x = m_ir.CreateInsertElement(x, m_ir.CreateCall(callee, m_ir.CreateExtractElement(x, lane)), lane);
  }
  return x;
}

}  // namespace fusescope::cpu
