#pragma once

#include <list>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "optimizer/rewrite/names.h"
#include "optimizer/rewrite/replacement.h"

namespace fusescope::rewriting {

/// What the editors of a model's graphs share, from the first pass to the last.
struct Ledger {
  Names names;
  /// For each folded weight: how many lazy weights must be computed, each inside the next, to read it.
  std::unordered_map<std::string, int> foldDepths;
};

/// A graph that is being rewritten. Ids stay valid and each value's links stay true, so an edit costs only its own
/// size; what has been removed is swept out by finish().
class Editor {
 public:
  /// `model` gives the opsets.
  Editor(const Model& model, Graph graph, Ledger& ledger);

  [[nodiscard]] const Graph& graph() const { return m_graph; }
  /// The living nodes, producers first.
  [[nodiscard]] std::vector<NodeId> order();
  [[nodiscard]] bool isAlive(NodeId node) const { return m_places[node] != m_order.end(); }

  /// Why what a pattern asks for cannot be done, if it cannot.
  [[nodiscard]] std::optional<std::string> obstacle(const Replacement& replacement) const;
  /// Does it, and returns the ids that its values got. References into graph() do not survive this.
  std::vector<ValueId> commit(Replacement replacement);
  /// Gives a node another body, which captures no more than the old one.
  void setBody(NodeId id, std::size_t attribute, Graph body);

  /// The weights that nothing has ever read.
  [[nodiscard]] std::vector<ValueId> spareWeights() const;
  /// Weights that lost their last reader here are always dropped, and the spare ones only if asked.
  [[nodiscard]] Graph finish(bool dropSpareWeights) &&;

 private:
  struct ValueState {
    int captors = 0;  ///< nodes whose bodies read it, by its name
    bool everRead = false;
  };

  [[nodiscard]] NodeId idOf(const Node* node) const { return static_cast<NodeId>(node - m_graph.nodes.data()); }
  [[nodiscard]] bool keepsItsName(ValueId value) const;
  [[nodiscard]] bool needsIdentity(ValueId old, ValueId now) const;
  [[nodiscard]] int foldDepthAfter(const Replacement& replacement) const;
  [[nodiscard]] std::optional<std::string> outsideUse(const Replacement& replacement) const;

  void describe(Replacement::NewNode& fresh, const Node& chief, std::size_t place);
  std::vector<ValueId> placeValues(Replacement& replacement, int foldDepth);
  NodeId insert(Node node, std::list<NodeId>::iterator before);
  void infer(NodeId id, ValueId firstNew);
  void link(NodeId id);
  void unlink(NodeId id);
  void remove(NodeId id, NodeId heir);
  void removeOrphans(std::vector<ValueId> pending, NodeId heir);
  void alias(ValueId old, ValueId now, Node identity, std::list<NodeId>::iterator before);
  void redirect(ValueId from, ValueId to);
  void sort();

  const Model& m_model;
  Graph m_graph;
  Ledger& m_ledger;
  std::list<NodeId> m_order;
  std::vector<std::list<NodeId>::iterator> m_places;  ///< m_order.end() for a removed node
  bool m_isSorted = true;
  std::vector<ValueState> m_states;
};

}  // namespace fusescope::rewriting
