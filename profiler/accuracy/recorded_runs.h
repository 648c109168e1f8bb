#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/graph.h"
#include "profiler/accuracy/polygraphy.h"

namespace fusescope {

/// The tensors that another runtime gave for each sample: the outputs, and perhaps inner ones.
class RecordedRuns {
 public:
  /// `source` is a Polygraphy JSON file, which needs `:RUNNER` after its name if it has several; an .npz file; a .pb or
  /// .npy file with the only output; a folder of `output_N` files; or a folder of such folders or of .npz files.
  /// Throws, naming the file, if it lacks an output of `edited`.
  RecordedRuns(std::filesystem::path source, const Model& edited);

  [[nodiscard]] std::string name() const { return m_source.string(); }
  [[nodiscard]] bool has(const std::string& tensor) const { return m_first.contains(tensor); }
  /// Throws if there is no such sample, or if it lacks one.
  [[nodiscard]] std::vector<Tensor> tensorsOf(std::size_t sample, std::span<const std::string> names) const;

 private:
  using TensorsByName = std::map<std::string, Tensor>;

  [[nodiscard]] TensorsByName read(std::size_t sample) const;

  std::filesystem::path m_source;
  GraphPtr m_graph;
  Iterations m_iterations;                     ///< of a JSON file
  std::vector<std::filesystem::path> m_files;  ///< or else what each sample is read from
  TensorsByName m_first;
};

}  // namespace fusescope
