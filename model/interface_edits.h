#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <variant>

#include "model/graph.h"

// Edits of what a model takes and gives. Each returns a model that has been inferred again, keeps every node's
// origins, and throws, naming the culprit, if it cannot be done.

namespace fusescope {

/// These nodes of the main graph as a model of their own. The weights and constants that they read come along; what
/// else they read becomes an input; and results that are read elsewhere, or nowhere, become outputs.
Model cutOut(const Model& model, std::span<const NodePath> nodes);

/// The model with these as its outputs, less all that they do not need. Each is the name of a value, or of a node
/// (all its outputs), or `node:N` (its output N).
Model cutAt(const Model& model, std::span<const std::string> outputs);

/// With inputs and outputs renamed, from each key to its value.
Model renameInterface(const Model& model, const std::map<std::string, std::string>& names);

/// A number fixes a dimension, and a name frees it.
using DimensionSetting = std::variant<std::int64_t, std::string>;

/// Each key is the name of an open dimension (`batch`), or an input and an axis (`pixels:0`).
/// Freeing a dimension that the graph's own constants fix is refused, naming the node.
Model setDimensions(const Model& model, const std::map<std::string, DimensionSetting>& settings);

}  // namespace fusescope
