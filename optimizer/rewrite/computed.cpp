#include "optimizer/rewrite/computed.h"

#include "model/inference.h"
#include "model/lowering.h"

namespace fusescope::rewriting {

Tensor computed(std::string op, const std::vector<Tensor>& inputs, std::vector<Attribute> attributes) {
  constexpr int opset = 18;
  Graph graph;
  Node node{.op = std::move(op), .outputs = {static_cast<ValueId>(inputs.size())}, .attributes = std::move(attributes)};
  for (const Tensor& input : inputs) {
    node.inputs.push_back(static_cast<ValueId>(graph.values.size()));
    graph.values.push_back(
        {.type = {input.type(), Shape(input.extents().begin(), input.extents().end())}, .weight = input});
  }
  graph.values.emplace_back();
  graph.nodes.push_back(std::move(node));
  graph.link();
  inferNode({.opsets = {{"", opset}}}, graph, graph.nodes[0]);
  return evaluateNode(graph, graph.nodes[0], opset).front();
}

}  // namespace fusescope::rewriting
