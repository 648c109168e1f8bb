// Greedy by size: the largest buffer first, each into the tightest gap among those whose lifetimes meet its own.
#include <algorithm>
#include <limits>
#include <ranges>

#include "optimizer/memory/passes.h"

namespace fusescope::memory {
namespace {

/// Sets the lifetimes, and returns the buffers that are in the arena.
std::vector<Buffer*> findLifetimes(Schedule& schedule) {
  std::vector<Buffer*> used;
  std::vector<bool> seen(schedule.buffers.size());
  const auto touch = [&](StageId stage, int moment) {
    const int id = schedule.placements[stage].buffer;
    Buffer& buffer = schedule.buffers[id];
    if (buffer.home != Buffer::Home::Arena) return;
    if (!seen[id]) {
      buffer.firstKernel = buffer.lastKernel = moment;
      used.push_back(&buffer);
    }
    seen[id] = true;
    buffer.firstKernel = std::min(buffer.firstKernel, moment);
    buffer.lastKernel = std::max(buffer.lastKernel, moment);
  };
  for (const auto& [moment, launch] : std::views::enumerate(schedule.kernels)) {
    for (const StageId stage : launch.reads()) touch(stage, static_cast<int>(moment));
    for (const StageId stage : launch.writes) touch(stage, static_cast<int>(moment));
  }
  // A pipeline's kernels take turns, so what one of them touches is in use during all.
  for (const Pipeline& pipeline : schedule.pipelines) {
    for (const Kernel& launch :
         std::span(schedule.kernels).subspan(pipeline.firstKernel, pipeline.windows.size() + 1)) {
      for (const StageId stage : launch.reads()) touch(stage, pipeline.lastKernel());
      for (const StageId stage : launch.writes) touch(stage, pipeline.firstKernel);
    }
  }
  for (const StageId output : schedule.program.outputs) touch(output, static_cast<int>(schedule.kernels.size()) - 1);
  return used;
}

std::int64_t endOf(const Buffer& buffer) { return kernel::roundUp(buffer.offset + buffer.bytes, memoryAlignment); }

std::int64_t tightestGap(std::vector<const Buffer*> neighbours, std::int64_t bytes) {
  std::ranges::sort(neighbours, {}, &Buffer::offset);
  std::optional<std::int64_t> best;
  std::int64_t bestSize = std::numeric_limits<std::int64_t>::max();
  std::int64_t top = 0;
  for (const Buffer* neighbour : neighbours) {
    if (const std::int64_t size = neighbour->offset - top; size >= bytes && size < bestSize) {
      best = top;
      bestSize = size;
    }
    top = std::max(top, endOf(*neighbour));
  }
  return best.value_or(top);
}

}  // namespace

void planArena(Draft& draft) {
  Schedule& schedule = draft.schedule;
  std::vector<Buffer*> buffers = findLifetimes(schedule);
  std::ranges::stable_sort(buffers, std::greater(), &Buffer::bytes);

  std::vector<std::vector<const Buffer*>> alive(schedule.kernels.size());
  std::vector<std::vector<const Buffer*>> born(schedule.kernels.size());
  for (Buffer* buffer : buffers) {
    std::vector<const Buffer*> neighbours = alive[buffer->firstKernel];
    for (int moment = buffer->firstKernel + 1; moment <= buffer->lastKernel; ++moment)
      neighbours.append_range(born[moment]);
    buffer->offset = tightestGap(std::move(neighbours), buffer->bytes);
    schedule.arenaBytes = std::max(schedule.arenaBytes, endOf(*buffer));
    born[buffer->firstKernel].push_back(buffer);
    for (int moment = buffer->firstKernel; moment <= buffer->lastKernel; ++moment) alive[moment].push_back(buffer);
  }
  for (const Kernel& launch : schedule.kernels) {
    if (launch.onGpu) continue;
    schedule.scratchBytes = std::max(schedule.scratchBytes, kernel::roundUp(launch.scratchBytes, memoryAlignment));
  }
  for (const Pipeline& pipeline : schedule.pipelines)
    schedule.scratchBytes = std::max(schedule.scratchBytes, pipeline.scratchBytes);
}

}  // namespace fusescope::memory
