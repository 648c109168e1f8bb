#pragma once

#include <vector>

#include "optimizer/options.h"

namespace fusescope {

/// The rows of options() that set Recipe::precisions, and the types at the model's edge.
std::vector<Option> precisionOptions();

}  // namespace fusescope
