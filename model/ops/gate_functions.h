#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/ops/builder.h"

namespace fusescope::ops {

using GateFunction = std::function<Expr(const Expr&)>;

/// The activations of a recurrent operator, those of its first direction first. `defaults` are those of one direction.
std::vector<GateFunction> gateFunctionsOf(const Call& call, const std::vector<std::string>& defaults,
                                          std::size_t directions);
bool hasDefaultGateFunctions(const Call& call, const std::vector<std::string>& defaults);

}  // namespace fusescope::ops
