#pragma once

#include "profiler/runs/run_comparison.h"
#include "renderers/report/content.h"

// The sections, and the cells that several of them use.

namespace fusescope::report {

Section summaryOf(const Report& report);
Section gainsOf(const Report& report);
Section precisionOf(const Report& report);
Section searchOf(const Report& report);
Section rankingOf(const Report& report);
Section clustersOf(const Report& report);
Section memoryUseOf(const Report& report);
Section rooflineOf(const Report& report);
Section adviceOf(const Report& report);
Section deviceOf(const Report& report);
Section deviceComparisonOf(const Report& report);
Section decisionsOf(const Report& report);
Section baselineOf(const Report& report);
Section runsOf(const Report& report);
Section recipeOf(const Report& report);
Section methodOf(const Report& report);

/// A dash where there is nothing to show.
Cell figureCell(std::optional<double> value, std::string (*format)(double));
/// "11.2 ms", and its spread as the detail
Cell timingCell(const Timing& timing);
Cell verdictCell(const TimeChange& change);
/// The first few, and how many more there are.
std::string namesOf(std::span<const NodePath> nodes, const NodeOutline& outline, std::size_t most);

}  // namespace fusescope::report
