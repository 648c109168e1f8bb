#pragma once

#include "profiler/memory/costs.h"
#include "profiler/memory/figures.h"
#include "profiler/memory/tradeoff.h"

namespace fusescope::cli {

/// The breakdown, what the strategies did, and the `limit` largest blocks at the peak. The Plan must have a map.
void printMemory(const Plan& plan, const MemoryTaken& taken, std::size_t limit);
/// A few lines of that; nothing for a Plan with no map.
void printMemoryInBrief(const Profile& profile);
void printSwitchCosts(const SwitchCosts& costs);
void printTradeoff(const Tradeoff& tradeoff);

}  // namespace fusescope::cli
