// A stretch of neighbours along a window's last axis, summed together. The stretches at the ends are written out, so
// the padding on that axis is known here and costs no test.
#include <algorithm>
#include <map>
#include <ranges>

#include "backends/cpu/codegen/emitter.h"
#include "model/kernel/traversal.h"
#include "optimizer/dfp/sweeps.h"

namespace fusescope::cpu {
namespace {

using kernel::Expr;
using kernel::Index;
using kernel::Variable;
using llvm::Value;

class Sweep {
 public:
  Sweep(Emitter& emitter, const LoopNest::Member& member)
      : m_emitter(emitter),
        m_function(emitter.function()),
        m_ir(m_function.ir()),
        m_arithmetic(m_ir),
        m_member(member),
        m_extents(emitter.schedule().program.stages[member.stage].extents),
        m_reduce(dfp::sweptReduce(member, member.sweepAxis)),
        m_term(dfp::termInsideWindow(m_reduce)),
        m_tap(m_reduce->variables.back()) {
    const Expr window = dfp::windowOf(m_reduce);
    if (!window) return;
    for (const auto& [index, bound] : std::views::zip(window->indices, window->bounds)) {
      Expr::Node& tests = index.uses(member.sweepAxis) || index.uses(m_tap.id) ? m_testsAlong : m_testsAcross;
      tests.indices.push_back(index);
      tests.bounds.push_back(bound);
    }
  }

  void emit(const Scope& scope, const Emitter::VectorLoop& overVectors) {
    const std::int64_t length = m_extents[m_member.sweepAxis];
    const std::int64_t step = m_member.sweep;
    for (std::int64_t first = 0; first < length;) {
      const std::int64_t count = std::min(step, length - first);
      std::int64_t end = first;
      while (end + step <= length && hasNoPadding(end, step)) end += step;
      end = std::max(end, first + count);
      m_function.loop(m_function.integer(first), m_function.integer(end), step, [&](Value* start) {
        overVectors(scope.with(m_member.sweepAxis, start), [&](Scope& lanes) { emitStretch(first, count, lanes); });
      });
      first = end;
    }
  }

 private:
  [[nodiscard]] bool isInside(std::int64_t position, std::int64_t tap) const {
    const auto at = [&](Variable v) {
      return v.id == m_tap.id ? kernel::Interval{tap, tap} : kernel::Interval{position, position};
    };
    return std::ranges::all_of(std::views::zip(m_testsAlong.indices, m_testsAlong.bounds), [&](const auto& test) {
      const std::int64_t index = std::get<0>(test).range(at).first;
      return index >= 0 && index < std::get<1>(test);
    });
  }

  [[nodiscard]] bool hasNoPadding(std::int64_t first, std::int64_t count) const {
    return std::ranges::all_of(std::array{first, first + count - 1}, [&](std::int64_t position) {
      return isInside(position, 0) && isInside(position, m_tap.extent - 1);
    });
  }

  /// The scope has the stretch's start, which has the padding of one at `first`.
  void emitStretch(std::int64_t first, std::int64_t count, const Scope& scope) {
    Value* identity = m_arithmetic.constant(identityOf(m_reduce->combine, m_reduce->type));
    if (scope.lanes > 1) identity = m_ir.CreateVectorSplat(scope.lanes, identity);
    llvm::Type* type = identity->getType();
    std::vector<llvm::AllocaInst*> sums(count);
    for (llvm::AllocaInst*& sum : sums) {
      sum = m_function.variable(type);
      m_ir.CreateStore(identity, sum);
    }
    const std::span<const Variable> variables = m_reduce->variables;
    m_emitter.loops(variables.first(variables.size() - 1), scope, [&](Scope row) {
      m_function.when(m_emitter.emitInside(Expr(m_testsAcross), row), [&] { addRow(first, sums, row); });
    });

    // The rest of the body runs from a copy of the sums, so that its code exists once.
    llvm::AllocaInst* copy = m_function.variable(llvm::ArrayType::get(type, count));
    for (const auto& [place, sum] : std::views::enumerate(sums))
      m_ir.CreateStore(m_ir.CreateLoad(type, sum), m_ir.CreateGEP(type, copy, m_function.integer(place)));
    m_function.loop(count, [&](Value* place) {
      Scope one = scope.with(m_member.sweepAxis, m_ir.CreateNSWAdd(scope.variables.at(m_member.sweepAxis), place));
      one.known[m_reduce.identity()] =
          m_arithmetic.rounded(m_reduce->type, m_ir.CreateLoad(type, m_ir.CreateGEP(type, copy, place)));
      m_emitter.store(m_member.stage, kernel::axesOf(m_extents), m_emitter.emit(m_member.body, one), one);
    });
  }

  /// Goes from input to input, so that each is in a register only briefly. LLVM merges the equal loads.
  void addRow(std::int64_t first, const std::vector<llvm::AllocaInst*>& sums, const Scope& row) {
    std::multimap<Extents, std::pair<Expr, llvm::AllocaInst*>> terms;
    for (const auto& [place, sum] : std::views::enumerate(sums)) {
      for (std::int64_t tap = 0; tap < m_tap.extent; ++tap) {
        if (!isInside(first + place, tap)) continue;
        const Expr term = substitute(m_term, [&](Variable v) {
          if (v.id == m_member.sweepAxis)
            return Index(Variable{v.id, std::max<std::int64_t>(v.extent - place, 2)}) + place;
          return v.id == m_tap.id ? Index(tap) : Index(v);
        });
        Extents order;
        for (const Expr& load : loadsOf(term)) {
          for (const Index& index : load->indices) {
            if (index.uses(m_member.sweepAxis)) order.push_back(index.constant());
          }
        }
        terms.emplace(std::move(order), std::pair(term, sum));
      }
    }
    for (const auto& [term, sum] : terms | std::views::values) {
      Scope here = row;
      Value* before = m_ir.CreateLoad(sum->getAllocatedType(), sum);
      m_ir.CreateStore(m_arithmetic.apply(m_reduce->combine, m_reduce->type, m_emitter.emitWide(term, here), before),
                       sum);
    }
  }

  Emitter& m_emitter;
  KernelFunction& m_function;
  llvm::IRBuilder<>& m_ir;
  Arithmetic m_arithmetic;
  const LoopNest::Member& m_member;
  const Extents& m_extents;
  Expr m_reduce;
  Expr m_term;
  Variable m_tap;
  Expr::Node m_testsAlong{.op = kernel::Op::Guard};  ///< of the window's, those that the axis and the tap decide
  Expr::Node m_testsAcross{.op = kernel::Op::Guard};
};

}  // namespace

void emitSweep(Emitter& emitter, const LoopNest::Member& member, const Scope& scope,
               const Emitter::VectorLoop& overVectors) {
  Sweep(emitter, member).emit(scope, overVectors);
}

}  // namespace fusescope::cpu
