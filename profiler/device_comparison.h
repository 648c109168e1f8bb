#pragma once

#include "profiler/runs/json_field.h"
#include "profiler/runs/run_comparison.h"
#include "profiler/worker.h"

namespace fusescope {

/// Runs all of the job's model on the CPU and all of it on its Vulkan device, in alternation, whatever its back end
/// and pins. The CPU's run is the one "before". The two fuse differently, so a group may hold several clusters.
RunComparison compareDevices(Worker& worker, const Job& job, const Model& model, const Effort& effort = {},
                             const Monitor& monitor = {});

/// Vulkan's time as a multiple of the CPU's: "0.25×", "12×". Empty if either has none.
std::string formatRatio(const TimeChange& change);

Json jsonOfDevices(const RunComparison& comparison);

}  // namespace fusescope
