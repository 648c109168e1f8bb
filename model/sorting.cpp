#include "model/sorting.h"

#include <algorithm>

namespace fusescope {
namespace {

/// Depth first through each node's producers, in the order of the nodes.
std::vector<NodeId> producersFirst(const Graph& graph) {
  struct Visit {
    NodeId node;
    std::size_t nextEdge = 0;
  };
  std::vector<NodeId> order;
  std::vector<bool> seen(graph.nodes.size());
  std::vector<Visit> stack;
  const auto enter = [&](NodeId node) {
    if (node == none || seen[node]) return;
    seen[node] = true;
    stack.push_back({node});
  };
  for (NodeId root = 0; root < std::ssize(graph.nodes); ++root) {
    enter(root);
    while (!stack.empty()) {
      const Node& node = graph.nodes[stack.back().node];
      const std::size_t edge = stack.back().nextEdge++;
      if (edge == node.inputs.size() + node.captures.size()) {
        order.push_back(stack.back().node);
        stack.pop_back();
        continue;
      }
      const ValueId value = edge < node.inputs.size() ? node.inputs[edge] : node.captures[edge - node.inputs.size()];
      if (value != none) enter(graph.values[value].producer);
    }
  }
  return order;
}

}  // namespace

void sortNodes(Graph& graph) {
  graph.link();
  const std::vector<NodeId> order = producersFirst(graph);
  if (std::ranges::is_sorted(order)) return;
  std::vector<Node> sorted;
  sorted.reserve(order.size());
  for (const NodeId id : order) sorted.push_back(std::move(graph.nodes[id]));
  graph.nodes = std::move(sorted);
  graph.link();
}

}  // namespace fusescope
