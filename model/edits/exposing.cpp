#include "model/edits/exposing.h"

#include <algorithm>

#include "model/node_parts.h"

namespace fusescope {
namespace {

struct InnerResult {
  NodePath node;
  std::size_t slot = 0;
  std::string name;  ///< "#7/0/3:1 sum"
};

void findInnerResults(const Graph& graph, const std::string& address, std::vector<InnerResult>& found) {
  for (const Node& owner : graph.nodes) {
    for (const GraphPtr& body : owner.bodies()) {
      for (const Node& node : body->nodes) {
        const std::string path = "#" + node.origins.at(0).toString();
        for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
          if (node.outputs[slot] == none) continue;
          const std::string& name = body->values[node.outputs[slot]].name;
          const std::string place = formatted("{}:{}", path, slot);
          if (address != name && address != path && address.substr(0, address.find(' ')) != place) continue;
          found.push_back({node.origins[0], slot, formatted("{} {}", place, name)});
        }
      }
      findInnerResults(*body, address, found);
    }
  }
}

ValueId appendValue(Graph& graph, Value value) {
  graph.values.push_back(std::move(value));
  return static_cast<ValueId>(graph.values.size()) - 1;
}

GraphPtr withEmptyOutput(Graph branch, const TensorType& type, const std::string& name) {
  const Extents extents(type.shape ? std::max<std::size_t>(type.shape->size(), 1) : 1, 0);
  branch.outputs.push_back(appendValue(branch, {.name = name,
                                                .type = {type.element, Shape(extents.begin(), extents.end())},
                                                .weight = Tensor::filled(type.element, extents, {})}));
  branch.link();
  return std::make_shared<const Graph>(std::move(branch));
}

/// The value in this graph, whose nodes have paths of `depth` steps, that has the result's elements.
ValueId handOut(Graph& graph, const InnerResult& result, std::size_t depth) {
  const std::vector<int>& steps = result.node.steps;
  const NodePath here{{steps.begin(), steps.begin() + static_cast<std::ptrdiff_t>(depth)}};
  Node& node = *std::ranges::find(graph.nodes, here, [](const Node& each) { return each.origins.at(0); });
  if (depth == steps.size()) return node.outputs[result.slot];

  const std::vector<GraphPtr*> bodies = allBodiesOf(node);
  GraphPtr& slot = *bodies.at(steps[depth]);
  Graph body = *slot;
  const ValueId inner = handOut(body, result, depth + 2);
  const TensorType type = body.values[inner].type;
  if (type.element == ElementType::Unknown || (!type.containers.empty() && !node.function)) {
    throw node.error(formatted("'{}' is {}, which it cannot hand out", body.values[inner].name, type.toString()));
  }
  node.outputs.resize(body.outputs.size() - (node.is("Loop") ? 1 : 0), none);
  body.outputs.push_back(inner);
  body.link();
  slot = std::make_shared<const Graph>(std::move(body));

  // No two graphs may have a value of one name.
  const std::string name = result.name + std::string(depth - 1, '\'');
  for (GraphPtr* other : bodies) {
    if (other != &slot && node.is("If")) *other = withEmptyOutput(**other, type, name + "'");
  }
  return node.outputs.emplace_back(appendValue(graph, {.name = name, .type = {type.element}}));
}

}  // namespace

std::vector<ValueId> exposeFromBodies(Graph& graph, const std::string& address) {
  std::vector<InnerResult> found;
  findInnerResults(graph, address, found);
  if (!found.empty() && found.front().node != found.back().node) {
    throw badInput("{} bodies have a tensor '{}'; give one's place instead, such as '#{}'", found.size(), address,
                   found[0].node.toString());
  }
  std::vector<ValueId> values;
  values.reserve(found.size());
  for (const InnerResult& result : found) values.push_back(handOut(graph, result, 1));
  graph.link();
  return values;
}

}  // namespace fusescope
