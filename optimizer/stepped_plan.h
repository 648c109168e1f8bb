#pragma once

#include <map>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "model/steps/region.h"
#include "optimizer/plan.h"
#include "optimizer/recipe.h"

// The Plan of a model that is cut into steps (model/steps/steps.h). Each region of kernels has a Plan of its own, for
// each set of shapes that it meets.

namespace fusescope {

struct RegionPlan {
  std::string signature;  ///< of the inputs that it is for
  SpecializedRegion region;
  PlanPtr plan;  ///< null if the region's outputs are all constants
};
using RegionPlanPtr = std::shared_ptr<const RegionPlan>;

/// Where a step's nodes and values are in Plan::model, which shows the bodies of control nodes in line.
struct StepPlaces {
  std::vector<NodeId> nodes;
  std::vector<ValueId> dataInputs;  ///< of a region
  std::vector<ValueId> outputs;
};

struct SteppedPlan {
  SteppedModel model;
  Recipe recipe;
  Target target;
  std::vector<StepPlaces> places;        ///< by step
  std::map<int, RegionPlanPtr> planned;  ///< by step: the regions that are sure to run, with shapes known ahead

  /// Reads only the inputs that decide shapes.
  [[nodiscard]] RegionPlanPtr planRegion(const Step& region, std::span<const Tensor> inputs,
                                         const std::stop_token& stop = {}) const;
};

/// What is known of a step in one run of the model.
struct StepRecord {
  std::int64_t runs = 0;
  RegionPlanPtr region;            ///< that of its first run, whose clusters stand for those of the others
  std::vector<std::int64_t> macs;  ///< of each of those clusters, over all runs
  std::vector<Tensor> results;     ///< of a step that is no region: their types and extents, with no elements
  std::int64_t resultBytes = 0;    ///< the most in any run
  std::int64_t heldBytes = 0;      ///< between steps, when it has run; the most in any run
  std::int64_t regionBytes = 0;    ///< the most that any of its Plans takes

  [[nodiscard]] std::size_t clusterCount() const;
};

/// The Plan of a static model, or of a specialized region.
Plan planKernels(Model specialized, const Recipe& recipe, const Target& target, const std::stop_token& stop = {});

/// A provisional Plan.
Plan planSteps(SteppedModel model, const Recipe& recipe, const Target& target, const std::stop_token& stop = {});

/// Sets a stepped Plan's clusters and bytes from a record for each step. They are in the order of the steps' ids.
/// A step with no runs has none, and a region with no Plan has one that is pending.
void describeSteps(Plan& plan, std::span<const StepRecord> records);

/// The model with each body's nodes before their control node. Fills in `places`.
Model withBodiesInLine(const SteppedModel& model, std::vector<StepPlaces>& places);

/// Every kernel and buffer that is planned, for debugging.
std::string schedulesOf(const Plan& plan);

}  // namespace fusescope
