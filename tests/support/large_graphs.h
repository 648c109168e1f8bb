#pragma once

#include <cstdint>

#include "model/graph.h"

// Graphs of any size, in the shapes that are hard to draw.

namespace fusescope::test {

/// Layers of 20 nodes that all read one mask, with PyTorch's names or with none.
Model layeredModel(int nodes, bool isNamed);
Model chainModel(int nodes);
/// One node is read by all the others, and one Sum reads them all.
Model fanOutModel(int nodes);
/// In each run of `span` nodes, every node reads all those before it.
Model denseModel(int nodes, int span);
/// Random links both near and far, several results and outputs, and names whose scopes interleave.
Model tangledModel(std::uint64_t seed, int nodes);

}  // namespace fusescope::test
