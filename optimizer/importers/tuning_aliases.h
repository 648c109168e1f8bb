#pragma once

#include <vector>

#include "optimizer/aliases.h"

namespace fusescope {

/// The rows of aliases() that concern tuning. docs/tuning-options.md has their syntax.
std::vector<Alias> tuningAliases();

}  // namespace fusescope
