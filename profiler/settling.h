#pragma once

#include <span>

#include "model/graph.h"
#include "optimizer/recipe.h"

namespace fusescope {

/// The Recipe with edits for what its shapes ask of the model: an axis that they leave open is freed, and a dimension
/// that they fix is fixed. `source` is the model as it is in the file, and `sample` may be empty.
Recipe settleShapes(const Model& source, Recipe recipe, std::span<const Tensor> sample = {});

}  // namespace fusescope
