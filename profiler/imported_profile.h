#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "optimizer/plan.h"
#include "profiler/profile.h"

namespace fusescope {

/// A profile that ONNX Runtime wrote elsewhere, laid over a model.
struct ImportedProfile {
  /// Its Plan has a cluster for each node that ONNX Runtime ran. Its latency is of instrumented runs, and has no runs
  /// if the file does not tell.
  Profile profile;
  std::vector<std::string> providers;  ///< "CUDA", "CPU"
  // The clusters' time by how they were placed.
  double namedMilliseconds = 0;
  double guessedMilliseconds = 0;  ///< by operator, shape and order
  double unplacedMilliseconds = 0;
  std::vector<std::string> warnings;

  /// "97% of the time is placed by name and 3% by structure"
  [[nodiscard]] std::string describePlacement() const;
};

/// Throws, naming the file, if it is no such profile, or if none of it fits the model.
ImportedProfile importProfile(const std::filesystem::path& file, const Model& model);

}  // namespace fusescope
