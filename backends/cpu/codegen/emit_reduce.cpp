// The Emitter's reductions. Inside a vector loop each lane has a sum of its own. Elsewhere the lanes run along the
// reduction, and are combined at the end.
#include <algorithm>
#include <numeric>
#include <ranges>

#include "backends/cpu/codegen/emitter.h"
#include "model/kernel/narrow_totals.h"
#include "model/kernel/traversal.h"
#include "optimizer/dfp/sweeps.h"

namespace fusescope::cpu {

using kernel::Expr;
using kernel::Op;
using kernel::Variable;
using llvm::Value;

struct Emitter::Reduction {
  Expr reduce;
  Expr term;
  Expr window;  ///< a Guard outside of which the term changes nothing, so that it is skipped; may be null
  llvm::AllocaInst* sums = nullptr;
  int laneVariable = none;  ///< if the lanes run along the reduction
};

namespace {

/// A window's rows of at most this many taps are written out.
constexpr std::int64_t mostUnrolledTaps = 7;

/// The tests of a window that `variable` completes: they use it, and none of the loops further in.
Expr testsAt(const Expr& window, Variable variable, std::span<const Variable> inner) {
  Expr::Node tests{.op = Op::Guard};
  if (!window) return Expr(tests);
  for (const auto& [index, bound] : std::views::zip(window->indices, window->bounds)) {
    const auto isUsed = [&](Variable v) { return index.uses(v.id); };
    if (!isUsed(variable) || std::ranges::any_of(inner, isUsed)) continue;
    tests.indices.push_back(index);
    tests.bounds.push_back(bound);
  }
  return Expr(tests);
}

}  // namespace

Value* Emitter::emitReduce(const Expr& reduce, Scope& scope) {
  Reduction reduction{.reduce = reduce, .term = reduce->operands[0]};
  std::vector<Variable> variables = reduce->variables;
  std::int64_t lanes = uses(reduce, scope.vectorVariable) ? scope.lanes : 1;
  if (scope.lanes == 1 && !roundsEachTotal(*reduce)) {
    const std::vector<Expr> loads = loadsOf(reduce);
    const auto inSequence = std::ranges::find_if(variables, [&](Variable variable) {
      return variable.extent >= m_vectorLanes && std::ranges::any_of(loads, [&](const Expr& load) {
               return addressOf(load->stage, load->indices).strideOf(variable.id) == 1;
             });
    });
    if (inSequence != variables.end()) {
      std::ranges::rotate(inSequence, inSequence + 1, variables.end());
      reduction.laneVariable = variables.back().id;
      lanes = widthForSums(variables.back().extent);
    }
  }

  const auto isTestedByALoop = [&](const kernel::Index& index) {
    return !index.uses(scope.vectorVariable) && !index.uses(reduction.laneVariable) &&
           std::ranges::any_of(variables, [&](Variable variable) { return index.uses(variable.id); });
  };
  if (const Expr window = dfp::windowOf(reduce); window && std::ranges::all_of(window->indices, isTestedByALoop)) {
    reduction.window = window;
    reduction.term = dfp::termInsideWindow(reduce);
  }

  Value* identity = spread(m_arithmetic.constant(identityOf(reduce->combine, reduce->type)), lanes);
  reduction.sums = m_function.variable(identity->getType());
  m_ir.CreateStore(identity, reduction.sums);
  accumulate(reduction, variables, scope);
  Value* sums = m_ir.CreateLoad(identity->getType(), reduction.sums);
  return m_arithmetic.rounded(reduce->type, reduction.laneVariable == none ? sums : combineLanes(reduce, sums));
}

void Emitter::accumulate(const Reduction& reduction, std::span<const Variable> variables, Scope& scope) {
  const Expr& reduce = reduction.reduce;
  if (variables.empty()) {
    Value* sums = m_ir.CreateLoad(reduction.sums->getAllocatedType(), reduction.sums);
    Value* term = emit(reduction.term, scope);
    if (reduction.laneVariable != none && scope.lanes < lanesOf(sums)) {
      // A short last vector is filled up with what changes nothing.
      const std::int64_t used = scope.lanes;
      const auto asVector = [&](Value* value) {
        return lanesOf(value) > 1 ? value : m_ir.CreateVectorSplat(used, value);
      };
      std::vector<int> picks(lanesOf(sums), static_cast<int>(used));
      std::iota(picks.begin(), picks.begin() + used, 0);
      Value* identity = m_arithmetic.constant(identityOf(reduce->combine, reduce->type));
      term = m_ir.CreateShuffleVector(asVector(term), asVector(identity), picks);
    }
    Value* total = m_arithmetic.apply(reduce->combine, reduce->type, spread(term, lanesOf(sums)), sums);
    m_ir.CreateStore(roundsEachTotal(*reduce) ? m_arithmetic.rounded(reduce->type, total) : total, reduction.sums);
    return;
  }

  const Variable variable = variables.front();
  const auto inner = variables.subspan(1);
  const Expr tests = testsAt(reduction.window, variable, inner);
  const auto step = [&](Scope& here) {
    m_function.when(emitInside(tests, here), [&] { accumulate(reduction, inner, here); });
  };
  const auto stepAt = [&](Value* counter) {
    Scope here = scope.with(variable.id, counter);
    step(here);
  };
  if (variable.id == reduction.laneVariable) {
    const std::int64_t width = llvm::cast<llvm::FixedVectorType>(reduction.sums->getAllocatedType())->getNumElements();
    vectorLoop(variable.id, m_function.integer(0), variable.extent, width, scope, step);
  } else if (inner.empty() && variable.extent <= mostUnrolledTaps) {
    for (std::int64_t tap = 0; tap < variable.extent; ++tap) stepAt(m_function.integer(tap));
  } else {
    m_function.loop(variable.extent, stepAt);
  }
}

Value* Emitter::combineLanes(const Expr& reduce, Value* sums) {
  const auto part = [&](Value* whole, std::int64_t first, std::int64_t count) {
    std::vector<int> picks(count);
    std::ranges::iota(picks, static_cast<int>(first));
    return m_ir.CreateShuffleVector(whole, picks);
  };
  const auto combine = [&](Value* a, Value* b) { return m_arithmetic.apply(reduce->combine, reduce->type, a, b); };
  Value* total = part(sums, 0, m_vectorLanes);
  for (std::int64_t first = m_vectorLanes; first < lanesOf(sums); first += m_vectorLanes) {
    total = combine(total, part(sums, first, m_vectorLanes));
  }
  for (std::int64_t half = m_vectorLanes / 2; half > 0; half /= 2)
    total = combine(part(total, 0, half), part(total, half, half));
  return m_ir.CreateExtractElement(total, std::uint64_t{0});
}

}  // namespace fusescope::cpu
