#pragma once

#include <string_view>

#include "model/graph.h"

// A training step's convolutions may round their operands to bfloat16, which has float32's range and so needs no
// scaling of the loss. Their sums and results stay float32.

namespace fusescope {

struct Draft;
namespace kernel {
struct HeavyOp;
}

/// Its name among a layer's implementations.
constexpr std::string_view narrowImplementation = "bfloat16";
/// By how much tuning lets it change an output, as a share of that output's largest element.
constexpr double narrowTolerance = 0.05;

/// Whether the Recipe allows it, the processor multiplies bfloat16, and the operator is a dense convolution.
bool mayBeNarrowed(const Draft& draft, const kernel::HeavyOp& call);

/// Notes the choice, for the node's contraction and for its cluster's description.
void narrow(Draft& draft, NodeId node);
bool isNarrowed(const Draft& draft, NodeId node);

}  // namespace fusescope
