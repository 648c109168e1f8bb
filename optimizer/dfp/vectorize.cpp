#include <algorithm>
#include <map>
#include <ranges>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/constants.h"
#include "optimizer/dfp/expressions.h"
#include "optimizer/dfp/passes.h"
#include "optimizer/memory/passes.h"

namespace fusescope::dfp {
namespace {

using kernel::Expr;

/// The stride of a load along a variable, whether its stage is stored or a tile of the nest.
std::optional<std::int64_t> loadStride(const Draft& draft, const LoopNest& nest, const Expr& load, int variable) {
  const auto member = std::ranges::find(nest.members, load->stage, &LoopNest::Member::stage);
  if (member == nest.members.end()) return draft.schedule.addressOf(load).strideOf(variable);
  return offsetOf(load->indices, denseStrides(member->tile, member->order)).strideOf(variable);
}

/// The innermost axis, unless a reduction reads its data in sequence, as a softmax does: then the lanes run along
/// the reduction, which the back end does wherever a loop has no vectors of its own.
int vectorAxisOf(const Draft& draft, const LoopNest& nest, const LoopNest::Member& member) {
  const auto innermost = std::ranges::find_last_if(member.order, [&](int axis) { return member.tile[axis] > 1; });
  if (innermost.empty()) return none;
  bool reducesInSequence = false;
  forEachNode(member.body, [&](const Expr& node) {
    if (node->op != kernel::Op::Reduce) return;
    for (const Expr& load : loadsOf(node)) {
      if (draft.stage(load->stage).constant) continue;
      const auto across = loadStride(draft, nest, load, innermost.front());
      if (across == 0 || across == 1) continue;
      reducesInSequence =
          reducesInSequence || std::ranges::any_of(node->variables, [&](kernel::Variable variable) {
            return variable.extent >= draft.target.vectorLanes && loadStride(draft, nest, load, variable.id) == 1;
          });
    }
  });
  return reducesInSequence ? none : innermost.front();
}

/// A copy into another order reads in sequence, and the back end turns its vectors before it stores them.
std::optional<int> sourceAxisOfCopy(const Draft& draft, const LoopNest& nest, const LoopNest::Member& member) {
  const std::int64_t lanes = draft.target.vectorLanes;
  if (member.body->op != kernel::Op::Load || member.vectorAxis == none || member.tile[member.vectorAxis] < lanes ||
      loadStride(draft, nest, member.body, member.vectorAxis).value_or(0) < lanes)
    return {};
  const auto source = std::ranges::find_if(member.order, [&](int axis) {
    return member.tile[axis] >= lanes && loadStride(draft, nest, member.body, axis) == 1;
  });
  return source == member.order.end() ? std::nullopt : std::optional(*source);
}

/// Copies of constants with one axis moved to the end, made once for each.
class TurnedConstants {
 public:
  explicit TurnedConstants(Draft& draft) : m_draft(draft) {}

  /// A load of the same element from memory that `variable` runs through in sequence, if the load is of a constant.
  Expr along(const Expr& load, int variable) {
    const std::optional<int> moved = m_draft.stage(load->stage).constant ? axisMovedBy(load, variable) : std::nullopt;
    if (!moved || m_draft.schedule.addressOf(load).strideOf(variable) == 1) return load;
    const int axis = *moved;
    const auto [entry, isNew] = m_turned.try_emplace({load->stage, axis});
    if (isNew) entry->second = turn(load->stage, axis);
    return m_draft.schedule.program.load(entry->second, movedToEnd(load->indices, axis));
  }

 private:
  template <class T>
  static std::vector<T> movedToEnd(std::vector<T> items, std::ptrdiff_t axis) {
    std::ranges::rotate(items.begin() + axis, items.begin() + axis + 1, items.end());
    return items;
  }

  StageId turn(StageId id, std::ptrdiff_t axis) {
    const kernel::Stage& stage = m_draft.stage(id);
    const kernel::Program& program = m_draft.schedule.program;
    const Extents extents = movedToEnd(stage.extents, axis);
    kernel::Point source = kernel::axesOf(extents);
    std::ranges::rotate(source.begin() + axis, source.end() - 1, source.end());
    return memory::addConstant(m_draft, lazyConstant(program, extents, program.load(id, source)), stage.node,
                               stage.name);
  }

  Draft& m_draft;
  std::map<std::pair<StageId, std::ptrdiff_t>, StageId> m_turned;
};

}  // namespace

void vectorizeLoops(Draft& draft) {
  TurnedConstants constants(draft);
  const auto layOut = [&](Expr& expr, int variable) {
    expr = replaceLoads(expr, [&](const Expr& load) { return constants.along(load, variable); });
  };
  for (Kernel& launch : draft.schedule.kernels) {
    if (auto* work = std::get_if<Contraction>(&launch.work)) {
      layOut(work->epilogue, work->column.id);
      if (launch.onGpu && !work->packedAhead) layOut(work->right, work->column.id);  // narrow weights have no panels
    }
    auto* nest = std::get_if<LoopNest>(&launch.work);
    if (!nest || launch.tasks == 0) continue;
    for (LoopNest::Member& member : nest->members) {
      member.vectorAxis = vectorAxisOf(draft, *nest, member);
      if (!launch.onGpu) member.vectorAxis = sourceAxisOfCopy(draft, *nest, member).value_or(member.vectorAxis);
      if (member.vectorAxis != none) layOut(member.body, member.vectorAxis);
    }
  }
}

}  // namespace fusescope::dfp
