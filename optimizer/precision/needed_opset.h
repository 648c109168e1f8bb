#pragma once

#include <string>
#include <vector>

#include "optimizer/precision/rules.h"

namespace fusescope::retyping {

/// The model at the oldest opset that has the types that the rules ask for, as far as it can move, and no further than
/// `newest` unless that is 0. A move, or a failure to, is added to `warnings`.
Model atNeededOpset(const Model& model, const Rules& rules, int newest, std::vector<std::string>& warnings);

}  // namespace fusescope::retyping
