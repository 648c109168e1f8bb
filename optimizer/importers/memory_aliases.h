#pragma once

#include <vector>

#include "optimizer/aliases.h"

namespace fusescope {

std::vector<Alias> memoryAliases();

}  // namespace fusescope
