#pragma once

#include "optimizer/draft.h"
#include "optimizer/memory/map.h"
#include "optimizer/plan.h"

namespace fusescope::memory {

/// Of a finished Draft.
MemoryMap mapOf(const Draft& draft, std::span<const Cluster> clusters);

/// What each strategy did in it.
std::vector<MemoryMap::Saving> savingsOf(const Draft& draft, const MemoryMap& map);

/// "a budget of 1 MiB cannot be met: the least that fits is ..."
std::string describeShortfall(std::int64_t budget, std::int64_t least);
/// Throws, with the least that would do, if the Plan is over its budget.
void requireWithinBudget(const Plan& plan);

}  // namespace fusescope::memory
