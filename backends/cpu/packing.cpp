#include "backends/cpu/packing.h"

#include <algorithm>

namespace fusescope::cpu {
namespace {

/// The offset of each step of the depth, in the kernel's order.
Extents depthOffsets(const kernel::Index& address, const std::vector<kernel::Variable>& depth) {
  Extents offsets{0};
  for (const kernel::Variable variable : depth) {
    const std::int64_t stride = address.strideOf(variable.id).value_or(0);
    Extents finer;
    for (const std::int64_t offset : offsets) {
      for (std::int64_t step = 0; step < variable.extent; ++step) finer.push_back(offset + (step * stride));
    }
    offsets = std::move(finer);
  }
  return offsets;
}

}  // namespace

std::int64_t packedBytes(const Kernel& kernel) {
  const auto* work = std::get_if<Contraction>(&kernel.work);
  if (!work || !work->packedAhead) return 0;
  const std::int64_t elements = work->batch.extent * work->panels() * work->depthSize() * work->tileColumns;
  return kernel::roundUp(byteSize(ElementType::Float32, elements), memoryAlignment);
}

void packPanels(const Schedule& schedule, const Contraction& work, float* panels) {
  const kernel::Index address = schedule.addressOf(work.right);
  const Extents offsets = depthOffsets(address, work.depth);
  const std::int64_t stride = address.strideOf(work.column.id).value_or(0);
  const float* weights = schedule.program.stages[work.right->stage].constant.value_or(Tensor()).as<float>().data();
  for (std::int64_t batch = 0; batch < work.batch.extent; ++batch) {
    const auto atStart = [&](kernel::Variable v) {
      return v.id == work.batch.id ? kernel::Interval{batch, batch} : kernel::Interval{};
    };
    const float* matrix = weights + address.range(atStart).first;
    for (std::int64_t first = 0; first < work.column.extent; first += work.tileColumns) {
      const std::int64_t width = std::min(work.tileColumns, work.column.extent - first);
      for (const std::int64_t offset : offsets) {
        const float* source = matrix + offset + (first * stride);
        for (std::int64_t column = 0; column < width; ++column) panels[column] = source[column * stride];
        panels += work.tileColumns;
      }
    }
  }
}

}  // namespace fusescope::cpu
