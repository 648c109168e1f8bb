#include "model/steps/inlining.h"

#include <algorithm>
#include <numeric>

#include "model/node_parts.h"
#include "model/ops/control_flow.h"

namespace fusescope {
namespace {

GraphPtr bodyToInline(const Graph& graph, const Node& node) {
  if (const auto condition = ops::knownCondition(graph, node)) return ops::branchOf(node, *condition);
  return node.function ? node.function : node.expansion;
}

/// Exporters end bodies with an Identity for each value that is passed on as it is, such as a loop's condition.
Graph withoutOutputCopies(Graph body) {
  for (ValueId& output : body.outputs) {
    const NodeId producer = body.values[output].producer;
    if (producer != none && body.nodes[producer].is("Identity") && body.nodes[producer].input(0) != none)
      output = body.nodes[producer].inputs[0];
  }
  return body;
}

class Inliner {
 public:
  explicit Inliner(Graph graph) : m_graph(std::move(graph)) {}

  GraphPtr run() && {
    const Graph source = m_graph;
    m_graph.nodes.clear();
    std::vector<ValueId> ids(source.values.size());
    std::ranges::iota(ids, 0);
    addNodes(source, ids);
    m_graph.link();
    return std::make_shared<const Graph>(std::move(m_graph));
  }

 private:
  /// `ids` says which of our values stands for each of the source's.
  void addNodes(const Graph& source, const std::vector<ValueId>& ids) {
    for (const Node& node : source.nodes) {
      const GraphPtr body = bodyToInline(source, node);
      if (body && body->outputs.size() >= node.outputs.size()) {
        addBody(source, ids, node, *body);
      } else {
        addNode(source, ids, node);
      }
    }
  }

  void addNode(const Graph& source, const std::vector<ValueId>& ids, Node node) {
    for (auto* list : {&node.inputs, &node.outputs}) {
      for (ValueId& id : *list) id = id == none ? none : ids[id];
    }
    // A body finds what it captures by name.
    for (ValueId& id : node.captures) {
      if (m_graph.values[ids[id]].name == source.values[id].name) {
        id = ids[id];
      } else {
        const ValueId alias = addValue(source.values[id]);
        forward(ids[id], alias, node);
        id = alias;
      }
    }
    for (GraphPtr* body : attributeBodiesOf(node)) {
      Graph graph = **body;
      for (const auto& [inside, outside] : ops::bindingsOf(m_graph, node, **body)) {
        if (const Tensor* constant = m_graph.values[outside].constant()) graph.values[inside].weight = *constant;
      }
      *body = Inliner(withoutOutputCopies(std::move(graph))).run();
    }
    m_graph.nodes.push_back(std::move(node));
  }

  void addBody(const Graph& source, const std::vector<ValueId>& ids, const Node& call, const Graph& body) {
    std::vector<ValueId> inner(body.values.size(), none);
    for (const auto& [inside, outside] : ops::bindingsOf(source, call, body)) inner[inside] = ids[outside];
    for (std::size_t slot = 0; slot < call.outputs.size(); ++slot) {
      const Value& result = body.values[body.outputs[slot]];
      const bool isFresh = result.producer != none && !result.constant() && inner[body.outputs[slot]] == none;
      if (call.outputs[slot] != none && isFresh) inner[body.outputs[slot]] = ids[call.outputs[slot]];
    }
    for (std::size_t id = 0; id < inner.size(); ++id) {
      if (inner[id] == none) inner[id] = addValue(body.values[id]);
    }
    addNodes(body, inner);
    for (std::size_t slot = 0; slot < call.outputs.size(); ++slot) {
      if (call.outputs[slot] != none) forward(inner[body.outputs[slot]], ids[call.outputs[slot]], call);
    }
  }

  ValueId addValue(const Value& value) {
    m_graph.values.emplace_back(value).captured = false;
    return static_cast<ValueId>(m_graph.values.size()) - 1;
  }

  /// Gives `to` the elements of `from`, as a part of `owner`'s work.
  void forward(ValueId from, ValueId to, const Node& owner) {
    if (from == to) return;
    if (const Tensor* constant = m_graph.values[from].constant()) {
      m_graph.values[to].weight = *constant;
    } else {
      m_graph.nodes.push_back(
          {.name = owner.name, .op = "Identity", .inputs = {from}, .outputs = {to}, .origins = owner.origins});
    }
  }

  Graph m_graph;
};

}  // namespace

GraphPtr inlineCalls(const GraphPtr& graph) {
  const auto hasBody = [](const Node& node) { return node.expansion || !node.bodies().empty(); };
  return std::ranges::any_of(graph->nodes, hasBody) ? Inliner(*graph).run() : graph;
}

}  // namespace fusescope
