#pragma once

#include <span>
#include <vector>

#include "optimizer/schedule.h"

namespace fusescope::vulkan {

/// One submission to the device, and the kernels that then run on the CPU. A Plan that is all on the device has one.
struct Leg {
  std::vector<int> uploads;  ///< buffers of the Schedule
  std::size_t first = 0;     ///< the device's kernels
  std::size_t end = 0;
  std::span<const Move> moves;  ///< those that begin before one of them, or before the kernel at `end`
  std::vector<int> downloads;
  std::size_t cpuEnd = 0;  ///< the CPU's follow from `end`
};

/// A buffer crosses when the other side needs it and has no current copy. Outputs end on the host.
std::vector<Leg> planLegs(const Schedule& schedule, const std::vector<bool>& onDevice);

}  // namespace fusescope::vulkan
