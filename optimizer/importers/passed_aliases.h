#pragma once

#include <vector>

#include "optimizer/aliases.h"

namespace fusescope {

/// Lists that pass on any other options, and the options of another compiler or chip, which get a note.
std::vector<Alias> passedAliases();

}  // namespace fusescope
