#include "optimizer/rewrite/compaction.h"

#include <utility>

namespace fusescope::rewriting {

std::vector<ValueId> keepValues(Graph& graph, const std::vector<bool>& stays) {
  std::vector<Value> values = std::exchange(graph.values, {});
  std::vector<ValueId> newIds(values.size(), none);
  for (std::size_t id = 0; id < values.size(); ++id) {
    if (!stays[id]) continue;
    newIds[id] = static_cast<ValueId>(graph.values.size());
    graph.values.push_back(std::move(values[id]));
  }
  for (Node& node : graph.nodes) {
    for (auto* ids : {&node.inputs, &node.outputs, &node.captures}) renumber(*ids, newIds);
  }
  renumber(graph.inputs, newIds);
  renumber(graph.outputs, newIds);
  graph.link();
  return newIds;
}

void renumber(std::vector<ValueId>& ids, const std::vector<ValueId>& newIds) {
  for (ValueId& id : ids) id = id == none ? none : newIds[id];
}

}  // namespace fusescope::rewriting
