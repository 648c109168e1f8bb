#pragma once

#include <vector>

#include "optimizer/options.h"

namespace fusescope {

/// The rows of options() that set Recipe::budget.
std::vector<Option> budgetOptions();

}  // namespace fusescope
