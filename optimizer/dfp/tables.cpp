// What a kernel would compute again and again from constants alone, it reads from a small table: a channel's scales
// multiplied together, its zero point's share of a sum, a depthwise window's weights widened.
#include <algorithm>
#include <set>
#include <unordered_map>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/constants.h"
#include "optimizer/dfp/expressions.h"
#include "optimizer/dfp/passes.h"
#include "optimizer/memory/passes.h"

namespace fusescope::dfp {
namespace {

using kernel::Expr;
using kernel::Op;
using kernel::Variable;

constexpr std::int64_t largestTable = 1 << 15;

class Tabulator {
 public:
  Tabulator(Draft& draft, NodeId node) : m_draft(draft), m_node(node) {}

  /// `times` is how often the kernel computes the value.
  Expr tabulated(const Expr& value, std::int64_t times) {
    // What a Guard protects may not be computed everywhere.
    if (value->operands.empty() || value->op == Op::Guard) return value;
    if (const auto known = m_done.find(value.identity()); known != m_done.end()) return known->second;
    Expr result = isFixed(value) ? fromTable(value, times) : Expr();
    if (!result) {
      times *= termCount(value->variables);
      result = withOperands(value, [&](const Expr& operand) { return tabulated(operand, times); });
    }
    return m_done[value.identity()] = result;
  }

 private:
  bool isFixed(const Expr& value) {
    if (const auto known = m_isFixed.find(value.identity()); known != m_isFixed.end()) return known->second;
    const bool varies = value->op == Op::Guard || value->op == Op::Reduce ||
                        (value->op == Op::Load && !m_draft.stage(value->stage).constant) ||
                        std::ranges::any_of(value->indices, &kernel::Index::readsData);
    return m_isFixed[value.identity()] =
               !varies && std::ranges::all_of(value->operands, [&](const Expr& operand) { return isFixed(operand); });
  }

  /// Null if a table would not pay.
  Expr fromTable(const Expr& value, std::int64_t times) {
    if (!contains(value, Op::Load)) return {};
    std::set<Variable> variables;
    std::ignore =
        substitute(value, [&](Variable variable) { return kernel::Index(*variables.insert(variable).first); });
    Extents extents;
    for (const Variable variable : variables) extents.push_back(variable.extent);
    if (elementCount(extents) > std::min(largestTable, times / 2)) return {};

    const kernel::Point axes = kernel::axesOf(extents);
    const Expr element = substitute(
        value, [&](Variable variable) { return axes[std::distance(variables.begin(), variables.find(variable))]; });
    const StageId table =
        memory::addConstant(m_draft, lazyConstant(m_draft.schedule.program, extents, element), m_node);
    return m_draft.schedule.program.load(table, kernel::Point(variables.begin(), variables.end()));
  }

  Draft& m_draft;
  NodeId m_node;
  std::unordered_map<const Expr::Node*, Expr> m_done;
  std::unordered_map<const Expr::Node*, bool> m_isFixed;
};

}  // namespace

void tabulateConstants(Draft& draft) {
  for (Kernel& launch : draft.schedule.kernels) {
    if (launch.onGpu) continue;
    const auto tabulate = [&](Expr& value, StageId result) {
      value = Tabulator(draft, launch.node).tabulated(value, elementCount(draft.stage(result).extents));
    };
    if (auto* work = std::get_if<Contraction>(&launch.work)) tabulate(work->epilogue, work->product);
    if (auto* nest = std::get_if<LoopNest>(&launch.work)) {
      for (LoopNest::Member& member : nest->members) tabulate(member.body, member.stage);
    }
  }
}

}  // namespace fusescope::dfp
