#pragma once

#include <functional>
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

/// The largest saving first. Those under 0.2% of the clusters' time are left out, but for subnormal weights, which may
/// cost far more on another processor. `model` is what the Job's file holds; its weights are read.
std::vector<Finding> adviceOn(const Job& job, const Model& model, const Profile& profile, const Roofline& roofline,
                              const std::stop_token& stop = {});

}  // namespace fusescope
