#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "optimizer/rewrite/rewrite.h"
#include "profiler/precision_check.h"
#include "profiler/runs/gains.h"
#include "profiler/verifier.h"

namespace fusescope {

struct ExportRequest {
  std::filesystem::path source;
  Model model;  ///< what `source` holds
  Recipe recipe;
  std::filesystem::path destination;
  bool verify = true;
  /// What to verify on, each a tensor for every input. If empty, seeded inputs of the Recipe's shapes or usual ones.
  std::vector<std::vector<Tensor>> samples;
  /// For timing the original and a verified export on ONNX Runtime. Absent, they are not timed.
  std::optional<Effort> effort;
  RewriteTrial trial;            ///< with which a test adds a wrong rule
  std::filesystem::path golden;  ///< the reference for precisions: see Examination
  /// Of this very Recipe, if a search has made it already. The file is then not run again.
  std::optional<PrecisionCheck> precisionCheck;
};

/// Why an export was not written.
struct ExportFault {
  std::string symptom;  ///< "output 'y' of the export is off by 0.3 (at most 0.001) on sample 2"
  /// The rewrite without which, and without those after it, the export is right. Absent if it is wrong with none.
  std::optional<Decision> culprit;
  std::string place;           ///< the culprit's: "Conv 'stem/conv1'"
  bool isOfPrecision = false;  ///< the rewrites are right, and the narrow types are at fault

  /// The symptom and the culprit, in a sentence.
  [[nodiscard]] std::string describe() const;
};

struct ExportResult {
  struct Figures {
    std::int64_t nodes = 0;  ///< of the main graph
    std::int64_t bytes = 0;  ///< on the disk, with the files that hold its weights
    int opset = 0;
  };
  Figures before;
  Figures after;
  std::vector<Decision> decisions;
  std::vector<PrecisionDecision> precisions;
  std::optional<Verification> verification;  ///< of the rewrites, without the precisions
  std::optional<PrecisionCheck> precisionCheck;
  std::vector<std::string> warnings;  ///< about the precisions and the memory budget, verified or not
  std::string buildCommand;           ///< for the target "tensorrt": see tensorRtCommand()
  std::optional<Gains> gains;         ///< only the portable one
  /// If there is one, nothing was written, and an older file at the destination is untouched.
  std::optional<ExportFault> fault;
};

/// Writes the optimized model as standard ONNX, unless it computes something else than the original. If the Recipe
/// chooses precisions, ranges that it lacks are calibrated, and the file must also meet its budget.
/// Throws Error::Kind::CheckFailed if the Recipe has a memory budget that no plan meets.
[[nodiscard]] ExportResult exportModel(Worker& worker, const ExportRequest& request, const Monitor& monitor = {});

}  // namespace fusescope
