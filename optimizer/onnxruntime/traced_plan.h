#pragma once

#include "optimizer/onnxruntime/placement.h"
#include "optimizer/plan.h"
#include "optimizer/recipe.h"

// Plans of what ONNX Runtime does with a model. None of this needs its library.

namespace fusescope::ort {

/// The provisional Plan for a Recipe whose back end is ONNX Runtime. Its model is the export, specialized.
PlanPtr provisionalPlan(const Model& original, const Recipe& recipe, const Target& target, const std::stop_token& stop);

/// Whether the whole model is ONNX Runtime's to run. The memory that it takes is then unknown, and not 0.
inline bool runsWhole(const Plan& plan) { return !plan.schedule && !plan.steps; }

/// One cluster for each step of a Trace, and how surely that is placed.
struct TracedClusters {
  std::vector<Cluster> clusters;
  std::vector<Evidence> evidence;
};

/// `optimized` is the graph that ONNX Runtime made of the model, or null.
TracedClusters clustersOf(const Trace& trace, const Model& model, const Graph* optimized);

}  // namespace fusescope::ort
