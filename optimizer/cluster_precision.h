#pragma once

#include <span>

#include "optimizer/draft.h"
#include "optimizer/plan.h"

namespace fusescope {

/// Sets a cluster's `precision` and `emulation` by what its kernels really compute in.
void describePrecision(const Draft& draft, std::span<const Kernel> kernels, Cluster& cluster);

}  // namespace fusescope
