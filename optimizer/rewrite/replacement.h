#pragma once

#include <string>
#include <utility>
#include <vector>

#include "optimizer/rewrite/scope.h"

namespace fusescope::rewriting {

/// What a pattern wants in the place of the nodes that it matched:
///
///     Replacement gelu(scope, {erf, add, product});
///     gelu.gives(product->outputs[0], gelu.put("Gelu", {x}));
///
/// New values have ids after the graph's own. A result of a matched node that is not given must be of no use elsewhere.
/// Nodes that only the matched ones needed go with them.
class Replacement {
 public:
  using Ids = std::vector<ValueId>;
  using Attributes = std::vector<Attribute>;

  struct NewNode {
    Node node;
    /// The matched node whose name and origins live on in this one. Null for a helper, and for a node out of a body.
    const Node* heirOf = nullptr;
    /// For a node out of a body: the names by which its own bodies know its captures.
    std::vector<std::string> capturedAs;
  };

  /// The chief node comes first.
  Replacement(const Scope& scope, std::vector<const Node*> matched);

  /// A value for one of `nodes` to write. The name is made unique if need be.
  ValueId value(std::string name);
  ValueId weight(std::string name, Tensor tensor);
  /// A weight of integers, such as axes.
  ValueId list(std::string_view role, const Extents& integers);

  /// Adds a helper and returns its result.
  ValueId add(std::string op, Ids inputs, Attributes attributes = {});
  /// Adds the heir of the chief node, or of `old`, and returns its result.
  ValueId put(std::string op, Ids inputs, Attributes attributes = {}, const Node* old = nullptr);
  /// Adds a copy of a matched node that reads other values. The reference lasts until the next node is added.
  Node& copy(const Node& old, Ids inputs);
  /// Gives the newest node further outputs, up to `count`, and returns them all.
  Ids outputs(std::size_t count);

  /// The result of a matched node equals `now`, which may be an old value too.
  Replacement& gives(ValueId old, ValueId now);
  /// A copy of a matched node that reads other values, and gives all its results.
  Replacement& rewires(const Node& old, Ids inputs);
  /// The common case: one new node, which gives the result of `last`.
  Replacement& makes(const Node& last, std::string op, Ids inputs, Attributes attributes = {});

  const Scope* scope;
  ValueId firstId;  ///< of `values`
  std::vector<const Node*> matched;
  std::vector<Value> values;
  std::vector<NewNode> nodes;
  std::vector<std::pair<ValueId, ValueId>> results;  ///< old, and now

 private:
  [[nodiscard]] std::string nameFor(std::string_view role) const;
};

/// The node's first output equals `source`, so its readers read that instead.
Replacement bypass(const Scope& scope, const Node& node, ValueId source);

/// The node itself, reading other values.
Replacement rewired(const Scope& scope, const Node& node, Replacement::Ids inputs);

void setAttribute(Node& node, std::string_view name, AttributeValue value);
void dropAttribute(Node& node, std::string_view name);

}  // namespace fusescope::rewriting
