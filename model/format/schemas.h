#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/graph.h"

// What ONNX's own library knows of a node. The first call loads every schema.

namespace fusescope::format {

/// The types of the node's results, one for each output, and unknown wherever ONNX cannot tell.
std::vector<TensorType> resultTypesBySchema(const Model& model, const Graph& graph, const Node& node);

/// Why the node does not follow its operator's schema, if it does not. Its bodies are not looked into.
std::optional<std::string> schemaViolation(const Model& model, const Graph& graph, const Node& node);

}  // namespace fusescope::format
