#include "optimizer/precision/casts.h"

#include "model/cost.h"

namespace fusescope {

bool isConversion(const Node& node) {
  return node.is("Cast") || node.is("QuantizeLinear") || node.is("DequantizeLinear") ||
         node.is("DynamicQuantizeLinear");
}

bool isCastOfActivations(const Graph& graph, const Node& node) {
  if (!isConversion(node) || node.inputs.empty() || node.outputs.empty()) return false;
  if (node.inputs[0] == none || node.outputs[0] == none || graph.values[node.inputs[0]].constant()) return false;
  const ElementType from = graph.values[node.inputs[0]].type.element;
  const ElementType to = graph.values[node.outputs[0]].type.element;
  return !node.is("Cast") || (from != to && isFloat(from) && isFloat(to));
}

Casts castsIn(const Plan& plan, const Cluster& cluster) {
  const Graph& graph = *plan.model.graph;
  Casts casts;
  for (const NodeId id : cluster.nodes) {
    if (!isCastOfActivations(graph, graph.nodes[id])) continue;
    ++casts.count;
    casts.bytes += costOf(graph, graph.nodes[id], plan.model.opset()).outputBytes;
  }
  casts.areAlone = casts.count > 0 && casts.count == std::ssize(cluster.nodes);
  return casts;
}

}  // namespace fusescope
