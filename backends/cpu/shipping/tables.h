#pragma once

#include <span>
#include <string>

#include "backends/cpu/shipping/features.h"
#include "backends/cpu/shipping/run_list.h"
#include "optimizer/plan.h"

namespace fusescope::cpu {

/// The C data that files/runtime.c includes. `lists` has one for each Plan.
std::string tablesOf(const std::string& name, std::span<const PlanPtr> plans, std::span<const RunList> lists,
                     const WeightsFile& weights, std::span<const FeatureBit> features);

}  // namespace fusescope::cpu
