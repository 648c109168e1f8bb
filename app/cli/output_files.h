#pragma once

#include "app/cli/command.h"

namespace fusescope::cli {

/// Throws if a file that the command is to write has no folder, or is one that it works from: its model, a sample, its
/// recipe or its workspace. Only `optimize -o` may replace the model, and `--save-recipe` the recipe.
void requireSafeOutputs(const Arguments& arguments);

}  // namespace fusescope::cli
