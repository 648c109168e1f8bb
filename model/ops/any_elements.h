#pragma once

#include <span>
#include <vector>

#include "model/graph.h"

namespace fusescope::ops {

/// Strings, complex numbers and the narrow types.
bool needsStandIns(ElementType type);

/// Computes a node that only moves or compares elements, on tensors of any type. Elements that need it are replaced
/// by their places in a sorted list, so that the operator's one definition serves them too.
/// Of `node`, the inputs and outputs are only counted. A tensor of unknown type is an input that is left out.
std::vector<Tensor> computeOnAnyElements(const Node& node, int opset, std::span<const Tensor> inputs);

}  // namespace fusescope::ops
