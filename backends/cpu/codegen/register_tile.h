#pragma once

#include <functional>
#include <span>
#include <vector>

#include "backends/cpu/codegen/emitter.h"
#include "backends/cpu/codegen/products.h"

namespace fusescope::cpu {

/// The sums that a contraction keeps in registers: some rows of some vectors each.
class RegisterTile {
 public:
  RegisterTile(Emitter& emitter, const Contraction& work, const Products& products);

  /// The type of one sum.
  [[nodiscard]] llvm::Type* word() const { return m_vector->getScalarType(); }

  void clear();
  /// sums[row] += broadcast(the word at `left(row)`) * weights
  void multiplyAdd(const std::function<llvm::Value*(std::int64_t row)>& left, std::span<llvm::Value* const> weights);
  [[nodiscard]] llvm::Value* sumsAt(std::int64_t row, std::int64_t column);
  /// Writes the sums, row after row.
  void storeTo(llvm::Value* pointer);
  void loadFrom(llvm::Value* pointer);

  /// Calls `step` with the first element of each word of a run, in an unrolled loop. Each turn of the loop begins with
  /// `prefetch` for its number of steps.
  void alongRun(std::int64_t length, const std::function<void(std::int64_t)>& prefetch,
                const KernelFunction::LoopBody& step);

 private:
  KernelFunction& m_function;
  llvm::IRBuilder<>& m_ir;
  const Contraction& m_work;
  const Products& m_products;
  llvm::Type* m_vector;
  std::vector<llvm::AllocaInst*> m_sums;  ///< row by row
};

/// A pointer that runs ahead of a kernel, and fetches what it passes into L2.
class Prefetcher {
 public:
  explicit Prefetcher(KernelFunction& function);

  void moveTo(llvm::Value* pointer) { m_function.ir().CreateStore(pointer, m_ahead); }
  void advance(std::int64_t bytes);

 private:
  KernelFunction& m_function;
  llvm::AllocaInst* m_ahead;
};

}  // namespace fusescope::cpu
