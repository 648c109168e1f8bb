#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "profiler/worker.h"

namespace fusescope {

struct ExportRequest {
  std::filesystem::path source;
  Model model;  ///< what `source` holds
  Recipe recipe;
  std::filesystem::path destination;
  bool verify = true;
  /// What to verify on, each a tensor for every input. If empty, seeded inputs of the Recipe's shapes or usual ones.
  std::vector<std::vector<Tensor>> samples;
};

struct Verification {
  static constexpr double tolerance = 1e-3;

  std::string judge;  ///< who ran both models: "ONNX Runtime", or "our unfused run (ONNX Runtime is not installed)"
  double error = 0;   ///< the worst output's max |a - b| / max |b|
};

struct ExportResult {
  std::size_t nodesBefore = 0;
  std::size_t nodesAfter = 0;
  int opset = 0;
  std::vector<Decision> decisions;
  std::optional<Verification> verification;
};

/// Writes the optimized model as standard ONNX. If it computes something else than the original, this throws
/// Error::Kind::CheckFailed and leaves an older file at the destination untouched.
ExportResult exportModel(Worker& worker, const ExportRequest& request, const Monitor& monitor = {});

}  // namespace fusescope
