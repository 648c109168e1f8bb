#include <algorithm>
#include <ranges>

#include "optimizer/memory/flow.h"
#include "optimizer/memory/needs.h"
#include "optimizer/memory/offsets.h"
#include "optimizer/memory/passes.h"
#include "optimizer/memory/strategies.h"

namespace fusescope::memory {
namespace {

void findLifetimes(Schedule& schedule, std::span<const KernelSpan> spans) {
  const auto touch = [&](StageId stage, KernelSpan span) {
    Buffer& buffer = schedule.buffers[schedule.bufferOf(stage)];
    if (buffer.home != Buffer::Home::Arena) return;
    if (!buffer.isPlaced()) buffer.firstKernel = span.first;
    buffer.lastKernel = span.last;
  };
  for (const KernelSpan span : spans) {
    for (int number = span.first; number <= span.last; ++number) {
      for (const StageId stage : schedule.kernels[number].reads()) touch(stage, span);
      for (const StageId stage : schedule.kernels[number].writes) touch(stage, span);
    }
  }
  for (const StageId output : schedule.program.outputs) touch(output, spans.back());
}

/// A buffer for each span that has any.
void addScratch(Schedule& schedule, std::span<const KernelSpan> spans, const Target& target) {
  for (const KernelSpan span : spans) {
    const auto kernels = std::span(schedule.kernels).subspan(span.first, span.last - span.first + 1);
    const Pipeline* pipeline = schedule.pipelineOf(span.first);
    const std::int64_t stride =
        pipeline ? pipeline->scratchBytes : std::ranges::max(kernels | std::views::transform(scratchStrideOf));
    if (stride == 0) continue;
    for (Kernel& launch : kernels) launch.scratchStride = stride;
    schedule.buffers.push_back(
        {.role = Buffer::Role::Scratch,
         .bytes = kernels.size() > 1 ? stride * target.threads : scratchBytesOf(kernels[0], target),
         .firstKernel = span.first,
         .lastKernel = span.last});
  }
}

/// Buffers that are written over one another share one lease.
void placeBuffers(Schedule& schedule, bool reuses) {
  std::vector<int> byBirth = rowMajorOrder(schedule.buffers.size());
  std::erase_if(byBirth, [&](int id) { return !schedule.buffers[id].isPlaced(); });
  std::ranges::stable_sort(byBirth, {}, [&](int id) {
    return std::pair(schedule.buffers[id].firstKernel, schedule.buffers[id].inPlaceOf != none);
  });
  std::vector<Lease> leases;
  std::vector<std::size_t> leaseOf(schedule.buffers.size());
  for (const int id : byBirth) {
    const Buffer& buffer = schedule.buffers[id];
    leaseOf[id] = buffer.inPlaceOf == none ? leases.size() : leaseOf[buffer.inPlaceOf];
    if (buffer.inPlaceOf == none)
      leases.push_back({kernel::roundUp(buffer.bytes, memoryAlignment), buffer.firstKernel});
    leases[leaseOf[id]].last = buffer.lastKernel;
  }
  if (reuses) {
    schedule.arenaBytes = placeLeases(leases);
  } else {
    for (Lease& lease : leases) lease.offset = std::exchange(schedule.arenaBytes, schedule.arenaBytes + lease.bytes);
  }
  for (const int id : byBirth) {
    Buffer& buffer = schedule.buffers[id];
    buffer.offset = leases[leaseOf[id]].offset;
    if (buffer.role != Buffer::Role::Scratch) continue;
    for (int number = buffer.firstKernel; number <= buffer.lastKernel; ++number)
      schedule.kernels[number].scratchOffset = buffer.offset;
  }
}

}  // namespace

std::vector<std::int64_t> liveBytesOf(const Schedule& schedule) {
  StepSums live(schedule.kernels.size());
  for (const Buffer& buffer : schedule.buffers) {
    if (!buffer.isPlaced()) continue;
    live.add(buffer.firstKernel + (buffer.inPlaceOf == none ? 0 : 1), buffer.lastKernel,
             kernel::roundUp(buffer.bytes, memoryAlignment));
  }
  return live.sums();
}

void planArena(Draft& draft, std::int64_t limit) {
  Schedule& schedule = draft.schedule;
  if (schedule.kernels.empty()) return;
  const Strategies strategies = strategiesOf(draft.recipe);
  const std::vector<KernelSpan> spans = schedule.spans();
  findLifetimes(schedule, spans);
  addScratch(schedule, spans, draft.target);
  if (strategies.worksInPlace) workInPlace(schedule);
  addSwaps(schedule, strategies.overlaps, limit);
  if (draft.recipe.memory.poison) addPoison(schedule);
  placeBuffers(schedule, strategies.reuses);
}

}  // namespace fusescope::memory
