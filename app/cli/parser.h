#pragma once

#include <optional>
#include <span>

#include "app/cli/command.h"

namespace fusescope::cli {

/// Absent if the words ask for help or the version, which is then printed. Throws for wrong usage.
std::optional<Arguments> parseArguments(std::span<char*> words);

}  // namespace fusescope::cli
