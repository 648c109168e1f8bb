#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "backends/cpu/codegen/arithmetic.h"
#include "backends/cpu/codegen/function.h"
#include "optimizer/schedule.h"

namespace fusescope::cpu {

class Products;

/// Where an expression is being computed. Code that not every path runs gets a copy.
struct Scope {
  std::map<int, llvm::Value*> variables;  ///< the counters; for `vectorVariable`, that of the first lane
  int vectorVariable = none;
  std::int64_t lanes = 1;
  llvm::Value* mask = nullptr;                ///< the lanes that a Guard has left active; null for all
  std::map<StageId, llvm::Value*> registers;  ///< stages whose element is at hand
  std::unordered_map<const kernel::Expr::Node*, llvm::Value*> known;

  [[nodiscard]] Scope with(int variable, llvm::Value* value, std::int64_t width = 1) const;
};

/// Turns expressions into LLVM IR with explicit vectors. A value that is the same in every lane stays a scalar.
class Emitter {
 public:
  /// How to find a stage's elements: at `memory.data`, plus the point times the strides, less `offset`.
  struct Storage {
    KernelFunction::Memory memory;
    Extents strides;
    std::int64_t offset = 0;
    bool changes = true;  ///< during this kernel
  };

  /// Runs a body in a loop over vectors, inside a scope.
  using VectorLoop = std::function<void(const Scope&, const std::function<void(Scope&)>&)>;

  Emitter(KernelFunction& function, const Schedule& schedule, std::int64_t vectorLanes);

  [[nodiscard]] KernelFunction& function() { return m_function; }
  [[nodiscard]] const Schedule& schedule() const { return m_schedule; }
  [[nodiscard]] std::int64_t vectorLanes() const { return m_vectorLanes; }

  llvm::Value* emit(const kernel::Expr& expr, Scope& scope);
  /// The same, as a vector of the scope's width even if the lanes agree.
  llvm::Value* emitWide(const kernel::Expr& expr, Scope& scope) { return spread(emit(expr, scope), scope.lanes); }
  llvm::Value* emit(const kernel::Index& index, Scope& scope);
  /// Whether each index of a Guard is within its bound.
  llvm::Value* emitInside(const kernel::Expr& guard, Scope& scope);
  void store(StageId stage, const kernel::Point& point, llvm::Value* value, Scope& scope);

  /// Makes loads and stores of a stage go to a tile.
  void setStorage(StageId stage, Storage storage) { m_storage[stage] = std::move(storage); }
  /// A stage's storage. A stored stage becomes an argument when it is first touched, at `point`.
  const Storage& storageOf(StageId stage, const kernel::Point& point);
  /// The element at a point, in the scope's first lane.
  llvm::Value* pointerTo(StageId stage, const kernel::Point& point, const Scope& scope);

  /// Runs `body` over `count` values of a variable in vectors of `width` lanes, the last of which may be narrower.
  void vectorLoop(int variable, llvm::Value* begin, std::int64_t count, std::int64_t width, const Scope& scope,
                  const std::function<void(Scope&)>& body);
  /// Runs `body` in a nest of loops over the variables, the first outermost.
  void loops(std::span<const kernel::Variable> variables, const Scope& scope,
             const std::function<void(const Scope&)>& body);
  /// The lanes for a loop of this length that carries sums: several vectors, so that their additions overlap.
  [[nodiscard]] std::int64_t widthForSums(std::int64_t count) const;

 private:
  struct Reduction;

  llvm::Value* compute(const kernel::Expr& expr, Scope& scope);
  llvm::Value* emitSaturated(const kernel::Expr& cast, Scope& scope);
  llvm::Value* emitTerm(const kernel::Index::Term& term, Scope& scope);
  llvm::Value* emitData(const kernel::Index::Term& term, Scope& scope);
  llvm::Value* emitLoad(const kernel::Expr& load, Scope& scope);
  llvm::Value* emitGuard(const kernel::Expr& guard, Scope& scope);
  llvm::Value* emitReduce(const kernel::Expr& reduce, Scope& scope);
  void accumulate(const Reduction& reduction, std::span<const kernel::Variable> variables, Scope& scope);
  llvm::Value* combineLanes(const kernel::Expr& reduce, llvm::Value* sums);
  [[nodiscard]] kernel::Index addressOf(StageId stage, const kernel::Point& point);
  /// Each lane's element.
  llvm::Value* pointersTo(StageId stage, const kernel::Point& point, Scope& scope);
  llvm::Value* spread(llvm::Value* value, std::int64_t lanes);
  /// Makes all of the values vectors if one is.
  void match(std::span<llvm::Value*> values);

  KernelFunction& m_function;
  llvm::IRBuilder<>& m_ir;
  Arithmetic m_arithmetic;
  const Schedule& m_schedule;
  std::int64_t m_vectorLanes;
  std::map<StageId, Storage> m_storage;
};

/// 1 for a scalar.
std::int64_t lanesOf(const llvm::Value* value);

void emitLoopNest(Emitter& emitter, const LoopNest& nest);
void emitContraction(Emitter& emitter, const Contraction& work, StageId result, const Products& products);
void emitWinograd(Emitter& emitter, const Contraction& work, StageId result, const Products& products);
/// Finishes and stores a contraction's sums for the scope's row and columns, which lie at `sums`.
void emitEpilogue(Emitter& emitter, const Contraction& work, StageId result, llvm::Value* sums, Scope lanes);
/// The loop of a member along its `sweepAxis`, with the loop along its vectors inside.
void emitSweep(Emitter& emitter, const LoopNest::Member& member, const Scope& scope,
               const Emitter::VectorLoop& overVectors);

}  // namespace fusescope::cpu
