#pragma once

#include "app/cli/command.h"
#include "profiler/runs/run_comparison.h"

namespace fusescope::cli {

/// The latencies, and the `limit` groups of clusters that changed most.
void printComparison(const std::string& title, const RunComparison& comparison, std::size_t limit);
/// Likewise for a run on the CPU and one on Vulkan.
void printDevices(const RunComparison& comparison, std::size_t limit);

}  // namespace fusescope::cli
