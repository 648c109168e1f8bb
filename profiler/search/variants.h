#pragma once

#include <string>
#include <vector>

#include "optimizer/recipe.h"

// What int8 can vary without giving up a node, in the order in which it is tried.

namespace fusescope::search {

/// Values of the option `weight-range`. Both are worth trying only where the full range saturates, or is slower.
std::vector<std::string> weightRangesToTry(const Recipe& recipe);

/// The Recipe's own first. Each holds only the ranges that the user gave.
std::vector<Calibration> calibrationsToTry(const Calibration& own);

/// "entropy", "percentile 99.9"
std::string describeMethod(const Calibration& calibration);

}  // namespace fusescope::search
