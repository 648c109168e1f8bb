#pragma once

#include <span>
#include <vector>

#include "backends/onnxruntime/session.h"

namespace fusescope::test {

/// The outputs from ONNX Runtime with its optimizer off.
inline std::vector<Tensor> peerResults(const Model& model, std::span<const Tensor> inputs) {
  OnnxRuntimeSession session(model, {.optimize = false, .threads = 1});
  session.bind(inputs);
  session.run();
  return session.outputs();
}

}  // namespace fusescope::test
