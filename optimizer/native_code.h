#pragma once

#include "optimizer/recipe.h"

// What keeps a file that holds a Recipe from making ONNX Runtime load code; see readRecipe().

namespace fusescope {

/// For writing: without custom operators, and without the providers' settings.
Recipe withoutNativeCode(Recipe recipe);
/// For reading: throws if it has either.
void requireNoNativeCode(const Recipe& recipe);

}  // namespace fusescope
