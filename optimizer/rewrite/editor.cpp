#include "optimizer/rewrite/editor.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "model/distinct.h"
#include "model/inference.h"
#include "optimizer/rewrite/compaction.h"

namespace fusescope::rewriting {
namespace {

/// Reading a folded weight computes those that it was folded from, recursively.
constexpr int maxFoldDepth = 64;

std::vector<ValueId> valuesReadBy(const Node& node) {
  std::vector<ValueId> values = node.inputs;
  values.insert(values.end(), node.captures.begin(), node.captures.end());
  std::erase(values, none);
  sortWithoutRepeats(values);
  return values;
}

/// "/act/Erf_1" becomes "/act/Gelu_1". Empty if the name does not hold the operator.
std::string nameWithOperator(const Node& node, const std::string& op) {
  const std::size_t at = node.name.rfind(node.op);
  return at == std::string::npos ? "" : std::string(node.name).replace(at, node.op.size(), op);
}

/// Keeps the chief origin of `into` first. The shorter list is the one that moves, so a long chain merges quickly.
void mergeOrigins(std::vector<NodePath>& into, std::vector<NodePath> from) {
  const bool swaps = from.size() > into.size();
  if (swaps) std::swap(into, from);
  const std::size_t seam = into.size();
  std::ranges::move(from, std::back_inserter(into));
  if (swaps && seam < into.size()) std::swap(into[0], into[seam]);
}

/// The node that does the same work as the chief one and takes over its readers, or `none`.
NodeId twinOf(const Graph& graph, const Replacement& replacement) {
  if (!replacement.values.empty() || replacement.results.empty()) return none;
  const Node& chief = *replacement.matched.front();
  const NodeId id = graph.values[replacement.results[0].second].producer;
  return id != none && graph.nodes[id].op == chief.op &&
                 std::ranges::is_permutation(graph.nodes[id].inputs, chief.inputs)
             ? id
             : none;
}

}  // namespace

Editor::Editor(const Model& model, Graph graph, Ledger& ledger)
    : m_model(model), m_graph(std::move(graph)), m_ledger(ledger) {
  for (const Value& value : m_graph.values) m_states.push_back({.everRead = !value.consumers.empty()});
  for (const Node& node : m_graph.nodes) {
    m_places.push_back(m_order.insert(m_order.end(), idOf(&node)));
    for (const ValueId value : node.captures) ++m_states[value].captors;
  }
}

bool Editor::keepsItsName(ValueId value) const { return m_graph.values[value].isOutput || m_states[value].captors > 0; }

bool Editor::needsIdentity(ValueId old, ValueId now) const {
  return keepsItsName(old) && (m_graph.values[now].producer == none || keepsItsName(now));
}

int Editor::foldDepthAfter(const Replacement& replacement) const {
  const auto isLazy = [](const Value& value) { return value.weight.has_value(); };
  if (std::ranges::none_of(replacement.values, isLazy)) return 0;
  int depth = 0;
  for (const Node* node : replacement.matched) {
    // Inference has computed what such a result is made from.
    if (!node->outputs.empty() && node->outputs[0] != none && m_graph.values[node->outputs[0]].inferred) continue;
    for (const ValueId input : node->inputs) {
      if (input == none || !m_graph.values[input].weight) continue;
      const auto known = m_ledger.foldDepths.find(m_graph.values[input].name);
      depth = std::max(depth, 1 + (known == m_ledger.foldDepths.end() ? 0 : known->second));
    }
  }
  return depth;
}

std::optional<std::string> Editor::outsideUse(const Replacement& replacement) const {
  const std::set<const Node*> matched(replacement.matched.begin(), replacement.matched.end());
  std::set<ValueId> given;
  std::set<ValueId> read;
  for (const auto& [old, now] : replacement.results) {
    given.insert(old);
    read.insert(now);
  }
  for (const Replacement::NewNode& fresh : replacement.nodes) read.insert_range(fresh.node.inputs);
  for (const Node* node : replacement.matched) {
    for (const ValueId output : node->outputs) {
      if (output == none || given.contains(output)) continue;
      const Value& value = m_graph.values[output];
      if (value.isOutput) return formatted("'{}' is also a graph output", value.name);
      if (read.contains(output)) return formatted("'{}' is read twice", value.name);
      for (const NodeId consumer : value.consumers) {
        const Node& reader = m_graph.nodes[consumer];
        if (!matched.contains(&reader)) return formatted("'{}' is also read by {}", value.name, reader.label());
      }
    }
  }
  return std::nullopt;
}

std::optional<std::string> Editor::obstacle(const Replacement& replacement) const {
  if (foldDepthAfter(replacement) > maxFoldDepth)
    return formatted("it ends a chain of more than {} folds", maxFoldDepth);
  // Identities may stand in for the nodes that go, but only if that is a gain.
  const Node& chief = *replacement.matched.front();
  std::size_t spare = chief.is("Identity") ? 0 : replacement.matched.size();
  for (const auto& [old, now] : replacement.results) {
    if (!chief.bodies().empty() || now >= replacement.firstId || !needsIdentity(old, now) || spare-- > 0) continue;
    return formatted("'{}' and '{}' must both keep their names", m_graph.values[now].name, m_graph.values[old].name);
  }
  return outsideUse(replacement);
}

void Editor::describe(Replacement::NewNode& fresh, const Node& chief, std::size_t place) {
  Node& node = fresh.node;
  if (!node.origins.empty()) {  // out of a body
    node.name = m_ledger.names.forNode(node.name);
    return;
  }
  const Node& old = fresh.heirOf ? *fresh.heirOf : chief;
  node.metadata = old.metadata;
  if (!fresh.heirOf) {
    node.name = old.name.empty() ? "" : m_ledger.names.forNode(formatted("{}_{}", old.name, node.op));
    node.role = formatted("{}{}{}", old.role, node.op, place);
    if (!old.origins.empty()) node.origins = {old.origins[0]};
    return;
  }
  const std::string name = node.op == old.op ? "" : nameWithOperator(old, node.op);
  node.name = name.empty() ? old.name : m_ledger.names.forNode(name);
  node.role = node.op == old.op ? old.role : old.role + node.op;
  node.unparsed = old.unparsed;
}

/// Returns the id of each new value. One that is given for an old value becomes that value, and leaves `results`.
std::vector<ValueId> Editor::placeValues(Replacement& replacement, int foldDepth) {
  std::vector<ValueId> ids(replacement.values.size(), none);
  std::erase_if(replacement.results, [&](const std::pair<ValueId, ValueId>& result) {
    const auto [old, now] = result;
    const int index = now - replacement.firstId;
    if (index < 0 || ids[index] != none || (replacement.values[index].weight && m_graph.values[old].isOutput))
      return false;
    ids[index] = old;
    return true;
  });
  for (auto&& [id, fresh] : std::views::zip(ids, replacement.values)) {
    if (id == none) {
      id = static_cast<ValueId>(m_graph.values.size());
      m_graph.values.push_back({.name = m_ledger.names.forValue(fresh.name)});
      m_states.emplace_back();
    }
    m_states[id].everRead = true;
    if (!fresh.weight) continue;
    Value& value = m_graph.values[id];
    value = {.name = value.name, .type = fresh.type, .weight = fresh.weight, .consumers = std::move(value.consumers)};
    if (foldDepth > 0) m_ledger.foldDepths[value.name] = foldDepth;
  }
  return ids;
}

std::vector<ValueId> Editor::commit(Replacement replacement) {
  const Node& chief = *replacement.matched.front();
  const Node identity{.op = "Identity",
                      .origins = chief.origins | std::views::take(1) | std::ranges::to<std::vector>(),
                      .role = chief.role + "Identity"};
  const NodeId anchor =
      replacement.results.empty() ? idOf(&chief) : m_graph.values[replacement.results[0].first].producer;
  for (const auto& [place, fresh] : std::views::enumerate(replacement.nodes)) describe(fresh, chief, place);

  // Adding to the graph moves its nodes, so from here on they go by id.
  const int foldDepth = foldDepthAfter(replacement);
  NodeId heir = twinOf(m_graph, replacement);
  std::vector<NodeId> matched;
  std::vector<ValueId> released;
  std::set<NodeId> unlinked;
  for (const Node* old : replacement.matched) {
    if (!unlinked.insert(idOf(old)).second) continue;
    matched.push_back(idOf(old));
    released.append_range(valuesReadBy(*old));
    unlink(idOf(old));
  }
  for (Replacement::NewNode& fresh : replacement.nodes) {
    if (fresh.heirOf) fresh.node.origins = std::exchange(m_graph.nodes[idOf(fresh.heirOf)].origins, {});
  }

  std::vector<ValueId> ids = placeValues(replacement, foldDepth);
  const auto settle = [&](ValueId& id) { id = id < replacement.firstId ? id : ids[id - replacement.firstId]; };
  bool isChiefsHeir = false;
  for (Replacement::NewNode& fresh : replacement.nodes) {
    Node& node = fresh.node;
    for (auto* list : {&node.inputs, &node.outputs, &node.captures}) std::ranges::for_each(*list, settle);
    std::map<std::string, std::string> renamed;
    for (const auto& [name, id] : std::views::zip(fresh.capturedAs, node.captures))
      renamed[name] = m_graph.values[id].name;
    if (!fresh.heirOf) m_ledger.names.renameBodies(node, renamed);
    const NodeId id = insert(std::move(node), m_places[anchor]);
    infer(id, replacement.firstId);
    if (!isChiefsHeir) heir = id;
    isChiefsHeir = isChiefsHeir || fresh.heirOf == replacement.matched.front();
  }
  for (auto& [old, now] : replacement.results) settle(now);
  std::map<ValueId, ValueId> moved;  // values whose producers now write another
  for (auto [old, now] : replacement.results) {
    if (moved.contains(now)) now = moved[now];
    if (keepsItsName(old) && !needsIdentity(old, now)) moved[now] = old;
    alias(old, now, identity, m_places[anchor]);
  }
  for (const NodeId old : matched) remove(old, heir);
  released.append_range(ids);
  removeOrphans(std::move(released), heir);
  m_isSorted = false;
  return ids;
}

/// What was known of the old values stays.
void Editor::infer(NodeId id, ValueId firstNew) {
  const std::vector<ValueId> outputs = m_graph.nodes[id].outputs;
  if (std::ranges::none_of(outputs, [&](ValueId output) { return output >= firstNew; })) return;
  std::vector<std::pair<ValueId, TensorType>> known;
  for (const ValueId output : outputs) {
    if (output != none && output < firstNew) known.emplace_back(output, m_graph.values[output].type);
  }
  inferNode(m_model, m_graph, m_graph.nodes[id]);
  for (auto& [output, type] : known) m_graph.values[output].type = std::move(type);
}

void Editor::alias(ValueId old, ValueId now, Node identity, std::list<NodeId>::iterator before) {
  if (!keepsItsName(old)) {
    redirect(old, now);
  } else if (needsIdentity(old, now)) {
    identity.inputs = {now};
    identity.outputs = {old};
    insert(std::move(identity), before);
  } else {  // the old name has to stay, so the producer of `now` writes it directly
    const NodeId producer = std::exchange(m_graph.values[now].producer, none);
    std::ranges::replace(m_graph.nodes[producer].outputs, now, old);
    m_graph.values[old].producer = producer;
    redirect(now, old);
  }
}

void Editor::removeOrphans(std::vector<ValueId> pending, NodeId heir) {
  const auto isUsed = [&](ValueId id) {
    return id != none && (m_graph.values[id].isOutput || !m_graph.values[id].consumers.empty());
  };
  while (!pending.empty()) {
    const NodeId producer = m_graph.values[pending.back()].producer;
    pending.pop_back();
    if (producer == none || std::ranges::any_of(m_graph.nodes[producer].outputs, isUsed)) continue;
    pending.append_range(valuesReadBy(m_graph.nodes[producer]));
    unlink(producer);
    remove(producer, heir);
  }
}

void Editor::setBody(NodeId id, std::size_t attribute, Graph body) {
  unlink(id);
  Node& node = m_graph.nodes[id];
  node.attributes[attribute].value = std::make_shared<const Graph>(std::move(body));
  std::set<std::string_view> captured;
  for (const GraphPtr& each : node.bodies()) {
    for (const Value& value : each->values) {
      if (value.captured) captured.insert(value.name);
    }
  }
  std::erase_if(node.captures, [&](ValueId value) { return !captured.contains(m_graph.values[value].name); });
  link(id);
}

NodeId Editor::insert(Node node, std::list<NodeId>::iterator before) {
  const auto id = static_cast<NodeId>(m_graph.nodes.size());
  m_graph.nodes.push_back(std::move(node));
  m_places.push_back(m_order.insert(before, id));
  link(id);
  return id;
}

void Editor::link(NodeId id) {
  const Node& node = m_graph.nodes[id];
  for (const ValueId value : valuesReadBy(node)) m_graph.values[value].consumers.push_back(id);
  for (const ValueId value : node.captures) ++m_states[value].captors;
  for (const ValueId value : node.outputs) {
    if (value != none) m_graph.values[value].producer = id;
  }
}

void Editor::unlink(NodeId id) {
  const Node& node = m_graph.nodes[id];
  for (const ValueId value : valuesReadBy(node)) {
    std::vector<NodeId>& consumers = m_graph.values[value].consumers;
    consumers.erase(std::ranges::find(consumers, id));
  }
  for (const ValueId value : node.captures) --m_states[value].captors;
  for (const ValueId value : node.outputs) {
    if (value != none) m_graph.values[value].producer = none;
  }
}

/// Of a node that is unlinked.
void Editor::remove(NodeId id, NodeId heir) {
  m_order.erase(std::exchange(m_places[id], m_order.end()));
  if (heir != none && isAlive(heir)) mergeOrigins(m_graph.nodes[heir].origins, std::move(m_graph.nodes[id].origins));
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

/// Pulls each producer ahead of its first reader, and leaves the order alone otherwise.
void Editor::sort() {
  std::vector<bool> isPlaced(m_graph.nodes.size());
  std::vector<bool> isWaiting(m_graph.nodes.size());  // for its producers, or placed
  std::vector<NodeId> pending;
  std::list<NodeId> sorted;
  while (!m_order.empty() || !pending.empty()) {
    if (pending.empty()) pending.push_back(m_order.front());
    const NodeId id = pending.back();
    const std::size_t waiting = pending.size();
    isWaiting[id] = true;
    for (const auto* list : {&m_graph.nodes[id].captures, &m_graph.nodes[id].inputs}) {
      for (const ValueId value : *list | std::views::reverse) {
        const NodeId producer = value == none ? none : m_graph.values[value].producer;
        if (producer == none || isPlaced[producer]) continue;
        if (isWaiting[producer]) throw m_graph.nodes[producer].error("it is part of a cycle");
        pending.push_back(producer);
      }
    }
    if (pending.size() > waiting) continue;
    pending.pop_back();
    if (!isPlaced[id]) sorted.splice(sorted.end(), m_order, m_places[id]);
    isPlaced[id] = true;
  }
  m_order.splice(m_order.end(), sorted);
}

std::vector<NodeId> Editor::order() {
  if (!std::exchange(m_isSorted, true)) sort();
  return {m_order.begin(), m_order.end()};
}

std::vector<ValueId> Editor::spareWeights() const {
  std::vector<ValueId> spare;
  for (const auto& [id, value] : std::views::enumerate(m_graph.values)) {
    if (value.weight && !value.isOutput && value.consumers.empty() && !m_states[id].everRead) {
      spare.push_back(static_cast<ValueId>(id));
    }
  }
  return spare;
}

Graph Editor::finish(bool dropSpareWeights) && {
  std::vector<bool> stays;
  stays.reserve(m_graph.values.size());
  for (const Value& value : m_graph.values)
    stays.push_back(value.isOutput || value.producer != none || !value.consumers.empty());
  for (const ValueId input : m_graph.inputs) stays[input] = true;
  for (const ValueId weight : dropSpareWeights ? std::vector<ValueId>() : spareWeights()) stays[weight] = true;

  std::vector<Node> living;
  for (const NodeId id : order()) living.push_back(std::move(m_graph.nodes[id]));
  m_graph.nodes = std::move(living);
  keepValues(m_graph, stays);
  return std::move(m_graph);
}

}  // namespace fusescope::rewriting
