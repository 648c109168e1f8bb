#include "optimizer/rewrite/names.h"

namespace fusescope::rewriting {

std::string Names::unique(NextSuffixes& taken, const std::string& wanted) {
  std::string name = wanted;
  while (!taken.try_emplace(name, 1).second) name = formatted("{}_{}", wanted, taken[wanted]++);
  return name;
}

void Names::reserve(const Graph& graph) {
  for (const Value& value : graph.values) m_values.try_emplace(value.name, 1);
  for (const Node& node : graph.nodes) {
    m_nodes.try_emplace(node.name, 1);
    for (const GraphPtr& body : node.bodies()) reserve(*body);
  }
}

void Names::renameBodies(Node& node, const std::map<std::string, std::string>& outer) {
  for (Attribute& attribute : node.attributes) {
    auto* body = std::get_if<GraphPtr>(&attribute.value);
    if (!body) continue;
    Graph graph = **body;
    std::map<std::string, std::string> renamed;
    for (Value& value : graph.values) {
      const auto captured = value.captured ? outer.find(value.name) : outer.end();
      std::string& name = renamed[value.name];
      name = captured != outer.end() ? captured->second : forValue(value.name);
      value.name = name;
    }
    for (Node& inner : graph.nodes) renameBodies(inner, renamed);
    *body = std::make_shared<const Graph>(std::move(graph));
  }
}

}  // namespace fusescope::rewriting
