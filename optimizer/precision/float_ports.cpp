#include "optimizer/precision/float_ports.h"

#include <algorithm>
#include <set>

#include "model/format/schemas.h"
#include "model/ops/operator.h"
#include "optimizer/rewrite/scope.h"

namespace fusescope::retyping {
namespace {

ElementType elementAt(const Graph& graph, ValueId id) {
  return id == none ? ElementType::Unknown : graph.values[id].type.element;
}

/// Inputs that say where or how much, and stay as they are.
bool isSetting(const Node& node, std::size_t slot) {
  return node.is("OneHot") ? slot < 2 : slot > 0 && rewriting::isAnyOf(&node, "Dropout Resize Upsample");
}

/// ONNX Runtime's operators have one type of floats, which may be float16 unless they take bytes too.
std::optional<FloatPorts> portsWithoutSchema(const Graph& graph, const Node& node, ElementType type) {
  const auto isBytes = [&](ValueId id) { return byteSize(elementAt(graph, id)) == 1; };
  if (!ops::findOperator(node) || type == ElementType::BFloat16) return std::nullopt;
  if (type == ElementType::Float16 && std::ranges::any_of(node.inputs, isBytes)) return std::nullopt;
  const ElementType own = ownFloatType(graph, node);
  FloatPorts ports;
  for (const ValueId id : node.inputs) ports.inputs.push_back(elementAt(graph, id) == own);
  for (const ValueId id : node.outputs) ports.outputs.push_back(elementAt(graph, id) == own);
  return ports;
}

}  // namespace

ElementType ownFloatType(const Graph& graph, const Node& node) {
  for (std::size_t slot = 0; slot < node.inputs.size() && !node.is("Cast"); ++slot) {
    if (const ElementType type = elementAt(graph, node.inputs[slot]); isFloat(type) && !isSetting(node, slot))
      return type;
  }
  for (const ValueId id : node.outputs) {
    if (isFloat(elementAt(graph, id))) return elementAt(graph, id);
  }
  return ElementType::Unknown;
}

std::optional<FloatPorts> floatPortsOf(const Graph& graph, const Node& node, int opset, ElementType type) {
  const std::optional<format::TypedPorts> schema = format::typedPortsOf(node, opset);
  if (!schema) return portsWithoutSchema(graph, node, type);
  const auto takesIt = [&](const format::TypedPort& port) { return std::ranges::contains(port.floats, type); };
  FloatPorts ports{std::vector<bool>(node.inputs.size()), std::vector<bool>(node.outputs.size())};
  if (rewriting::isAnyOf(&node, "Cast ConstantOfShape")) {  // an attribute says what they give
    ports.outputs = {true};
    return schema->outputs.size() == 1 && takesIt(schema->outputs[0]) ? std::optional(ports) : std::nullopt;
  }

  std::set<std::string_view> variables;
  for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
    if (!isRetypable(elementAt(graph, node.inputs[slot])) || isSetting(node, slot)) continue;
    ports.inputs[slot] = takesIt(schema->inputs[slot]);
    if (!ports.inputs[slot] && variables.empty()) return std::nullopt;
    if (ports.inputs[slot]) variables.insert(schema->inputs[slot].variable);
  }
  if (variables.empty()) return std::nullopt;
  // From opset 23 on, its result has a variable of its own, and still the type of its scale.
  const bool followsScale = node.is("DequantizeLinear") && node.attribute<std::int64_t>("output_dtype", 0) == 0;
  for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
    const format::TypedPort& port = schema->outputs[slot];
    ports.outputs[slot] = followsScale || variables.contains(port.variable);
    // With no `dtype`, a random operator's result is like its input.
    if (!ports.outputs[slot] && isFloat(elementAt(graph, node.outputs[slot])) && slot == 0) return std::nullopt;
  }
  return ports;
}

}  // namespace fusescope::retyping
