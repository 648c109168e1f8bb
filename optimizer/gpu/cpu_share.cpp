#include "optimizer/gpu/cpu_share.h"

#include <algorithm>
#include <ranges>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/blocking.h"
#include "optimizer/draft.h"

namespace fusescope::gpu {
namespace {

bool isStreamed(const Schedule& schedule, const Contraction& work) {
  return work.left->op == kernel::Op::Load && std::ranges::all_of(work.depth, [&](kernel::Variable variable) {
           return schedule.addressOf(work.left).strideOf(variable.id).has_value();
         });
}

/// Adds a kernel that stores the left operand at `offset` in the arena, windows, padding and prologue written out.
void storeLeft(Schedule& schedule, const Kernel& launch, Contraction& work, std::int64_t offset) {
  std::vector counters{work.batch, work.row};
  counters.append_range(work.depth);
  kernel::Stage stage{.type = work.left->type, .node = launch.node};
  Box whole;
  for (const kernel::Variable counter : counters) {
    stage.extents.push_back(counter.extent);
    whole.push_back({0, counter.extent - 1});
  }
  const kernel::Point axes = kernel::axesOf(stage.extents);
  stage.body = substitute(work.left, [&](kernel::Variable variable) {
    return axes.at(std::ranges::find(counters, variable.id, &kernel::Variable::id) - counters.begin());
  });
  const StageId id = schedule.program.add(stage);
  const std::int64_t bytes = byteSize(stage.type, elementCount(stage.extents));
  schedule.placements.push_back(
      {.buffer = static_cast<int>(schedule.buffers.size()), .strides = rowMajorStrides(stage.extents)});
  schedule.buffers.push_back({.stage = id, .bytes = bytes, .offset = offset});
  schedule.arenaBytes = std::max(schedule.arenaBytes, kernel::roundUp(offset + bytes, memoryAlignment));
  const LoopNest::Member member{
      .stage = id, .body = stage.body, .order = rowMajorOrder(axes.size()), .tile = stage.extents};
  schedule.kernels.push_back({.work = LoopNest{{member}, {{whole}}},
                              .writes = {id},
                              .node = launch.node,
                              .cluster = launch.cluster,
                              .tasks = bytes > 0 ? 1 : 0});
  work.left = schedule.program.load(id, kernel::Point(counters.begin(), counters.end()));
}

/// Kernels that the device turns out not to run get other tasks here, so they cannot go patch by patch.
void storeWindowsWhole(Schedule& schedule, const std::vector<bool>& onDevice) {
  for (const PatchRun& run : std::exchange(schedule.patchRuns, {})) {
    if (onDevice[run.firstKernel]) continue;
    for (const int id : run.windows) {
      Buffer& buffer = schedule.buffers[id];
      const kernel::Stage& stage = schedule.program.stages[buffer.stage];
      buffer.role = Buffer::Role::Result;
      buffer.bytes = byteSize(stage.type, elementCount(stage.extents));
      buffer.offset = schedule.arenaBytes;
      schedule.arenaBytes += kernel::roundUp(buffer.bytes, memoryAlignment);
    }
  }
}

}  // namespace

CpuShare cpuShareOf(const Plan& plan, const std::vector<bool>& onDevice) {
  Schedule schedule = *plan.schedule;
  schedule.kernels.clear();
  schedule.moves.clear();
  schedule.weightRoomBytes = 0;
  storeWindowsWhole(schedule, onDevice);
  const std::int64_t spare = schedule.arenaBytes;
  std::int64_t scratch = 0;
  CpuShare share{.kernelsBefore = {0}};
  for (const auto& [planned, isElsewhere] : std::views::zip(plan.schedule->kernels, onDevice)) {
    if (!isElsewhere) {
      Kernel launch = planned;
      if (auto* work = std::get_if<Contraction>(&launch.work); work && launch.onGpu) {
        if (work->depth.empty()) work->depth = {{.id = kernel::firstReductionId}};
        if (!isStreamed(schedule, *work)) storeLeft(schedule, launch, *work, spare);
        dfp::chooseBlocking(launch, plan.target);
      }
      launch.onGpu = launch.isPatched = false;
      launch.weightOffset.reset();
      scratch = std::max(scratch, kernel::roundUp(launch.scratchBytes, memoryAlignment));
      schedule.kernels.push_back(std::move(launch));
    }
    share.kernelsBefore.push_back(schedule.kernels.size());
  }
  for (Kernel& launch : schedule.kernels) {
    launch.scratchOffset = schedule.arenaBytes;
    launch.scratchStride = scratch;
  }
  Plan part = plan;
  part.activationBytes = schedule.arenaBytes += scratch * plan.target.threads;
  part.schedule = std::make_shared<const Schedule>(std::move(schedule));
  share.plan = std::make_shared<const Plan>(std::move(part));
  return share;
}

}  // namespace fusescope::gpu
