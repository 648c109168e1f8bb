#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/graph.h"

// What ONNX's own library knows of a node. The first call loads every schema.

namespace fusescope::format {

/// The types of the node's results, one for each output, and unknown wherever ONNX cannot tell.
std::vector<TensorType> resultTypesBySchema(const Model& model, const Graph& graph, const Node& node);

/// The body by which ONNX defines the node's operator, for its attributes and its inputs' types. Null if there is none.
GraphPtr standardBodyOf(const Model& model, const Graph& graph, const Node& node);

struct StandardOperator {
  std::string domain;
  std::string name;
  bool hasBody = false;
};
/// Those of every domain that ONNX defines, in no order.
std::vector<StandardOperator> standardOperators();

/// Why the node does not follow its operator's schema, if it does not. Its bodies are not looked into.
std::optional<std::string> schemaViolation(const Model& model, const Graph& graph, const Node& node);

}  // namespace fusescope::format
