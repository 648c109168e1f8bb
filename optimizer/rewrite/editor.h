#pragma once

#include <list>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "optimizer/rewrite/rule.h"

namespace fusescope::rewriting {

/// A graph that is being rewritten. Ids stay valid and each value's links stay true, so an edit costs only its own
/// size; what has been removed is swept out by finish().
class Editor {
 public:
  explicit Editor(Graph graph);

  [[nodiscard]] const Graph& graph() const { return m_graph; }
  /// The living nodes, producers first.
  [[nodiscard]] std::vector<NodeId> order() const { return {m_order.begin(), m_order.end()}; }
  [[nodiscard]] bool isAlive(NodeId node) const { return m_places[node] != m_order.end(); }

  /// Why what a pattern asks for at this node cannot be done, if it cannot.
  [[nodiscard]] std::optional<std::string> obstacle(NodeId node, const Outcome& outcome) const;
  /// Does it. References into graph() do not survive this.
  void commit(NodeId node, Outcome outcome);

  /// Weights that lost their last reader here are always dropped; those that never had one, only if asked.
  [[nodiscard]] Graph finish(bool dropUnusedWeights) &&;

 private:
  /// Hands out names that nothing else has.
  class Names {
   public:
    void reserve(const std::string& name) { m_nextSuffix.try_emplace(name, 1); }
    std::string unique(const std::string& wanted);

   private:
    std::unordered_map<std::string, int> m_nextSuffix;
  };

  struct ValueState {
    int foldDepth = 0;      ///< how many lazy weights must be computed, each inside the next, to read it
    bool captured = false;  ///< a body reads it, by its name
    bool everRead = false;
  };

  [[nodiscard]] NodeId idOf(const Node* node) const { return static_cast<NodeId>(node - m_graph.nodes.data()); }
  [[nodiscard]] bool keepsItsName(ValueId value) const;
  [[nodiscard]] int foldDepthAfter(std::span<const Node* const> nodes) const;
  [[nodiscard]] std::optional<std::string> outsideUse(const Replacement& replacement) const;

  void reserveNames(const Graph& graph);
  void replace(Replacement replacement);
  void bypass(NodeId node, ValueId source);
  void fold(NodeId node, std::vector<Tensor> results);
  ValueId addOperand(Operand operand, const Node& reader, NodeId before, int foldDepth);
  ValueId addValue(Value value, int foldDepth);
  void insert(Node node, NodeId before);
  void remove(NodeId node);
  void redirect(ValueId from, ValueId to);

  Graph m_graph;
  std::list<NodeId> m_order;
  std::vector<std::list<NodeId>::iterator> m_places;  ///< m_order.end() for a removed node
  std::vector<ValueState> m_states;
  Names m_valueNames;
  Names m_nodeNames;
};

}  // namespace fusescope::rewriting
