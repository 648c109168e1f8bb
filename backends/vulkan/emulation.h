#pragma once

#include <vector>

#include "backends/vulkan/capabilities.h"
#include "optimizer/plan.h"

namespace fusescope::vulkan {

/// The Plan with a label on each cluster whose type this device only emulates. A Plan is made for no device in
/// particular, so it cannot know. `onDevice` is by kernel.
PlanPtr withEmulationsOn(const Capabilities& device, const PlanPtr& plan, const std::vector<bool>& onDevice);

}  // namespace fusescope::vulkan
