#pragma once

#include <string_view>
#include <vector>

#include "optimizer/options.h"

namespace fusescope {

/// The value of Edits::loss that is not the default.
constexpr std::string_view crossEntropyName = "cross-entropy";

/// The options of a training step.
std::vector<Option> trainingOptions();

}  // namespace fusescope
