#pragma once

#include <string>

#include "model/gradients/training_step.h"
#include "model/gradients/writer.h"

namespace fusescope::gradients {

/// One output's part of the loss.
struct LossTerm {
  ValueId value = none;     ///< a float32 scalar
  ValueId gradient = none;  ///< of the output
};

/// Adds an input of this name for the output's target, and the nodes that compare the two.
LossTerm addLoss(Writer& w, Loss loss, ValueId output, const std::string& targetName);

}  // namespace fusescope::gradients
