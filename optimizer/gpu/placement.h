#pragma once

#include "optimizer/draft.h"

// Which stages run on a GPU. A Plan is the same for every GPU: it asks for no more than Vulkan promises of all of them.

namespace fusescope::gpu {

/// What every Vulkan device has.
constexpr int leastWorkgroupThreads = 128;
constexpr std::int64_t leastSharedBytes = 16 << 10;
/// With fewer threads than this, a GPU of middling size has idle units.
constexpr std::int64_t busyThreads = 8192;

/// Whether the back end or a pin asks for Vulkan.
bool usesVulkan(const Running& running);

/// By the node's pin, or else the back end. Of two pins on nodes that were rewritten into one, the CPU's wins.
bool isOnGpu(const Draft& draft, NodeId node);

/// What a loop nest that ends in this stage is tiled for. On a GPU, shared memory stands for the cache.
Target targetFor(const Draft& draft, StageId stage);

}  // namespace fusescope::gpu
