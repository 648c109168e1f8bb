#pragma once

#include "optimizer/recipe.h"

// What keeps a file that holds a Recipe from making us load code, or run it on another machine; see readRecipe().

namespace fusescope {

/// For writing: without custom operators, the providers' settings and the remote machine.
Recipe withoutNativeCode(Recipe recipe);
/// For reading: throws if it has any of them.
void requireNoNativeCode(const Recipe& recipe);

}  // namespace fusescope
