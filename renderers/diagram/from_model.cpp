// The Original and Optimized views.
#include <algorithm>
#include <unordered_map>

#include "renderers/diagram.h"
#include "renderers/diagram/draft.h"
#include "renderers/printable.h"

namespace fusescope {
namespace {

/// Adds one graph to a draft, and through further builders the bodies in it.
class GraphBuilder {
 public:
  GraphBuilder(DiagramDraft& draft, const Graph& graph, GraphBuilder* outer = nullptr)
      : m_draft(draft), m_graph(graph), m_outer(outer), m_signals(graph.values.size(), none) {}

  /// Returns the items at the graph's top.
  std::vector<ItemId> build(const Modules& modules) {
    for (const ValueId input : m_graph.inputs) m_inputs.push_back(addSource(Diagram::Kind::Input, input));
    std::vector<int> memberOf(m_graph.nodes.size(), none);
    std::vector<NodeId> nodes;
    std::vector<ItemId> items;
    for (NodeId node = 0; node < std::ssize(m_graph.nodes); ++node) {
      if (isDrawnInsideConsumers(m_graph.nodes[node])) continue;
      memberOf[node] = static_cast<int>(nodes.size());
      nodes.push_back(node);
      items.push_back(m_draft.addOperator(m_graph, node));
      for (const ValueId output : m_graph.nodes[node].outputs) {
        if (output != none) m_signals[output] = m_draft.addSignal(items.back(), m_graph.values[output]);
      }
    }

    // Only now, as a node in a cycle reads a later one.
    std::vector<Member> members;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const Node& node = m_graph.nodes[nodes[i]];
      items[i] = connect(node, items[i]);
      Member& member = members.emplace_back(memberFor(m_draft[items[i]]));
      member.module = modules.ofNode[nodes[i]];
      for (const auto* values : {&node.inputs, &node.captures}) {
        for (const ValueId value : *values) {
          const NodeId producer = value == none ? none : m_graph.values[value].producer;
          if (producer != none && memberOf[producer] != none) member.producers.push_back(memberOf[producer]);
        }
      }
    }

    for (const ValueId output : m_graph.outputs) {
      m_outputs.push_back(m_draft.addTerminal(Diagram::Kind::Output, m_graph, output));
      read(m_outputs.back(), {&output, 1});
    }
    std::vector<ItemId> sources = m_inputs;
    sources.append_range(m_missing);
    return m_draft.between(sources, m_draft.addBlocks(groupMembers(members, modules, "Nodes"), items), m_outputs);
  }

 private:
  /// A Constant, or the Identity by which exporters share a weight.
  [[nodiscard]] bool isDrawnInsideConsumers(const Node& node) const {
    if (node.outputs.size() != 1 || node.outputs.front() == none) return false;
    const Value& result = m_graph.values[node.outputs.front()];
    if (result.isOutput || result.consumers.empty()) return false;
    return node.is("Constant") ||
           (node.is("Identity") && node.input(0) != none && m_graph.values[node.input(0)].weight);
  }

  ItemId addSource(Diagram::Kind kind, ValueId value) {
    const ItemId item = m_draft.addTerminal(kind, m_graph, value);
    m_signals[value] = m_draft.addSignal(item, m_graph.values[value]);
    return item;
  }

  /// The graph that really holds the value, and its place there.
  std::pair<GraphBuilder*, ValueId> resolve(ValueId value) {
    if (!m_graph.values[value].captured || !m_outer) return {this, value};
    auto& names = m_outer->m_valueByName;
    if (names.empty()) {
      for (ValueId id = 0; id < std::ssize(m_outer->m_graph.values); ++id) names[m_outer->m_graph.values[id].name] = id;
    }
    const auto found = names.find(m_graph.values[value].name);
    return found == names.end() ? std::pair(this, value) : m_outer->resolve(found->second);
  }

  void read(ItemId reader, std::span<const ValueId> values) {
    std::vector<const Value*> constants;
    for (const ValueId input : values) {
      if (input == none) continue;
      const auto [holder, id] = resolve(input);
      const Value& value = holder->m_graph.values[id];
      if (holder->m_signals[id] == none && value.producer != none) {
        const Node& inside = holder->m_graph.nodes[value.producer];
        m_draft[reader].origins.append_range(inside.origins);
        constants.push_back(inside.is("Identity") ? &holder->m_graph.values[inside.input(0)] : &value);
      } else if (holder->m_signals[id] == none && value.weight) {
        constants.push_back(&value);
      } else {
        if (holder->m_signals[id] == none) holder->m_missing.push_back(holder->addSource(Diagram::Kind::Missing, id));
        m_draft.link(holder->m_signals[id], reader);
      }
    }
    m_draft.setConstants(reader, constants);
  }

  /// Links the node to what it reads. Returns its item, or else a block of its bodies that ends with that item.
  ItemId connect(const Node& node, ItemId item) {
    const std::vector<GraphPtr> bodies = node.bodies();
    if (bodies.empty()) {
      read(item, node.inputs);
      return item;
    }
    const Diagram::Item own = m_draft[item];
    Diagram::Item block{
        .kind = Diagram::Kind::Block, .title = own.title, .name = own.name, .graph = own.graph, .node = own.node};
    bool bodyTakesInputs = false;
    for (const GraphPtr& body : bodies) {
      GraphBuilder inner(m_draft, *body, this);
      std::vector<ItemId> children = inner.build(modulesOf(*body));
      if (!inner.m_inputs.empty() && inner.m_inputs.size() == node.inputs.size()) {
        bodyTakesInputs = true;
        for (std::size_t i = 0; i < node.inputs.size(); ++i) read(inner.m_inputs[i], {&node.inputs[i], 1});
      }
      for (std::size_t i = 0; i < inner.m_outputs.size(); ++i) {
        m_draft.link(m_draft.addSignal(inner.m_outputs[i], body->values[body->outputs[i]]), item);
      }
      block.children.push_back(
          m_draft.add({.kind = Diagram::Kind::Body, .children = std::move(children), .title = titleOf(node, body)}));
    }
    read(item, bodyTakesInputs ? std::span<const ValueId>() : node.inputs);
    block.children.push_back(item);
    return m_draft.add(std::move(block));
  }

  static QString titleOf(const Node& node, const GraphPtr& body) {
    for (const Attribute& attribute : node.attributes) {
      const GraphPtr* graph = std::get_if<GraphPtr>(&attribute.value);
      if (graph && *graph == body) return printable(attribute.name);
    }
    return QStringLiteral("function");
  }

  DiagramDraft& m_draft;
  const Graph& m_graph;
  GraphBuilder* m_outer;
  std::vector<int> m_signals;  ///< of each value; none for a constant
  std::vector<ItemId> m_inputs;
  std::vector<ItemId> m_missing;
  std::vector<ItemId> m_outputs;
  std::unordered_map<std::string_view, ValueId> m_valueByName;  ///< filled when a body first captures a value
};

DiagramPtr diagramIn(const Modules& modules, const Model& model) {
  DiagramDraft draft(model);
  std::vector<ItemId> top = GraphBuilder(draft, *model.graph).build(modules);
  return std::move(draft).finish(std::move(top));
}

}  // namespace

DiagramPtr diagramOf(const Model& model) { return diagramIn(modulesOf(*model.graph), model); }

DiagramPtr diagramOf(const Model& optimized, const Model& original) {
  return diagramIn(modulesOf(*optimized.graph, *original.graph), optimized);
}

}  // namespace fusescope
