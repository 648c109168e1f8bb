#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "profiler/explain/roofline.h"

namespace fusescope {

/// Something that costs time and need not.
struct Finding {
  std::string_view kind;  ///< "lanes", "reorder", "cast", "fusion", "weights" or "subnormals"
  std::string title;
  std::string advice;  ///< whole sentences
  double saving = 0;   ///< an estimate, in milliseconds
  std::vector<int> clusters;
  std::string remedy;                   ///< the label of a button; empty if only the model's author can help
  std::function<Recipe(Recipe)> apply;  ///< that remedy
};

/// How many elements are subnormal in each weight that has been read, by its place in a model's main graph.
using SubnormalCounts = std::map<ValueId, std::int64_t>;

/// The largest saving first. Those under 0.2% of the clusters' time are left out, but for subnormal weights, which may
/// cost far more on another processor. `model` is what the Job's file holds; those of its weights that `subnormals`
/// lacks are read, and added.
std::vector<Finding> adviceOn(const Job& job, const Model& model, const Profile& profile, const Roofline& roofline,
                              SubnormalCounts& subnormals, const std::stop_token& stop = {});

}  // namespace fusescope
