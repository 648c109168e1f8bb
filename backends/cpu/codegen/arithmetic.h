#pragma once

#include <llvm/IR/IRBuilder.h>

#include "model/kernel/expr.h"

namespace fusescope::cpu {

/// The kernel IR's element types and operations, on scalars or vectors. In registers a bool is one bit, and a 16-bit
/// float is a float32 that is rounded again after every operation.
class Arithmetic {
 public:
  explicit Arithmetic(llvm::IRBuilder<>& ir) : m_ir(ir) {}

  [[nodiscard]] llvm::Type* registerType(ElementType type) const;
  [[nodiscard]] llvm::Type* memoryType(ElementType type) const;
  llvm::Value* fromMemory(ElementType type, llvm::Value* stored);
  llvm::Value* toMemory(ElementType type, llvm::Value* value);

  llvm::Value* constant(const kernel::Expr& expr);
  llvm::Value* cast(ElementType from, ElementType to, llvm::Value* value);
  llvm::Value* bitcast(ElementType from, ElementType to, llvm::Value* value);
  /// `b` is null for an operation with one operand. A 16-bit result is not rounded yet.
  llvm::Value* apply(kernel::Op op, ElementType type, llvm::Value* a, llvm::Value* b);
  llvm::Value* rounded(ElementType type, llvm::Value* value);

 private:
  llvm::Value* applyToFloats(kernel::Op op, llvm::Value* a, llvm::Value* b);
  llvm::Value* applyToIntegers(kernel::Op op, ElementType type, llvm::Value* a, llvm::Value* b);
  llvm::Value* extreme(bool greatest, llvm::Value* a, llvm::Value* b);
  llvm::Value* divide(kernel::Op op, bool isSigned, llvm::Value* a, llvm::Value* b);
  llvm::Value* shift(kernel::Op op, llvm::Value* a, llvm::Value* b);
  llvm::Value* callForEachLane(const char* function, llvm::Value* x);

  llvm::IRBuilder<>& m_ir;
};

}  // namespace fusescope::cpu
