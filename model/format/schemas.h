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

/// What the node's schema says of the type of one of its inputs or outputs.
struct TypedPort {
  std::string variable;             ///< "T": those with the same one have the same type
  std::vector<ElementType> floats;  ///< which of float32, float16 and bfloat16 it may be
};
struct TypedPorts {
  std::vector<TypedPort> inputs;
  std::vector<TypedPort> outputs;
};
/// One for each of the node's. Absent for an operator that ONNX does not define at this opset.
std::optional<TypedPorts> typedPortsOf(const Node& node, int opset);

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
