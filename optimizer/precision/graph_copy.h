#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/graph.h"
#include "optimizer/precision/constants.h"
#include "optimizer/rewrite/names.h"

namespace fusescope::retyping {

/// Writes a new graph from an old one, node by node. An old value may live on in several forms, such as a Cast of it or
/// its codes, and each form is made once, in the graph that owns the value: a body captures it from there.
class GraphCopy {
 public:
  using Ids = std::vector<ValueId>;
  /// Makes a form in `owner`, whose own id of the old value is `old`.
  using MakeForm = std::function<Ids(GraphCopy& owner, ValueId old)>;

  /// `outer` is the copy of the enclosing graph, which is at the node that has this body.
  GraphCopy(const Graph& old, rewriting::Names& names, GraphCopy* outer = nullptr);

  [[nodiscard]] const Graph& old() const { return m_old; }
  /// The elements of an old value, even a captured one, or null if they change from run to run.
  [[nodiscard]] const Tensor* constant(ValueId old) const;
  [[nodiscard]] const Value& value(ValueId now) const { return m_graph.values[now]; }

  /// New nodes are put down to this old one from now on.
  void start(const Node& node);

  /// An old value, as its producer gives it now.
  ValueId native(ValueId old);
  /// An old value of floats in that type.
  ValueId as(ValueId old, ElementType type, ConstantUse use = ConstantUse::Number);
  Ids form(ValueId old, const std::string& key, const MakeForm& make);

  ValueId weight(const std::string& name, Tensor tensor);
  /// Adds a helper with a result for each of `results`, which are wanted names and types.
  Ids add(std::string op, Ids inputs, const std::vector<std::pair<std::string, ElementType>>& results,
          std::vector<Attribute> attributes = {});
  ValueId add(std::string op, Ids inputs, const std::string& name, ElementType type,
              std::vector<Attribute> attributes = {});
  /// Makes the newest helper the one that bears the current node's name and all its origins.
  void makeHeir();
  /// Adds the current node, or its like, which reads new values. Its results are new ones of these types.
  Ids put(Node node, const std::vector<ElementType>& types);

  /// The readers of an old result get this value, which takes over the name.
  void give(ValueId old, ValueId now);
  /// Has the graph give its old outputs, in their own types or, with `widens`, in float32.
  void giveOutputs(bool widens);
  /// Drops the constants that nothing reads any more, and hands the graph over. `kept` are renumbered.
  Graph finish(Ids& kept) &&;
  /// What a node must list for these finished bodies.
  [[nodiscard]] Ids capturesOf(const Node& node) const;

 private:
  ValueId append(Value value);
  ValueId capture(ValueId outside);
  [[nodiscard]] ValueId outerIdOf(ValueId old) const;

  const Graph& m_old;
  rewriting::Names& m_names;
  GraphCopy* m_outer;
  Graph m_graph;
  const Node* m_current = nullptr;
  int m_helpers = 0;  ///< of the current node
  Ids m_natives;
  std::set<ValueId> m_named;  ///< the new values that have taken an old name
  std::map<std::pair<ValueId, std::string>, Ids> m_forms;
  std::map<ValueId, ValueId> m_captured;         ///< from the outer graph's new values
  std::map<std::string, ValueId> m_capturedOut;  ///< the new values that bodies read, by name
};

}  // namespace fusescope::retyping
