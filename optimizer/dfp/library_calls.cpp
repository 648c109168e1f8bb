#include "optimizer/dfp/library_calls.h"

#include <algorithm>
#include <ranges>

#include "model/gradients/roles.h"
#include "optimizer/dfp/constants.h"
#include "optimizer/dfp/passes.h"
#include "optimizer/dfp/widening.h"
#include "optimizer/memory/passes.h"

namespace fusescope::dfp {
namespace {

using kernel::HeavyOp;

/// Whether a stage that `reader` reads is a constant, or a view or a widening of constants.
bool isWeight(const Draft& draft, StageId id, NodeId reader) {
  const kernel::Stage& stage = draft.stage(id);
  if (stage.constant) return true;
  if (!draft.runsItsBody(id) || draft.barrier(views, stage.node, reader)) return false;
  if (isView(stage)) return stage.body->op == kernel::Op::Load && isWeight(draft, stage.body->stage, stage.node);
  return onlyUnpacks(draft.schedule.program, stage) && loadsOnlyConstants(draft.schedule.program, stage.body);
}

/// The inputs that the library packs ahead of time follow the first. An LSTM's states come after them.
auto weightsOf(const HeavyOp& call) { return call.inputs | std::views::drop(1) | std::views::take(3); }

std::vector<int> libraryOrder(const HeavyOp& call, std::size_t rank, bool isFirstResult) {
  std::vector<int> order = rowMajorOrder(rank);
  if (std::holds_alternative<kernel::Convolution>(call.kind))
    std::ranges::rotate(order.begin() + 1, order.begin() + 2, order.end());
  if (std::holds_alternative<kernel::Lstm>(call.kind) && isFirstResult) std::swap(order[1], order[2]);
  return order;
}

/// Weights that change in each run are not packed. A convolution's lie as [window..., input, output].
std::vector<int> orderOfChangingWeights(const HeavyOp& call, std::size_t rank) {
  std::vector<int> order = rowMajorOrder(rank);
  if (!std::holds_alternative<kernel::Convolution>(call.kind)) return order;
  std::swap(order[0], order[1]);
  std::ranges::rotate(order, order.begin() + 2);
  return order;
}

/// A stored stage with the elements of `source`, dense in the library's order: the memory that they are in already if
/// that will do, or else a copy.
StageId denseOperand(Draft& draft, const HeavyOp& call, StageId source, bool areWeights) {
  const StageId id = draft.addCopy(source, draft.stage(call.outputs[0]).node);
  const kernel::Stage& operand = draft.stage(id);
  const std::size_t rank = operand.extents.size();
  draft.notes[id].order = areWeights ? orderOfChangingWeights(call, rank) : libraryOrder(call, rank, false);
  if (operand.body->op == kernel::Op::Load) {
    const Extents strides = denseStrides(operand.extents, draft.notes[id].order);
    const kernel::Index shift =
        draft.schedule.addressOf(operand.body) - offsetOf(kernel::axesOf(operand.extents), strides);
    if (shift.isConstant()) {
      const Placement& place = draft.schedule.placements[operand.body->stage];
      draft.schedule.placements[id] = {place.buffer, place.offset + shift.constant(), strides};
      return id;
    }
  }
  addStoredNest(draft, id);
  return id;
}

StageId weightOperand(Draft& draft, StageId source) {
  if (draft.stage(source).constant) return source;
  const kernel::Stage& view = draft.stage(source);
  return memory::addConstant(draft, lazyConstant(draft.schedule.program, view.extents, view.body), none, view.name);
}

}  // namespace

bool libraryCanRun(const Draft& draft, const HeavyOp& call) {
  constexpr std::size_t highestRank = 5;
  const auto fits = [&](StageId id) {
    return elementCount(draft.stage(id).extents) > 0 && draft.stage(id).extents.size() <= highestRank;
  };
  if (const auto* convolution = std::get_if<kernel::Convolution>(&call.kind)) {
    const auto crops = [](std::int64_t pad) { return pad < 0; };
    if (std::ranges::any_of(convolution->padsBefore, crops)) return false;
    if (std::ranges::any_of(convolution->padsAfter, crops)) return false;
  }
  if (!std::ranges::all_of(call.inputs, fits) || !std::ranges::all_of(call.outputs, fits)) return false;
  const NodeId node = draft.stage(call.outputs[0]).node;
  // A filter gradient is a product of two activations.
  if (call.inputs.size() == 2 && gradients::purposeOf(draft.graph.nodes[node]) == gradients::Purpose::FilterGradient)
    return true;
  return std::ranges::all_of(weightsOf(call), [&](StageId id) { return isWeight(draft, id, node); });
}

void leaveToLibrary(Draft& draft, int number) {
  const HeavyOp& call = draft.schedule.program.heavyOps[number];
  for (const StageId output : call.outputs) {
    draft.notes[output].libraryCall = number;
    draft.stage(output).preferredOrder =
        libraryOrder(call, draft.stage(output).extents.size(), output == call.outputs[0]);
  }
}

void prepareLibraryCalls(Draft& draft) {
  for (HeavyOp call : draft.schedule.program.heavyOps) {
    const auto isWanted = [&](StageId id) { return draft.notes[id].libraryCall != none && draft.notes[id].isNeeded; };
    if (std::ranges::none_of(call.outputs, isWanted)) continue;
    const auto weights = std::ranges::distance(weightsOf(call));
    for (auto&& [slot, input] : std::views::enumerate(call.inputs)) {
      const bool areWeights = slot >= 1 && slot <= weights;
      input = areWeights && isWeight(draft, input, draft.stage(call.outputs[0]).node)
                  ? weightOperand(draft, input)
                  : denseOperand(draft, call, input, areWeights);
    }
    for (const StageId output : call.outputs) {
      if (!draft.schedule.isStored(output)) memory::placeAlone(draft, output);  // written whether needed or not
    }
    draft.notes[call.outputs[0]].boundary = {"oneDNN computes it, and writes its result whole",
                                             Obstacle::Remedy::GenerateKernels};
    draft.add(Kernel{.work = call, .writes = call.outputs, .node = draft.stage(call.outputs[0]).node});
  }
}

}  // namespace fusescope::dfp
