#pragma once

#include "model/graph.h"
#include "optimizer/recipe.h"

namespace fusescope::memory {

/// The savings that any runtime gets, as far as the Recipe asks for them and they lower the peak of a plain run: wide
/// sums added up one input at a time, and the main graph's nodes in a better order.
Model withPortableSavings(Model model, const Recipe& recipe);

}  // namespace fusescope::memory
