#pragma once

#include "optimizer/rewrite/rule.h"

namespace fusescope::rewriting {

/// Layers that read the same input in the same way become one, with their weights side by side, and a Split.
/// `layer` is a Conv, a Gemm, or a MatMul with or without an Add after it.
Outcome mergeSiblings(const Scope& scope, const Node& layer);

}  // namespace fusescope::rewriting
