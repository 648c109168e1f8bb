#pragma once

#include "app/cli/command.h"

namespace fusescope::cli {

/// Runs the command on its model or, if `--model-path` is a folder, on each model in that. Each of those writes files
/// of its own, and their results are listed under `models`.
Json runOnModels(const Arguments& arguments);

}  // namespace fusescope::cli
