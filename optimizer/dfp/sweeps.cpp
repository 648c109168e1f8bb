// Neighbouring windows share their weights and most of their inputs. Summed together, each is loaded once.
#include "optimizer/dfp/sweeps.h"

#include <algorithm>
#include <ranges>

#include "model/kernel/narrow_totals.h"
#include "model/kernel/traversal.h"
#include "optimizer/dfp/cheapest.h"
#include "optimizer/dfp/knobs.h"
#include "optimizer/dfp/passes.h"

namespace fusescope::dfp {
namespace {

using kernel::Expr;
using kernel::Index;
using kernel::Op;

constexpr std::int64_t mostSweptTaps = 11;
/// With less work, compiling takes longer than many runs.
constexpr std::int64_t fewestSweptElements = 256;

bool guardsWithIdentity(const Expr& expr, const Expr& reduce) {
  if (expr->op != Op::Guard || expr->operands[1]->op != Op::Constant) return false;
  const Expr identity = identityOf(reduce->combine, reduce->type);
  return expr->operands[1]->real == identity->real && expr->operands[1]->integer == identity->integer;
}

bool slidesAlong(const Expr& reduce, int axis) {
  const int tap = reduce->variables.back().id;
  return std::ranges::any_of(loadsOf(reduce), [&](const Expr& load) {
    return std::ranges::any_of(load->indices, [&](const Index& index) { return index.uses(axis) && index.uses(tap); });
  });
}

bool hasPlainPadding(const Expr& reduce, const LoopNest::Member& member, int axis) {
  const int tap = reduce->variables.back().id;
  const auto isPlain = [&](const Index& index) {
    if (!index.uses(axis) && !index.uses(tap)) return !index.uses(member.vectorAxis);
    return index.isAffine() && std::ranges::all_of(index.terms(), [&](const Index::Term& term) {
             return term.variable == axis || term.variable == tap;
           });
  };
  const Expr window = windowOf(reduce);
  const Expr term = termInsideWindow(reduce);
  return (!window || std::ranges::all_of(window->indices, isPlain)) && !contains(term, Op::Guard) &&
         !contains(term, Op::Reduce);
}

/// The likeliest first, and 1 last.
std::vector<Extents> sweepsFor(std::int64_t length, std::int64_t taps, const Target& target) {
  constexpr double inFlight = 8;
  constexpr std::int64_t spareRegisters = 4;
  const std::int64_t longest = std::min({length, target.vectorRegisters - taps - spareRegisters, std::int64_t{16}});
  Cheapest sweeps;
  for (std::int64_t sweep = 2; sweep <= longest; ++sweep) {
    const auto timeOf = [&](std::int64_t count) {
      if (count == 0) return 0.0;
      return (std::max(static_cast<double>(count), inFlight) * static_cast<double>(taps)) +
             static_cast<double>(count + taps);
    };
    const std::int64_t whole = length / sweep;
    sweeps.add({sweep}, (static_cast<double>(whole) * timeOf(sweep)) + timeOf(length % sweep));
  }
  std::vector<Extents> found = sweeps.inOrder();
  found.resize(std::min<std::size_t>(found.size(), 3));
  found.push_back({1});
  return found;
}

}  // namespace

Expr windowOf(const Expr& reduce) {
  const Expr& term = reduce->operands[0];
  const bool isWeighted = reduce->combine == Op::Add && term->op == Op::Mul;
  const Expr& padded = isWeighted ? term->operands[0] : term;
  return guardsWithIdentity(padded, reduce) ? padded : Expr();
}

Expr termInsideWindow(const Expr& reduce) {
  const Expr& term = reduce->operands[0];
  const Expr window = windowOf(reduce);
  if (!window) return term;
  return term->op == Op::Mul ? window->operands[0] * term->operands[1] : window->operands[0];
}

Expr sweptReduce(const LoopNest::Member& member, int axis) {
  std::vector<Expr> found;
  bool isGuarded = false;
  forEachNode(member.body, [&](const Expr& node) {
    if (node->op == Op::Reduce && slidesAlong(node, axis)) found.push_back(node);
    // What a Guard or a Reduce holds cannot be computed ahead of it.
    const auto reduces = [](const Expr& operand) { return contains(operand, Op::Reduce); };
    if (node->op == Op::Guard || node->op == Op::Reduce) isGuarded |= std::ranges::any_of(node->operands, reduces);
  });
  if (found.size() != 1 || isGuarded || roundsEachTotal(*found[0])) return {};
  const bool isShort = found[0]->variables.back().extent <= mostSweptTaps;
  return isShort && hasPlainPadding(found[0], member, axis) ? found[0] : Expr();
}

void chooseSweeps(Draft& draft) {
  for (Kernel& launch : draft.schedule.kernels) {
    auto* nest = std::get_if<LoopNest>(&launch.work);
    if (!nest || launch.onGpu || launch.tasks == 0) continue;
    for (auto&& [place, member] : std::views::enumerate(nest->members)) {
      const Extents& extents = draft.stage(member.stage).extents;
      if (member.vectorAxis == none || elementCount(extents) < fewestSweptElements) continue;
      const auto isWhole = [&](int axis) {
        return std::ranges::all_of(nest->regions,
                                   [&](const auto& boxes) { return boxes[place][axis].size() == extents[axis]; });
      };
      const auto axis = std::ranges::find_last_if(member.order, [&](int other) {
        return other != member.vectorAxis && extents[other] > 1 && isWhole(other) && sweptReduce(member, other);
      });
      if (axis.empty()) continue;
      const std::int64_t taps = sweptReduce(member, axis.front())->variables.back().extent;
      member.sweep = chooseSizes(draft, Knob::Kind::Blocking, formatted("sweep:{}-{}", shapeKey(draft, launch), place),
                                 sweepsFor(extents[axis.front()], taps, draft.target), launch.node)[0];
      if (member.sweep > 1) member.sweepAxis = axis.front();
    }
  }
}

}  // namespace fusescope::dfp
