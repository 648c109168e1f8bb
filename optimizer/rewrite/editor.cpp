#include "optimizer/rewrite/editor.h"

#include <algorithm>
#include <array>

namespace fusescope::rewriting {
namespace {

/// Reading a folded weight computes those that it was folded from, recursively.
constexpr int maxFoldDepth = 64;

std::vector<ValueId> valuesReadBy(const Node& node) {
  std::vector<ValueId> values = node.inputs;
  values.insert(values.end(), node.captures.begin(), node.captures.end());
  std::erase(values, none);
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

/// "/act/Erf_1" becomes "/act/Gelu_1". Empty if the name does not hold the operator.
std::string nameWithOperator(const Node& node, const std::string& op) {
  const std::size_t at = node.name.rfind(node.op);
  return at == std::string::npos ? "" : std::string(node.name).replace(at, node.op.size(), op);
}

bool makesWeights(const Replacement& replacement) {
  return std::ranges::any_of(replacement.inputs,
                             [](const Operand& input) { return std::holds_alternative<NewWeight>(input); });
}

}  // namespace

std::string Editor::Names::unique(const std::string& wanted) {
  std::string name = wanted;
  while (!m_nextSuffix.try_emplace(name, 1).second) name = formatted("{}_{}", wanted, m_nextSuffix[wanted]++);
  return name;
}

Editor::Editor(Graph graph) : m_graph(std::move(graph)) {
  for (const Value& value : m_graph.values) m_states.push_back({.everRead = !value.consumers.empty()});
  for (const Node& node : m_graph.nodes) {
    m_places.push_back(m_order.insert(m_order.end(), idOf(&node)));
    for (const ValueId value : node.captures) m_states[value].captured = true;
  }
  reserveNames(m_graph);
}

void Editor::reserveNames(const Graph& graph) {
  for (const Value& value : graph.values) m_valueNames.reserve(value.name);
  for (const Node& node : graph.nodes) {
    m_nodeNames.reserve(node.name);
    for (const GraphPtr& body : node.bodies()) reserveNames(*body);
  }
}

bool Editor::keepsItsName(ValueId value) const { return m_graph.values[value].isOutput || m_states[value].captured; }

int Editor::foldDepthAfter(std::span<const Node* const> nodes) const {
  int depth = 0;
  for (const Node* node : nodes) {
    for (const ValueId input : node->inputs) {
      if (input != none) depth = std::max(depth, m_states[input].foldDepth);
    }
  }
  return depth + 1;
}

std::optional<std::string> Editor::outsideUse(const Replacement& replacement) const {
  for (const Node* node : replacement.matched) {
    for (const ValueId output : node->outputs) {
      if (node == replacement.last || output == none) continue;
      const Value& value = m_graph.values[output];
      if (value.isOutput) return formatted("'{}' is also a graph output", value.name);
      for (const NodeId consumer : value.consumers) {
        const Node& reader = m_graph.nodes[consumer];
        if (!std::ranges::contains(replacement.matched, &reader)) {
          return formatted("'{}' is also read by {}", value.name, reader.label());
        }
      }
      for (const Operand& input : replacement.inputs) {
        const ValueId* read = std::get_if<ValueId>(&input);
        if (read && *read == output) return formatted("'{}' is read twice", value.name);
      }
    }
  }
  return std::nullopt;
}

std::optional<std::string> Editor::obstacle(NodeId node, const Outcome& outcome) const {
  const auto tooDeep = [] { return formatted("it ends a chain of more than {} folds", maxFoldDepth); };
  const Node& root = m_graph.nodes[node];
  if (const auto* refusal = std::get_if<Refusal>(&outcome)) return refusal->reason;
  if (const auto* replacement = std::get_if<Replacement>(&outcome)) {
    if (makesWeights(*replacement) && foldDepthAfter(replacement->matched) > maxFoldDepth) return tooDeep();
    return outsideUse(*replacement);
  }
  if (std::holds_alternative<Folding>(outcome) && foldDepthAfter(std::array{&root}) > maxFoldDepth) return tooDeep();
  if (const auto* bypass = std::get_if<Bypass>(&outcome)) {
    const Value& result = m_graph.values[root.outputs[0]];
    const Value& source = m_graph.values[bypass->source];
    if (keepsItsName(root.outputs[0]) && (source.producer == none || keepsItsName(bypass->source))) {
      return formatted("'{}' and '{}' must both keep their names", source.name, result.name);
    }
  }
  return std::nullopt;
}

void Editor::commit(NodeId node, Outcome outcome) {
  if (auto* replacement = std::get_if<Replacement>(&outcome)) replace(std::move(*replacement));
  if (auto* folding = std::get_if<Folding>(&outcome)) fold(node, std::move(folding->results));
  if (const auto* shortcut = std::get_if<Bypass>(&outcome)) bypass(node, shortcut->source);
  if (std::holds_alternative<Removal>(outcome)) remove(node);
}

void Editor::replace(Replacement replacement) {
  const Node& chief = *replacement.matched.front();
  Node node{.name = chief.name,
            .op = replacement.op,
            .outputs = replacement.last->outputs,
            .attributes = std::move(replacement.attributes),
            .metadata = chief.metadata,
            .unparsed = chief.unparsed,
            .role = chief.role};
  if (node.op != chief.op) {
    node.role = node.op;
    if (const std::string name = nameWithOperator(chief, node.op); !name.empty()) node.name = m_nodeNames.unique(name);
  }

  // Adding to the graph moves its nodes, so from here on they go by id.
  const int foldDepth = foldDepthAfter(replacement.matched);
  const NodeId last = idOf(replacement.last);
  std::vector<NodeId> matched;
  for (const Node* old : replacement.matched) {
    if (std::ranges::contains(matched, idOf(old))) continue;
    matched.push_back(idOf(old));
    std::vector<NodePath>& origins = m_graph.nodes[matched.back()].origins;
    if (node.origins.empty()) {
      node.origins = std::move(origins);
    } else {
      node.origins.insert(node.origins.end(), origins.begin(), origins.end());
    }
  }
  for (Operand& input : replacement.inputs) node.inputs.push_back(addOperand(std::move(input), node, last, foldDepth));
  insert(std::move(node), last);
  for (const NodeId old : matched) remove(old);
}

ValueId Editor::addOperand(Operand operand, const Node& reader, NodeId before, int foldDepth) {
  if (auto* weight = std::get_if<NewWeight>(&operand)) {
    const Extents& extents = weight->tensor.extents();
    return addValue({.name = weight->name,
                     .type = {weight->tensor.type(), Shape(extents.begin(), extents.end())},
                     .weight = weight->tensor},
                    foldDepth);
  }
  if (auto* adapter = std::get_if<Adapter>(&operand)) {
    const std::string suffix = "_" + adapter->role;
    const ValueId result = addValue({.name = m_graph.values[adapter->input].name + suffix, .type = adapter->type}, 0);
    insert({.name = reader.name.empty() ? "" : m_nodeNames.unique(reader.name + suffix),
            .op = adapter->op,
            .inputs = {adapter->input},
            .outputs = {result},
            .attributes = adapter->attributes,
            .metadata = reader.metadata,
            .origins = {reader.origins.begin(), reader.origins.begin() + (reader.origins.empty() ? 0 : 1)},
            .role = adapter->role},
           before);
    return result;
  }
  return std::get<ValueId>(operand);
}

void Editor::bypass(NodeId node, ValueId source) {
  const ValueId result = m_graph.nodes[node].outputs[0];
  remove(node);
  if (!keepsItsName(result)) {
    redirect(result, source);
    return;
  }
  // The result's name has to stay, so the source's producer writes it directly.
  const NodeId producer = std::exchange(m_graph.values[source].producer, none);
  std::ranges::replace(m_graph.nodes[producer].outputs, source, result);
  m_graph.values[result].producer = producer;
  redirect(source, result);
}

void Editor::fold(NodeId node, std::vector<Tensor> results) {
  const Node& folded = m_graph.nodes[node];
  const int depth = foldDepthAfter(std::array{&folded});
  for (std::size_t slot = 0; slot < folded.outputs.size(); ++slot) {
    if (folded.outputs[slot] == none) continue;
    Value& value = m_graph.values[folded.outputs[slot]];
    m_states[folded.outputs[slot]].foldDepth = value.inferred ? 0 : depth;
    m_states[folded.outputs[slot]].everRead = true;
    value.weight = std::move(results[slot]);
    value.inferred.reset();
    value.declared.reset();
    value.unparsed = {};
  }
  remove(node);
}

ValueId Editor::addValue(Value value, int foldDepth) {
  value.name = m_valueNames.unique(value.name);
  m_graph.values.push_back(std::move(value));
  m_states.push_back({.foldDepth = foldDepth, .everRead = true});
  return static_cast<ValueId>(m_graph.values.size()) - 1;
}

void Editor::insert(Node node, NodeId before) {
  const auto id = static_cast<NodeId>(m_graph.nodes.size());
  for (const ValueId value : valuesReadBy(node)) m_graph.values[value].consumers.push_back(id);
  for (const ValueId value : node.outputs) {
    if (value != none) m_graph.values[value].producer = id;
  }
  m_graph.nodes.push_back(std::move(node));
  m_places.push_back(m_order.insert(m_places[before], id));
}

void Editor::remove(NodeId node) {
  for (const ValueId value : valuesReadBy(m_graph.nodes[node])) {
    std::vector<NodeId>& consumers = m_graph.values[value].consumers;
    consumers.erase(std::ranges::find(consumers, node));
  }
  for (const ValueId value : m_graph.nodes[node].outputs) {
    if (value != none && m_graph.values[value].producer == node) m_graph.values[value].producer = none;
  }
  m_order.erase(std::exchange(m_places[node], m_order.end()));
}

void Editor::redirect(ValueId from, ValueId to) {
  for (const NodeId consumer : std::exchange(m_graph.values[from].consumers, {})) {
    Node& node = m_graph.nodes[consumer];
    if (!std::ranges::contains(node.inputs, to) && !std::ranges::contains(node.captures, to)) {
      m_graph.values[to].consumers.push_back(consumer);
    }
    std::ranges::replace(node.inputs, from, to);
  }
}

Graph Editor::finish(bool dropUnusedWeights) && {
  Graph result{
      .name = m_graph.name, .inputs = m_graph.inputs, .outputs = m_graph.outputs, .unparsed = m_graph.unparsed};
  std::vector<bool> isInput(m_graph.values.size());
  for (const ValueId input : m_graph.inputs) isInput[input] = true;

  std::vector<ValueId> newIds(m_graph.values.size(), none);
  for (std::size_t id = 0; id < m_graph.values.size(); ++id) {
    Value& value = m_graph.values[id];
    const bool used = isInput[id] || value.isOutput || value.producer != none || !value.consumers.empty();
    const bool spare = value.weight && !m_states[id].everRead && !dropUnusedWeights;
    if (!used && !spare) continue;
    newIds[id] = static_cast<ValueId>(result.values.size());
    result.values.push_back(std::move(value));
  }

  const auto renumber = [&](std::vector<ValueId>& ids) {
    for (ValueId& id : ids) id = id == none ? none : newIds[id];
  };
  for (const NodeId id : m_order) {
    Node& node = result.nodes.emplace_back(std::move(m_graph.nodes[id]));
    for (auto* ids : {&node.inputs, &node.outputs, &node.captures}) renumber(*ids);
  }
  renumber(result.inputs);
  renumber(result.outputs);
  result.link();
  return result;
}

}  // namespace fusescope::rewriting
