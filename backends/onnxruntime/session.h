#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "model/tensor.h"

namespace fusescope {

/// A model in ONNX Runtime, on the CPU. The library is loaded when it is first needed, from $FUSESCOPE_ONNXRUNTIME or
/// else from the usual places. Whatever it refuses is thrown as bad input, in its own words.
class OnnxRuntimeSession {
 public:
  struct Options {
    bool optimize = true;  ///< with all of its graph optimizations, or with none
    int threads = 0;       ///< 0 leaves the choice to it
  };

  static bool isAvailable();

  OnnxRuntimeSession(const std::filesystem::path& file, const Options& options);
  ~OnnxRuntimeSession();
  OnnxRuntimeSession(const OnnxRuntimeSession&) = delete;
  OnnxRuntimeSession& operator=(const OnnxRuntimeSession&) = delete;

  /// Takes the inputs of later runs, in the graph's order.
  void bind(std::span<const Tensor> inputs);
  void run();
  /// Copies of the last run's outputs.
  [[nodiscard]] std::vector<Tensor> outputs() const;

 private:
  struct State;

  std::unique_ptr<State> m_state;
};

}  // namespace fusescope
