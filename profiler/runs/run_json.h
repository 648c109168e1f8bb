#pragma once

#include <span>

#include "optimizer/decision.h"
#include "profiler/ranking.h"
#include "profiler/runs/gains.h"
#include "profiler/runs/json_field.h"
#include "profiler/runs/outline.h"
#include "profiler/runs/run.h"
#include "profiler/runs/run_comparison.h"

// A run has the same keys in `--json`, in a JSON report and in a workspace, so that each can serve as a baseline.
// With an outline, nodes are given by name as well as by path.

namespace fusescope {

Json jsonOf(const Timing& timing);
Json jsonOf(const TimeChange& change);
Json jsonOf(std::span<const NodePath> nodes);
Json jsonOfNames(std::span<const NodePath> nodes, const NodeOutline& outline);
Json jsonOf(std::span<const MeasuredCluster> clusters, const NodeOutline* outline);
Json jsonOf(std::span<const Decision> decisions, const NodeOutline& outline);
Json jsonOf(const Run& run, const NodeOutline* outline);
Json jsonOf(const RunComparison& comparison);
Json jsonOf(const std::optional<Gains::Pair>& pair);
Json jsonOf(const Race& race);
Json jsonOf(std::span<const PatternGain> ranking);
/// As a recipe's file, so without what loads native code.
Json jsonOf(const Recipe& recipe);

Run runFrom(const JsonField& field);
std::vector<NodePath> nodePathsFrom(const JsonField& field);
/// Refuses what would load native code.
Recipe recipeFrom(const JsonField& field);

}  // namespace fusescope
