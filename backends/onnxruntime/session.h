#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "model/graph.h"
#include "optimizer/recipe.h"

namespace fusescope {

/// A model in ONNX Runtime. The library is loaded when it is first needed, from $FUSESCOPE_ONNXRUNTIME or else from
/// the usual places. Whatever it refuses is thrown as bad input, in its own words.
class OnnxRuntimeSession {
 public:
  struct Options {
    bool optimize = true;  ///< with all of its graph optimizations, or with none
    int threads = 0;       ///< 0 leaves the choice to it
    bool spins = true;     ///< its threads wait busily for more work, which would slow any others that we run
    bool rests = false;    ///< they stop that when a run ends, and leave the cores to whatever runs next
    Running running;       ///< for the providers and the custom operators
    std::filesystem::path profilePrefix;   ///< if not empty, every run is profiled; see endProfiling()
    std::filesystem::path optimizedModel;  ///< if not empty, the graph that it really runs is written here
  };

  static bool isAvailable();

  OnnxRuntimeSession(const std::filesystem::path& file, const Options& options);
  /// Where it fails for an operator that it lacks, the error names a node with that operator.
  OnnxRuntimeSession(const Model& model, const Options& options);
  ~OnnxRuntimeSession();
  OnnxRuntimeSession(const OnnxRuntimeSession&) = delete;
  OnnxRuntimeSession& operator=(const OnnxRuntimeSession&) = delete;

  /// Takes the inputs of later runs, in the graph's order.
  void bind(std::span<const Tensor> inputs);
  void run();
  /// Copies of the last run's outputs.
  [[nodiscard]] std::vector<Tensor> outputs() const;
  /// Writes the profile of the runs so far, and gives its file.
  std::filesystem::path endProfiling();

 private:
  class State;

  std::unique_ptr<State> m_state;
};

}  // namespace fusescope
