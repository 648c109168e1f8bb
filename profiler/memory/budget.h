#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "optimizer/memory/map.h"
#include "optimizer/plan.h"

namespace fusescope {

/// What a budget counts: "activations, tiles and scratch", or all that and more.
std::string_view whatIsCounted(bool countsTotal);

/// "6.89 MiB of 8.00 MiB", "6.89 MiB, over the budget of 4.00 MiB", or with no budget "6.89 MiB".
std::string describeFit(const MemoryMap& map);

/// Up to the next amount that is easy to read: one with this many digits in its unit, in whole KiB.
std::int64_t roundedBudget(double bytes, int digits);

/// Why a Plan has no MemoryMap, as a clause; empty if it has one.
std::string_view whyNoMemoryMap(const Plan& plan);
/// Throws if it has none.
const MemoryMap& memoryMapOf(const Plan& plan);

}  // namespace fusescope
