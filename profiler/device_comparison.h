#pragma once

#include "profiler/runs/json_field.h"
#include "profiler/runs/run_comparison.h"
#include "profiler/worker.h"

namespace fusescope {

/// Runs all of the job's model on the CPU and all of it on its Vulkan device, in alternation, whatever its back end
/// and pins; the job needs no Plan. The CPU's run is the one "before". The two fuse differently, so a group may hold
/// several clusters.
RunComparison compareDevices(Worker& worker, const Job& job, const Model& model, const Effort& effort = {},
                             const Monitor& monitor = {});

/// For each of the Plan's clusters, the group that has one just like it, on either device; null if none has.
std::vector<const RunComparison::Group*> groupsOf(const Plan& plan, const RunComparison& comparison);

/// Vulkan's time as a multiple of the CPU's: "0.25×", "12×". Empty if either has none.
std::string formatRatio(const TimeChange& change);

Json jsonOfDevices(const RunComparison& comparison);

}  // namespace fusescope
