#pragma once

#include "optimizer/importers/operators/assembly.h"

namespace fusescope::importing {

/// Adds the operator that the Assembly has begun, as ONNX's nodes. What it leaves aside goes into `warnings`.
void translateOperator(Assembly& assembly, std::vector<std::string>& warnings);

}  // namespace fusescope::importing
