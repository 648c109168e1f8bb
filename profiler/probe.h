#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "profiler/job.h"

namespace fusescope {

/// A run that gives tensors from inside a model.
struct Probe {
  Job job;
  std::vector<std::string> names;  ///< of the job's outputs
};

/// Cuts the model at these tensors, so that no rewrite or cluster can remove them and nothing after them runs. Each is
/// a tensor's name, a node's, or `node:N`. They get the values that they have in a whole run on `sample` or, if that is
/// empty, on generated inputs.
Probe makeProbe(std::filesystem::path file, const Model& model, Recipe recipe, std::span<const std::string> tensors,
                std::vector<Tensor> sample = {}, const std::stop_token& stop = {});

}  // namespace fusescope
