#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "optimizer/plan.h"
#include "optimizer/recipe.h"

namespace fusescope {

/// A model, ready for a Worker to run. The worker reads the file and makes the same Plan from it.
struct Job {
  std::filesystem::path file;
  Recipe recipe;               ///< that the Plan was made with: its input shapes are resolved
  PlanPtr plan;                ///< for targetOf(recipe)
  std::vector<Tensor> inputs;  ///< in the graph's order; if empty, the worker uses seededInputs()
};

/// Resolves the run's shapes and makes the Plan. `model` is what `file` holds, and `sample` may be empty.
Job makeJob(std::filesystem::path file, const Model& model, Recipe recipe, std::vector<Tensor> sample = {},
            const std::stop_token& stop = {});

/// How long to measure.
struct Effort {
  int runs = 0;          ///< that the latency is taken from; 0 for as many as fit into `seconds`, but at least 3
  double seconds = 0.5;  ///< for warm-up, plain runs and instrumented runs together
};

struct Progress {
  std::string stage;  ///< "Compiling", "Measuring"
  std::size_t done = 0;
  std::size_t total = 0;  ///< 0 if it is not known
};

/// How a caller follows and cancels long work. `onProgress` is called on the caller's thread.
struct Monitor {
  std::stop_token stop;
  std::function<void(const Progress&)> onProgress;

  void report(const Progress& progress) const {
    if (onProgress) onProgress(progress);
  }
};

}  // namespace fusescope
