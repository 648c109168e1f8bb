#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/analysis/diff.h"
#include "profiler/accuracy/deviation.h"
#include "profiler/worker.h"

namespace fusescope {

struct CompareRequest {
  struct Side {
    std::filesystem::path file;
    Model model;  ///< what `file` holds
  };

  Side a;
  Side b;
  Recipe recipe;  ///< for running both; its edits are left out
  /// A tensor for each of A's inputs. If empty, seeded inputs of the Recipe's shapes or usual ones.
  std::vector<Tensor> sample;
  bool run = true;  ///< false compares only structure and weights
  Effort effort;    ///< for each model
};

struct Comparison {
  /// Outputs of the same name or, where the names differ, in the same place.
  struct Output {
    std::string name;     ///< in A
    Deviation deviation;  ///< of B's from A's
  };

  struct Speed {
    Timing a;
    Timing b;
    std::string device;  ///< as Profile::device()

    /// "B is 1.31× as fast as A", or "The difference is inside the noise"
    [[nodiscard]] std::string verdict() const;
  };

  ModelDiff diff;
  std::vector<Output> outputs;
  std::optional<Speed> speed;
  std::string whyNotRun;  ///< if the models were to be run and could not be: `outputs` and `speed` are then empty
};

/// Compares structure and weights, then outputs on the same inputs, then speed in alternation.
Comparison compareModels(Worker& worker, const CompareRequest& request, const Monitor& monitor = {});

}  // namespace fusescope
