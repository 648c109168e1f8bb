#pragma once

#include <vector>

#include "optimizer/options.h"

namespace fusescope {

/// The rows of options() that set Recipe::precisions.
std::vector<Option> precisionOptions();

}  // namespace fusescope
