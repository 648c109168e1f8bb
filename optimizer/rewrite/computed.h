#pragma once

#include <string>
#include <vector>

#include "model/graph.h"

namespace fusescope::rewriting {

/// The result of a standard operator of opset 18 on constants. It is computed when it is first read.
Tensor computed(std::string op, const std::vector<Tensor>& inputs, std::vector<Attribute> attributes = {});

}  // namespace fusescope::rewriting
