#pragma once

#include "profiler/memory/costs.h"
#include "profiler/memory/figures.h"
#include "profiler/memory/tradeoff.h"
#include "profiler/runs/json_field.h"

namespace fusescope {

/// The breakdown, the budget, the savings and the largest blocks at the peak. Null for a Plan with no map.
Json jsonOfMemory(const Plan& plan, const MemoryTaken& taken);
Json jsonOf(const MemoryMap::Block& block);
Json jsonOf(const SwitchCosts& costs);
Json jsonOf(const Tradeoff& tradeoff);

}  // namespace fusescope
