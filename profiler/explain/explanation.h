#pragma once

#include "profiler/explain/advice.h"
#include "profiler/runs/json_field.h"

namespace fusescope {

/// Why a Profile's clusters took their time, and what would save some of it.
struct Explanation {
  PlanPtr plan;  ///< the Profile's
  double clusterMilliseconds = 0;
  Roofline roofline;
  std::vector<Finding> advice;
  SubnormalCounts subnormals;
};

/// What earlier Explanations of the same model found out, and another need not find out again.
struct Groundwork {
  Roof roof;
  SubnormalCounts subnormals;
};

/// Why the Job has no Explanation; empty if it can have one.
std::string_view whyNoExplanation(const Job& job);

/// Measures what `known` lacks of the device's roof. `model` is what the Job's file holds.
Explanation explain(Worker& worker, const Job& job, const Model& model, const Profile& profile, Groundwork known = {},
                    const Monitor& monitor = {});

/// The flags that do to this Recipe what the finding's remedy does; empty if it has none.
std::string remedyFlagsOf(const Finding& finding, const Recipe& recipe);

/// "Conv + Relu 'stem' and 2 more"
std::string describeWhere(const Finding& finding, const Plan& plan);

/// The keys `roofline` and `advice`.
Json jsonOf(const Explanation& explanation, const Recipe& recipe);

}  // namespace fusescope
