#include "profiler/runs/outline.h"

#include "optimizer/node_choices.h"

namespace fusescope {
namespace {

void addToOutline(const Graph& graph, NodeOutline& outline) {
  for (const Node& node : graph.nodes) {
    if (node.origins.empty()) continue;
    outline.emplace(node.origins[0],
                    OutlinedNode{node.op, node.name, node.name.empty() ? nameForChoosing(graph, node) : ""});
    for (const GraphPtr& body : node.bodies()) addToOutline(*body, outline);
  }
}

}  // namespace

NodeOutline outlineOf(const Model& original) {
  NodeOutline outline;
  addToOutline(*original.graph, outline);
  return outline;
}

std::string nameIn(const NodeOutline& outline, const NodePath& node) {
  const auto found = outline.find(node);
  if (found == outline.end()) return "#" + node.toString();
  return found->second.name.empty() ? formatted("{} #{}", found->second.op, node.toString()) : found->second.name;
}

std::string labelIn(const NodeOutline& outline, const NodePath& node) {
  const auto found = outline.find(node);
  if (found == outline.end() || found->second.name.empty()) return nameIn(outline, node);
  return formatted("{} '{}'", found->second.op, found->second.name);
}

std::string placeOf(const Decision& decision, const NodeOutline& outline) {
  return decision.nodes.empty() ? "the model" : labelIn(outline, decision.nodes[0]);
}

}  // namespace fusescope
