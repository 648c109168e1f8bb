#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/graph.h"
#include "optimizer/decision.h"
#include "optimizer/recipe.h"

namespace fusescope::retyping {

/// Convolutions, products, attention and recurrences.
bool isMatrixOperator(std::string_view op);

/// What mixed precision does with an operator unless it is told otherwise: "lower", "keep" or "follow".
std::string_view builtInListOf(std::string_view op);

/// What the Recipe asks of a node.
struct Wish {
  Precision precision = Precision::Own;
  std::string rule;
  bool isPersonal = false;  ///< it is chosen for this node or its type, and not for the model
  bool follows = false;     ///< only if what it reads has that precision already
};

/// Finds the strongest rule for each node. Among equally strong ones for a fused node, the widest precision wins.
class Rules {
 public:
  /// Throws, suggesting near names, if the Recipe names a node or an operator that does not exist.
  Rules(const Model& original, const Recipe& recipe);

  [[nodiscard]] Wish wishFor(const Node& node) const;

 private:
  struct Original {
    std::string op;
    std::string label;
    bool computes = false;  ///< floats, and does not only move them
  };

  void learn(const Graph& graph);
  [[nodiscard]] std::vector<NodePath> membersOf(const Node& node) const;
  [[nodiscard]] std::vector<std::string> typesOf(const Node& node, const std::vector<NodePath>& members) const;
  [[nodiscard]] std::optional<Wish> personalWish(const Node& node, const std::vector<NodePath>& members,
                                                 const std::vector<std::string>& types) const;
  [[nodiscard]] Wish mixedWish(const Node& node, const std::vector<std::string>& types) const;

  std::map<NodePath, Original> m_originals;
  std::map<NodePath, Precision> m_byNode;
  std::map<std::string, Precision> m_byType;
  NodeChoices m_keptNodes;
  std::set<std::string> m_keptTypes;
  std::map<std::string, std::string> m_mix;
  Precision m_all = Precision::Own;
  std::string m_scope;
};

}  // namespace fusescope::retyping
