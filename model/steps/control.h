#pragma once

#include <functional>
#include <span>
#include <vector>

#include "model/steps/steps.h"

namespace fusescope {

using BodyRunner = std::function<std::vector<Tensor>(const Routine& body, std::span<const Tensor> inputs)>;

/// What an If, a Loop, a Scan or a SequenceMap does around its bodies. Gives a tensor for each of the node's outputs.
std::vector<Tensor> runControl(const Step& step, int opset, std::span<const Tensor> inputs, const BodyRunner& runBody);

}  // namespace fusescope
