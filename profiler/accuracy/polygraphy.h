#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "model/system/files.h"
#include "model/tensor_file.h"

// The JSON files of `polygraphy run --save-inputs` and `--save-outputs`. One that is read is held in memory whole.

namespace fusescope {

/// The tensors of each iteration, in their order.
using Iterations = std::vector<std::vector<NamedTensor>>;

Iterations readPolygraphyInputs(const std::filesystem::path& file);

struct RunnerResults {
  std::string runner;
  Iterations iterations;
};

std::vector<RunnerResults> readPolygraphyOutputs(const std::filesystem::path& file);

/// Writes either kind, a few tensors at a time. The file appears on commit().
class PolygraphyWriter {
 public:
  enum class Kind : std::uint8_t { Inputs, Outputs };

  PolygraphyWriter(const std::filesystem::path& file, Kind kind);

  /// To the current iteration.
  void add(std::span<const std::string> names, std::span<const Tensor> tensors);
  void endIteration();
  void commit();

 private:
  void beginIteration();

  std::filesystem::path m_path;
  AtomicFile m_file;
  bool m_isOfOutputs;
  int m_iterations = 0;  ///< that have ended
  int m_tensors = 0;     ///< in the current one
};

}  // namespace fusescope
