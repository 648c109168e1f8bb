#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/graph.h"

namespace fusescope::test {

/// A model from a graph in ONNX's text syntax: "g (float[2] x) => (float[2] y) { y = Relu(x) }".
/// The domain "custom" is imported too.
Model modelOf(std::string_view graph, int opset = 18);

/// The model with each input but the first `keptInputs` turned into a seeded weight.
Model withSeededWeights(const Model& model, std::size_t keptInputs = 1, std::uint64_t seed = 1);

/// Whether a random graph may have branches, loops, host operators and shapes that depend on the data.
enum class Flow : std::uint8_t { Static, Dynamic };

/// A small, valid float32 graph in ONNX's text syntax, for opset 18: odd sizes, broadcasts, shared values, several
/// outputs, convolutions, pools, products, reductions, normalizations, views and concatenations. Its values stay
/// finite and well conditioned for inputs in [-1, 1]. Print it when a test fails.
std::string randomGraph(std::uint64_t seed, int nodes = 12, Flow flow = Flow::Static);
inline Model randomModel(std::uint64_t seed, int nodes = 12) { return modelOf(randomGraph(seed, nodes)); }

}  // namespace fusescope::test
