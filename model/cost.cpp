#include "model/cost.h"

#include <algorithm>
#include <limits>

#include "model/distinct.h"
#include "model/node_parts.h"
#include "model/ops/operator.h"

namespace fusescope {
namespace {

std::int64_t atSizeOne(const Dim& size) {
  return size.number().value_or(std::max<std::int64_t>(size.least().value_or(1), 1));
}

std::int64_t bytesOf(const TensorType& type) {
  if (!type.shape) return 0;
  Extents extents;
  for (const Dim& size : *type.shape) extents.push_back(atSizeOne(size));
  return byteSize(type.element, elementCount(extents));
}

/// Some exporters keep their weights in Constant nodes.
const Tensor* weightOf(const Graph& graph, const Value& value) {
  const Tensor* constant = value.constant();
  if (!constant || value.weight) return constant;
  const bool inNode = value.producer != none && graph.nodes[value.producer].is("Constant");
  return inNode && isFloat(constant->type()) && constant->size() > 1 ? constant : nullptr;
}

Cost costOfGraph(const Graph& graph, int opset);

std::int64_t macsOf(const Graph& graph, const Node& node, int opset) {
  const ops::Operator* op = ops::findOperator(node);
  if (node.expansion) return costOfGraph(*node.expansion, opset).macs;
  if (!op || !op->macs) return 0;
  try {
    ops::Inference call(graph, node, opset);
    ops::inferResults(*op, call);
    return call.resultType().shape ? atSizeOne(op->macs(call)) : 0;
  } catch (const Error&) {
    return 0;  // inference has reported it
  }
}

Cost costOfGraph(const Graph& graph, int opset) {
  Cost total;
  for (const Node& node : graph.nodes) total += costOf(graph, node, opset);
  for (const Value& value : graph.values) {
    const Tensor* weight = weightOf(graph, value);
    if (!weight || value.consumers.empty()) continue;
    const std::int64_t repeats = std::ssize(value.consumers) - 1;
    total.parameters -= repeats * weight->size();
    total.weightBytes -= repeats * weight->byteSize();
  }
  return total;
}

void addUpTo(std::int64_t& total, std::int64_t more) {
  if (__builtin_add_overflow(total, more, &total)) total = std::numeric_limits<std::int64_t>::max();
}

}  // namespace

Cost& Cost::operator+=(const Cost& other) {
  addUpTo(macs, other.macs);
  addUpTo(parameters, other.parameters);
  addUpTo(weightBytes, other.weightBytes);
  addUpTo(inputBytes, other.inputBytes);
  addUpTo(outputBytes, other.outputBytes);
  return *this;
}

Cost costOf(const Graph& graph, const Node& node, int opset) {
  Cost cost{.macs = macsOf(graph, node, opset)};
  std::vector<ValueId> read = sourcesOf(node);
  sortWithoutRepeats(read);
  for (const ValueId id : read) {
    const Tensor* weight = weightOf(graph, graph.values[id]);
    cost += weight ? Cost{.parameters = weight->size(), .weightBytes = weight->byteSize()}
                   : Cost{.inputBytes = bytesOf(graph.values[id].type)};
  }
  for (const ValueId id : node.outputs) {
    if (id != none && !weightOf(graph, graph.values[id])) cost += {.outputBytes = bytesOf(graph.values[id].type)};
  }
  // A loop's body counts once, and of two branches the dearer.
  for (const GraphPtr& body : node.bodies()) {
    const Cost inside = costOfGraph(*body, opset);
    cost.macs = std::max(cost.macs, inside.macs);
    cost += {.parameters = inside.parameters, .weightBytes = inside.weightBytes};
  }
  return cost;
}

Cost costOf(const Model& model) { return costOfGraph(*model.graph, model.opset()); }

}  // namespace fusescope
