// Convolutions prefer their channels last. Every other stage follows what it reads, so one layout spreads across the
// graph and a Transpose between two layouts turns out to move nothing.
#include <algorithm>
#include <ranges>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/knobs.h"
#include "optimizer/dfp/passes.h"
#include "optimizer/gpu/placement.h"

namespace fusescope::dfp {
namespace {

using kernel::Index;

/// How far an address moves on the first step along an axis.
std::int64_t firstStep(const Index& address, int axis) {
  const auto valueAt = [&](std::int64_t step) {
    return address
        .range([&](kernel::Variable v) { return v.id == axis ? kernel::Interval{step, step} : kernel::Interval{}; })
        .first;
  };
  return std::abs(valueAt(1) - valueAt(0));
}

/// The order that walks through `load`'s stage in sequence. Axes that do not move it keep their places.
std::vector<int> orderFollowing(const Draft& draft, const kernel::Expr& load, std::size_t rank) {
  const Extents strides = denseStrides(draft.stage(load->stage).extents, draft.notes[load->stage].order);
  const Index address = offsetOf(load->indices, strides);
  std::vector<int> order = rowMajorOrder(rank);
  std::vector<int> moving = order;
  std::erase_if(moving, [&](int axis) { return firstStep(address, axis) == 0; });
  std::vector<int> sorted = moving;
  std::ranges::stable_sort(sorted, std::greater(), [&](int axis) { return firstStep(address, axis); });
  for (const auto& [place, axis] : std::views::zip(moving, sorted)) order[place] = axis;
  return order;
}

std::vector<int> orderOf(const Draft& draft, StageId id) {
  const kernel::Stage& stage = draft.stage(id);
  if (!stage.preferredOrder.empty()) return stage.preferredOrder;
  if (!stage.body) return rowMajorOrder(stage.extents.size());
  const std::vector<kernel::Expr> loads = loadsOf(stage.body);
  if (loads.empty()) return rowMajorOrder(stage.extents.size());
  // The largest tensor that is not a constant leads, and of equals the one computed last.
  const auto weight = [&](const kernel::Expr& load) {
    const kernel::Stage& source = draft.stage(load->stage);
    return std::tuple(!source.constant, elementCount(source.extents), load->stage);
  };
  return orderFollowing(draft, std::ranges::max(loads, {}, weight), stage.extents.size());
}

/// The layout of a stage that reduces, pools or is a depthwise convolution is a knob.
bool isTunedToRowMajor(Draft& draft, StageId id) {
  const kernel::Stage& stage = draft.stage(id);
  if (!draft.notes[id].isNeeded || draft.notes[id].kernel != none || !draft.runsItsBody(id) ||
      !contains(stage.body, kernel::Op::Reduce) || gpu::isOnGpu(draft, stage.node))
    return false;
  const Kernel alone{.work = LoopNest{.members = {{.stage = id, .body = stage.body}}}};
  return draft.choose(Knob::Kind::Layout, "layout:" + shapeKey(draft, alone), {"as-read", "row-major"}, stage.node) ==
         1;
}

/// An output keeps the model's layout, which a contraction could write only lane by lane. A copy turns whole vectors.
bool isBetterCopied(const Draft& draft, StageId output) {
  constexpr std::int64_t smallestBytes = 128 << 10;
  const kernel::Stage& stage = draft.stage(output);
  if (draft.notes[output].kernel == none || gpu::isOnGpu(draft, stage.node) || wholeBytesOf(stage) < smallestBytes)
    return false;
  std::vector<int> axes = draft.notes[output].order;
  std::erase_if(axes, [&](int axis) { return stage.extents[axis] == 1; });
  const int line = std::ranges::max(axes);
  return axes.back() != line && stage.extents[axes.back()] >= draft.target.vectorLanes / 2 &&
         stage.extents[line] >= draft.target.vectorLanes;
}

void copyOut(Draft& draft, StageId& output) {
  const StageId result = output;
  output = draft.add(kernel::Stage{.name = draft.stage(result).name,
                                   .type = draft.stage(result).type,
                                   .extents = draft.stage(result).extents,
                                   .node = draft.stage(result).node});
  draft.stage(output).body = draft.notes[output].lowered = draft.whole(result);  // not through it, if it is a view
  draft.notes[output].order = draft.notes[result].order;
  draft.notes[output].isOutput = std::exchange(draft.notes[result].isOutput, false);
  draft.notes[result].readers.push_back(output);
}

}  // namespace

void chooseOrders(Draft& draft) {
  for (StageId id = 0; id < draft.stageCount(); ++id) {
    std::vector<int> order = orderOf(draft, id);
    if (!std::ranges::is_sorted(order) && isTunedToRowMajor(draft, id)) std::ranges::sort(order);
    draft.notes[id].order = std::move(order);
  }
  for (StageId& output : draft.schedule.program.outputs) {
    if (isBetterCopied(draft, output)) copyOut(draft, output);
  }
}

}  // namespace fusescope::dfp
