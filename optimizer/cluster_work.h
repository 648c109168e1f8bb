#pragma once

#include <span>

#include "optimizer/draft.h"
#include "optimizer/plan.h"

namespace fusescope {

/// Describes how a cluster's kernels, which are the Schedule's own, go about it: loops, tiles and results, and the
/// multiply-adds and bytes that it takes. Returns the scratch memory of all threads.
std::int64_t describeWork(const Draft& draft, std::span<const Kernel> kernels, Cluster& cluster);

}  // namespace fusescope
