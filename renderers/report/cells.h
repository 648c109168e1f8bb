#pragma once

#include <map>

#include "profiler/runs/run_comparison.h"
#include "renderers/report/content.h"

// What the tables of several sections have in common.

namespace fusescope::report {

/// A dash where there is nothing to show.
Cell figureCell(std::optional<double> value, std::string (*format)(double));
/// A percentage, with a bar of that length.
Cell shareCell(double share);
/// "11.2 ms", and its spread as the detail
Cell timingCell(const Timing& timing);
Cell verdictCell(const TimeChange& change);

/// The first cluster that does each node's work, for Table::Row::clusters.
std::map<NodePath, int> clustersByNode(const Run& run);

}  // namespace fusescope::report
