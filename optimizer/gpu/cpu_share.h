#pragma once

#include <vector>

#include "optimizer/plan.h"

namespace fusescope::gpu {

/// The kernels of a Plan that do not run on the device, as a Plan for the CPU. Its clusters, and the places of its
/// buffers, are those of the whole.
struct CpuShare {
  PlanPtr plan;
  /// For each kernel of the whole, and for its end, how many of this one's come before.
  std::vector<std::size_t> kernelsBefore;
};

/// `onDevice` is by kernel, and may be false for one that was planned for a GPU.
CpuShare cpuShareOf(const Plan& plan, const std::vector<bool>& onDevice);

}  // namespace fusescope::gpu
