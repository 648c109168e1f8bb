#pragma once

#include <vector>

#include "optimizer/options.h"

namespace fusescope {

/// The options of the groups "Fusion" and "Export".
std::vector<Option> fusionOptions();

}  // namespace fusescope
