#include "optimizer/gpu/placement.h"

#include <algorithm>

#include "optimizer/gpu/passes.h"
#include "optimizer/node_choices.h"

namespace fusescope::gpu {

bool usesVulkan(const Running& running) {
  if (running.backend != "cpu") return running.backend == "vulkan";
  return std::ranges::any_of(running.pins, [](const auto& pin) { return pin.first == "vulkan"; });
}

bool isOnGpu(const Draft& draft, NodeId node) {
  const Running& running = draft.recipe.running;
  if (node != none && !running.pins.empty()) {
    const std::vector<NodePath>& origins = draft.graph.nodes[node].origins;
    if (isChosen(running.pins, "cpu", origins)) return false;
    if (isChosen(running.pins, "vulkan", origins)) return true;
  }
  return running.backend == "vulkan";
}

Target targetFor(const Draft& draft, StageId stage) {
  // Tiles may take half of `l2Bytes`, which leaves a quarter of the shared memory for sums across a workgroup.
  constexpr Target workgroups{.l2Bytes = leastSharedBytes * 3 / 2, .threads = 64};
  return isOnGpu(draft, draft.stage(stage).node) ? workgroups : draft.target;
}

void placeKernels(Draft& draft) {
  for (Kernel& launch : draft.schedule.kernels) launch.onGpu = isOnGpu(draft, launch.node);
}

}  // namespace fusescope::gpu
