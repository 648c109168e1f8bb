#pragma once

#include <optional>
#include <string>

#include "optimizer/recipe.h"

namespace fusescope {

/// For a Recipe from a file, which may be anyone's and must not choose where we write. A folder for dumps that is not
/// below the working folder becomes the usual one, and the result then says so.
std::optional<std::string> confineDebugFolder(Recipe& recipe);

}  // namespace fusescope
