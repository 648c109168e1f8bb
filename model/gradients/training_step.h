#pragma once

#include <cstdint>

#include "model/graph.h"

namespace fusescope::gradients {

enum class Loss : std::uint8_t {
  MeanSquaredError,  ///< against floats of the output's shape
  CrossEntropy,      ///< of scores with their classes on axis 1, against int64 labels without that axis
};

/// The model with its way back, as standard nodes under `/gradients/`. Each has the layer that it derives from as its
/// origin. After the model's inputs comes a target for each float output that depends on weights. After its outputs
/// come `loss`, and `NAME_gradient` for each float weight that this depends on.
///
/// The model's opset is 13 or newer. Throws, naming the node, if an operator on the way has no gradient.
Model trainingStepOf(const Model& model, Loss loss);

}  // namespace fusescope::gradients
