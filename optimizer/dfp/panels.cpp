#include "optimizer/dfp/panels.h"

#include <algorithm>
#include <ranges>

#include "model/kernel/traversal.h"

namespace fusescope::dfp {
namespace {

/// A conversion and a zero point hide behind the multiplications.
constexpr int mostQuickOperations = 2;
constexpr std::int64_t fewestTilesToUnpackFor = 3;
constexpr std::int64_t mostStepsOfAWholePanel = 256;

/// Lays a part out from `end` on, and moves that past it.
Panel::Part partFor(const Contraction& work, const kernel::Expr& source, std::vector<kernel::Variable> depth,
                    std::int64_t& end) {
  Panel::Part part{.source = source, .depth = std::move(depth), .place = end};
  std::int64_t stride = byteSize(source->type, work.tileColumns);
  std::int64_t multiple = work.group();
  for (const kernel::Variable variable : part.depth | std::views::reverse) {
    part.place = part.place + (kernel::Index(variable) * stride);
    stride *= kernel::roundUp(variable.extent, std::exchange(multiple, 1));
  }
  end += kernel::roundUp(stride, memoryAlignment);
  return part;
}

}  // namespace

Panel::Panel(const Contraction& work) {
  const std::int64_t run = work.depth.back().extent;
  steps = work.depthSize() / run * kernel::ceilDiv(run, work.group());
  int operations = 0;
  forEachNode(work.right, [&](const kernel::Expr& node) { operations += node->operands.empty() ? 0 : 1; });
  for (const kernel::Expr& load : work.packedAhead ? loadsOf(work.right) : std::vector<kernel::Expr>()) {
    std::vector<kernel::Variable> depth = work.depth;
    if (operations > 0) std::erase_if(depth, [&](kernel::Variable variable) { return !uses(load, variable.id); });
    if (!find(load)) parts.push_back(partFor(work, load, std::move(depth), packedBytes));
  }
  isSlowToUnpack = work.packedAhead && operations > mostQuickOperations;

  pieceSteps = steps;
  if (!work.packedAhead && steps > mostStepsOfAWholePanel && work.left->op != kernel::Op::Guard) {
    while (pieceSteps > mostStepsInAPiece && pieceAxes + 1 < work.depth.size())
      pieceSteps /= work.depth[pieceAxes++].extent;
  }
  if (!work.packedAhead || (isSlowToUnpack && work.blockRows >= fewestTilesToUnpackFor * work.tileRows))
    inScratch = partFor(work, work.right, {std::from_range, std::span(work.depth).subspan(pieceAxes)}, scratchBytes);
  sumsOffset = scratchBytes;
  if (pieceAxes > 0) scratchBytes += byteSize(work.sumType(), work.blockRows * work.tileColumns);
}

const Panel::Part* Panel::find(const kernel::Expr& load) const {
  const auto found = std::ranges::find_if(parts, [&](const Part& part) {
    return part.source->stage == load->stage && part.source->indices == load->indices;
  });
  return found == parts.end() ? nullptr : &*found;
}

WeightWalk::WeightWalk(const Schedule& schedule, const Contraction& work, const kernel::Expr& load,
                       const std::vector<kernel::Variable>& depth)
    : weights(schedule.program.stages[load->stage].constant.value_or(Tensor())), depths{0} {
  const kernel::Index address = schedule.addressOf(load);
  columnStride = address.strideOf(work.column.id).value_or(0);
  for (std::int64_t batch = 0; batch < work.batch.extent; ++batch) {
    const auto atStart = [&](kernel::Variable v) {
      return v.id == work.batch.id ? kernel::Interval{batch, batch} : kernel::Interval{};
    };
    batches.push_back(address.range(atStart).first);
  }
  for (const kernel::Variable variable : depth) {
    const std::int64_t stride = address.strideOf(variable.id).value_or(0);
    for (const std::int64_t offset : std::exchange(depths, {})) {
      for (std::int64_t step = 0; step < variable.extent; ++step) depths.push_back(offset + (step * stride));
    }
  }
}

}  // namespace fusescope::dfp
