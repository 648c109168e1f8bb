// Nodes are paired in rounds, from the surest evidence to the weakest. Each round gives the nodes that are still free
// a key, and pairs those whose keys are equal.

#include "model/analysis/matching.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <set>

#include "model/analysis/attribute_text.h"

namespace fusescope {
namespace {

using Key = std::uint64_t;
/// Keeps a node out of a round.
constexpr Key noKey = 0;

Key mixed(Key key, Key more) { return ((key ^ (key >> 29U)) * 0x9E3779B97F4A7C15U) + more + 1; }
Key keyOfText(std::string_view text) { return std::hash<std::string_view>()(text); }
Key operatorKey(const Node& node) { return mixed(keyOfText(node.op), keyOfText(node.domain)); }

/// Exporters number nodes as in "Conv_12", and the numbers shift when a node is added. A module's path does not.
bool isTelling(const std::string& name) {
  return !name.empty() && (name.contains('/') || std::isdigit(static_cast<unsigned char>(name.back())) == 0);
}

/// One of the two graphs, with keys that do not depend on names.
struct Side {
  const Graph& graph;
  std::vector<NodeId> partners = std::vector<NodeId>(graph.nodes.size(), none);
  std::vector<Key> own;         ///< the operator, its attributes and its weights' shapes
  std::vector<Key> upstream;    ///< those of the node and of all that it is computed from
  std::vector<Key> downstream;  ///< those of the node and of all that is computed from it

  void computeKeys() {
    std::vector<Key> before(graph.values.size());
    std::vector<Key> after(graph.values.size());
    for (std::size_t i = 0; i < graph.inputs.size(); ++i) before[graph.inputs[i]] = i + 1;
    for (std::size_t i = 0; i < graph.outputs.size(); ++i) after[graph.outputs[i]] = i + 1;
    for (const Node& node : graph.nodes) {
      Key key = own.emplace_back(ownKey(node));
      for (const ValueId input : node.inputs) key = mixed(key, input == none ? 0 : before[input]);
      upstream.push_back(key);
      for (const ValueId output : node.outputs) {
        if (output != none) before[output] = key = mixed(key, 0);
      }
    }
    downstream = own;
    for (auto id = std::ssize(graph.nodes) - 1; id >= 0; --id) {
      for (const ValueId output : graph.nodes[id].outputs)
        downstream[id] = mixed(downstream[id], output == none ? 0 : after[output]);
      Key key = downstream[id];
      for (const ValueId input : graph.nodes[id].inputs) {
        if (input != none) after[input] += key = mixed(key, 0);  // a sum, so that the consumers' order does not count
      }
    }
  }

  [[nodiscard]] Key ownKey(const Node& node) const {
    Key key = operatorKey(node);
    for (const Attribute& attribute : node.attributes)
      key += mixed(keyOfText(attribute.name), keyOfText(toString(attribute.value)));
    for (const ValueId input : node.inputs) {
      if (input != none && graph.values[input].weight) key = mixed(key, keyOfText(graph.values[input].type.toString()));
    }
    return key;
  }

  [[nodiscard]] std::vector<NodeId> freeConsumersOf(const std::vector<NodeId>& nodes) const {
    std::set<NodeId> found;
    for (const NodeId id : nodes) {
      for (const ValueId output : graph.nodes[id].outputs) {
        if (output != none) found.insert_range(graph.values[output].consumers);
      }
    }
    std::erase_if(found, [&](NodeId id) { return partners[id] != none; });
    return {found.begin(), found.end()};
  }

  [[nodiscard]] NodeId producerOf(ValueId value) const { return value == none ? none : graph.values[value].producer; }
};

class Matcher {
 public:
  Matcher(const Graph& a, const Graph& b) : m_sides{Side{a}, Side{b}} {}

  std::vector<NodeId> run() {
    for (Side& side : m_sides) side.computeKeys();
    const auto byName = [](const Side& s, NodeId id) {
      const Node& node = s.graph.nodes[id];
      return node.name.empty() ? noKey : mixed(keyOfText(node.name), operatorKey(node));
    };
    // Constants look alike from above, so they wait for their consumers.
    const auto unlessSource = [](const Side& s, NodeId id, Key key) {
      return s.graph.nodes[id].inputs.empty() ? noKey : key;
    };

    pairAll(Ties::Leave,
            [&](const Side& s, NodeId id) { return isTelling(s.graph.nodes[id].name) ? byName(s, id) : noKey; });
    pairAll(Ties::IfAsMany, [](const Side& s, NodeId id) { return mixed(s.upstream[id], s.downstream[id]); });
    pairAll(Ties::Leave, [&](const Side& s, NodeId id) { return unlessSource(s, id, s.upstream[id]); });
    pairAll(Ties::Leave, [](const Side& s, NodeId id) { return s.downstream[id]; });
    followInterface();
    spread();
    pairAll(Ties::Leave, byName);
    spread();
    pairAll(Ties::Leave, [&](const Side& s, NodeId id) { return unlessSource(s, id, s.own[id]); });
    spread();
    pairAll(Ties::Leave, [&](const Side& s, NodeId id) { return placeKey(s, id); });
    spread();
    pairAll(Ties::IfAsMany, [](const Side& s, NodeId id) { return s.own[id]; });
    spread();
    return m_sides[0].partners;
  }

 private:
  /// What to do where several nodes of a side share a key: nothing, or pair them in order if the other has as many.
  enum class Ties : std::uint8_t { Leave, IfAsMany };
  using KeyOf = std::function<Key(const Side&, NodeId)>;
  using Candidates = std::array<std::vector<NodeId>, 2>;

  void pairAmong(const Candidates& candidates, Ties ties, const KeyOf& keyOf) {
    std::map<Key, Candidates> groups;
    for (const std::size_t side : {0, 1}) {
      for (const NodeId id : candidates[side]) {
        if (id != none && m_sides[side].partners[id] == none) groups[keyOf(m_sides[side], id)][side].push_back(id);
      }
    }
    groups.erase(noKey);
    for (const auto& [key, group] : groups) {
      if (group[0].size() != group[1].size() || (ties == Ties::Leave && group[0].size() > 1)) continue;
      for (std::size_t i = 0; i < group[0].size(); ++i) {
        m_sides[0].partners[group[0][i]] = group[1][i];
        m_sides[1].partners[group[1][i]] = group[0][i];
        m_fresh.push_back(group[0][i]);
      }
    }
  }

  void pairAll(Ties ties, const KeyOf& keyOf) {
    Candidates all;
    for (const std::size_t side : {0, 1}) {
      all[side].resize(m_sides[side].partners.size());
      std::ranges::iota(all[side], 0);
    }
    pairAmong(all, ties, keyOf);
  }

  void pairNeighbours(const Candidates& candidates) {
    pairAmong(candidates, Ties::IfAsMany, [](const Side& s, NodeId id) { return s.own[id]; });
    pairAmong(candidates, Ties::IfAsMany, [](const Side& s, NodeId id) { return operatorKey(s.graph.nodes[id]); });
  }

  void followProducers(const std::vector<ValueId>& a, const std::vector<ValueId>& b) {
    for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i)
      pairNeighbours({{{m_sides[0].producerOf(a[i])}, {m_sides[1].producerOf(b[i])}}});
  }

  void followConsumers(const std::vector<ValueId>& a, const std::vector<ValueId>& b) {
    for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
      if (a[i] != none && b[i] != none)
        pairNeighbours({m_sides[0].graph.values[a[i]].consumers, m_sides[1].graph.values[b[i]].consumers});
    }
  }

  void followInterface() {
    followProducers(m_sides[0].graph.outputs, m_sides[1].graph.outputs);
    followConsumers(m_sides[0].graph.inputs, m_sides[1].graph.inputs);
  }

  /// Steps over one free node after a pair, on either side or both: it may have been added, removed or replaced.
  void stepOver(NodeId a, NodeId b) {
    const Candidates next{m_sides[0].freeConsumersOf({a}), m_sides[1].freeConsumersOf({b})};
    if (next[0].empty() || next[1].empty()) return;
    const Candidates beyond{m_sides[0].freeConsumersOf(next[0]), m_sides[1].freeConsumersOf(next[1])};
    for (const Candidates& candidates : {Candidates{next[0], beyond[1]}, Candidates{beyond[0], next[1]}, beyond}) {
      if (m_fresh.empty()) pairAmong(candidates, Ties::Leave, [](const Side& s, NodeId id) { return s.own[id]; });
    }
  }

  /// From each new pair to its neighbours. Producers go first, as an input has only one, and guesses last.
  void spread() {
    std::vector<NodeId> toConsumers;
    std::vector<NodeId> toStepOver;
    const auto take = [&](std::vector<NodeId>& list) {
      const NodeId id = list.back();
      list.pop_back();
      return std::pair(id, m_sides[0].partners[id]);
    };
    const std::vector<Node>& nodesA = m_sides[0].graph.nodes;
    const std::vector<Node>& nodesB = m_sides[1].graph.nodes;
    while (!m_fresh.empty() || !toConsumers.empty() || !toStepOver.empty()) {
      if (!m_fresh.empty()) {
        const auto [a, b] = take(m_fresh);
        followProducers(nodesA[a].inputs, nodesB[b].inputs);
        toConsumers.push_back(a);
      } else if (!toConsumers.empty()) {
        const auto [a, b] = take(toConsumers);
        followConsumers(nodesA[a].outputs, nodesB[b].outputs);
        toStepOver.push_back(a);
      } else {
        const auto [a, b] = take(toStepOver);
        stepOver(a, b);
      }
    }
  }

  /// The pairs just before and after a node, whatever its operator: a Relu that has become a Gelu has changed.
  [[nodiscard]] Key placeKey(const Side& side, NodeId id) const {
    const Node& node = side.graph.nodes[id];
    if (node.input(0) == none || node.outputs.empty() || node.outputs[0] == none) return noKey;
    std::vector<NodeId> neighbours = side.graph.values[node.outputs[0]].consumers;
    if (const NodeId producer = side.producerOf(node.inputs[0]); producer != none) neighbours.push_back(producer);
    Key key = 1;
    for (const NodeId neighbour : neighbours) {
      if (side.partners[neighbour] == none) return noKey;
      key += mixed(mixed(&side == m_sides.data() ? neighbour : side.partners[neighbour], 0), 0);
    }
    return key;
  }

  std::array<Side, 2> m_sides;
  std::vector<NodeId> m_fresh;  ///< nodes of A whose pair has not been spread from
};

}  // namespace

std::vector<NodeId> matchNodes(const Graph& a, const Graph& b) { return Matcher(a, b).run(); }

}  // namespace fusescope
