#pragma once

#include <span>
#include <vector>

#include "profiler/job.h"
#include "profiler/worker/runner.h"

// In which order, and how often, Runners run.

namespace fusescope {

using ProgressReport = std::function<void(const Progress&)>;

/// One instrumented run, with no warm-up.
Profile runOnce(Runner& runner);

/// Warms up, then alternates blocks of plain and of instrumented runs of each, so that drift hits all alike.
std::vector<Profile> measure(std::span<Runner> runners, const Effort& effort, const ProgressReport& report);

/// As measure(), but with plain runs alone.
std::vector<Profile> race(std::span<Runner> runners, const Effort& effort, const ProgressReport& report);

}  // namespace fusescope
