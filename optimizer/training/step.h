#pragma once

#include <string_view>

#include "model/graph.h"

namespace fusescope {

/// The model as a training step, for a loss as Edits names it. A model of an opset before 13 moves to that one first.
Model asTrainingStep(const Model& model, std::string_view loss);

}  // namespace fusescope
