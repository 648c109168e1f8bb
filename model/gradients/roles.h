#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/graph.h"

// What a node is for in a training step. It is kept at the start of the node's role, which rewrites only add to.

namespace fusescope::gradients {

enum class Purpose : std::uint8_t {
  Model,  ///< every node of a model that is no training step
  Loss,
  DataGradient,    ///< leads back to a layer's input
  FilterGradient,  ///< leads back to weights
};

/// "DataGradient:Conv:3", for the fourth node that is added for a layer of that type.
std::string roleFor(Purpose purpose, std::string_view layer, int place);

Purpose purposeOf(const Node& node);

/// The type of the layer whose gradient the node helps to compute, or else its own.
std::string_view layerOf(const Node& node);

/// How many of the graph's inputs are the model's own. A training step's targets follow them.
std::size_t ownInputCount(const Graph& graph);

}  // namespace fusescope::gradients
