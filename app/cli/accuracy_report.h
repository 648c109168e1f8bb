#pragma once

#include <cstddef>

#include "profiler/accuracy/report.h"

namespace fusescope::cli {

/// Each output's figures and checks, and the channels of those whose ranges differ widely.
void printOutputs(const Verdict& verdict);
/// Those that add most error, or have most where none is known to add any; with `all`, every one along the graph.
void printTensors(const AccuracyReport& report, bool all);
/// The first, or else where one is nearest.
void printOverflow(const AccuracyReport& report);

}  // namespace fusescope::cli
