#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "optimizer/importers/import.h"

// From ATC's names for operators, types and nodes to the model's.

namespace fusescope::importing {

/// The operators that a type stands for, in ATC's spelling or ONNX's and in any case, the closest first. Empty if we
/// have nothing like it.
std::vector<std::string> operatorsFor(std::string_view type);
/// Likewise, and warns if there is none.
std::vector<std::string> operatorsFor(std::string_view type, const Import& import);
/// The end of a message about a type that stands for none.
std::string typeSuggestion(std::string_view type);

/// By any of ATC's words for it, such as FP16 or half. Throws if it is none.
ElementType elementTypeFor(std::string_view word);

/// What follows `OpType::`, if the text starts so.
std::optional<std::string_view> typeNamedBy(std::string_view text);

/// The nodes of a model by their names, those in bodies too.
class NodeNames {
 public:
  explicit NodeNames(const Model& model) { add(*model.graph); }

  /// Empty if there is none. `Mul_7/Gelu`, as ATC calls what it has fused, is `Mul_7` unless a node has that name.
  [[nodiscard]] std::vector<NodePath> find(std::string_view name) const;
  /// As find(), but throws if there is none.
  [[nodiscard]] std::vector<NodePath> require(std::string_view name) const;
  /// "the model has no node 'a'; did you mean 'b'?"
  [[nodiscard]] std::string lackOf(std::string_view name) const;
  [[nodiscard]] bool hasOperator(std::string_view op) const { return m_operators.contains(op); }

 private:
  void add(const Graph& graph);

  std::map<std::string, std::vector<NodePath>, std::less<>> m_paths;
  std::set<std::string, std::less<>> m_operators;
};

/// What a file chooses for nodes. A later line overrides an earlier one.
using ChoicesByPath = std::map<NodePath, std::string>;

/// Puts them in the place of what was chosen for those nodes. `choices` is one of the Recipe's.
void adopt(NodeChoices& choices, const ChoicesByPath& imported, const Import& import);

}  // namespace fusescope::importing
