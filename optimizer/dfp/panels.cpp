#include "optimizer/dfp/panels.h"

#include <algorithm>

#include "model/kernel/traversal.h"

namespace fusescope::dfp {

Panel::Panel(const Contraction& work) {
  const std::int64_t run = work.depth.back().extent;
  steps = work.depthSize() / run * kernel::ceilDiv(run, work.group());
  const bool isUnpacked = work.packedAhead && work.right->op != kernel::Op::Load;
  for (const kernel::Expr& source : isUnpacked ? loadsOf(work.right) : std::vector{work.right}) {
    if (find(source)) continue;
    Part part{.source = source, .depth = work.depth, .place = bytes};
    if (isUnpacked) std::erase_if(part.depth, [&](kernel::Variable variable) { return !uses(source, variable.id); });
    std::int64_t stride = byteSize(source->type, work.tileColumns);
    std::int64_t multiple = work.group();
    for (const kernel::Variable variable : part.depth | std::views::reverse) {
      part.place = part.place + (kernel::Index(variable) * stride);
      stride *= kernel::roundUp(variable.extent, std::exchange(multiple, 1));
    }
    bytes += kernel::roundUp(stride, memoryAlignment);
    parts.push_back(std::move(part));
  }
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
