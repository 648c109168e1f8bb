#pragma once

#include <string>

#include "model/graph.h"

namespace fusescope {

/// "3", "[1, 1]", "SAME_UPPER", "float32[64]"
std::string toString(const AttributeValue& value);

}  // namespace fusescope
