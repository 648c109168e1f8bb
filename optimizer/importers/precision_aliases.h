#pragma once

#include <span>
#include <vector>

#include "optimizer/aliases.h"

namespace fusescope {

/// The rows of aliases() that set Recipe::precisions.
std::vector<Alias> precisionAliases();

/// Throws if two of the settings exclude one another.
void requireCompatible(std::span<const Setting> settings);

}  // namespace fusescope
