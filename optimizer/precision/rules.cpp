#include "optimizer/precision/rules.h"

#include <algorithm>
#include <array>

#include "model/ops/coverage.h"
#include "optimizer/node_choices.h"
#include "optimizer/operator_names.h"
#include "optimizer/precision/choices.h"

namespace fusescope::retyping {
namespace {

/// What mixed precision keeps: long sums, and functions whose results or slopes are large.
constexpr auto sensitiveOperators = std::to_array<std::string_view>({"CumSum",
                                                                     "Exp",
                                                                     "GroupNormalization",
                                                                     "InstanceNormalization",
                                                                     "LayerNormalization",
                                                                     "Log",
                                                                     "LogSoftmax",
                                                                     "LpNormalization",
                                                                     "Pow",
                                                                     "Reciprocal",
                                                                     "ReduceL1",
                                                                     "ReduceL2",
                                                                     "ReduceLogSum",
                                                                     "ReduceLogSumExp",
                                                                     "ReduceMean",
                                                                     "ReduceProd",
                                                                     "ReduceSum",
                                                                     "ReduceSumSquare",
                                                                     "RMSNormalization",
                                                                     "Softmax",
                                                                     "Softplus",
                                                                     "Sqrt"});

void keepWidest(std::optional<Wish>& best, Precision precision, std::string rule) {
  if (!best || precision < best->precision) best = Wish{precision, std::move(rule), true};
}

}  // namespace

bool isMatrixOperator(std::string_view op) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"Attention", "Conv", "ConvTranspose", "Einsum", "Gemm", "GRU", "LSTM", "MatMul", "RNN"});
  return std::ranges::contains(names, op);
}

std::string_view builtInListOf(std::string_view op) {
  if (isMatrixOperator(op)) return "lower";
  return std::ranges::contains(sensitiveOperators, op) ? "keep" : "follow";
}

Rules::Rules(const Model& original, const Recipe& recipe)
    : m_all(precisionNamed(recipe.precisions.types.all)), m_scope(recipe.precisions.scope) {
  learn(*original.graph);
  const Precisions chosen = withNodesLocated(recipe, original).precisions;
  m_keptNodes = chosen.keptNodes;
  for (const auto& [name, node] : chosen.types.byNode) {
    Precision& precision = m_byNode.try_emplace(node.path, Precision::Int8).first->second;
    precision = std::min(precision, precisionNamed(name));
  }
  std::vector<std::string_view> own;
  own.reserve(m_originals.size());
  for (const auto& [path, original] : m_originals) own.emplace_back(original.op);
  for (const auto& [op, name] : chosen.types.byType) m_byType[operatorNamed(op, own)] = precisionNamed(name);
  for (const std::string& op : chosen.keptTypes) m_keptTypes.insert(operatorNamed(op, own));
  for (const auto& [op, list] : chosen.mix) m_mix[operatorNamed(op, own)] = list;
}

void Rules::learn(const Graph& graph) {
  const auto isOfFloats = [&](ValueId id) {
    return id != none && isFloat(graph.values[id].type.element) && !graph.values[id].constant();
  };
  for (const Node& node : graph.nodes) {
    const bool computes = !ops::onlyMovesElements(node) && std::ranges::any_of(node.outputs, isOfFloats);
    if (!node.origins.empty()) m_originals.emplace(node.origins[0], Original{node.op, node.label(), computes});
    for (const GraphPtr& body : node.bodies()) learn(*body);
  }
}

/// A node also stands for the constants and the views that it has swallowed, and those have no say.
std::vector<NodePath> Rules::membersOf(const Node& node) const {
  std::vector<NodePath> members;
  for (const NodePath& path : node.origins) {
    const auto original = m_originals.find(path);
    if (original != m_originals.end() && (members.empty() || original->second.computes)) members.push_back(path);
  }
  return members;
}

/// What was folded into a matrix operator's weights is gone, and so is the type of it.
std::vector<std::string> Rules::typesOf(const Node& node, const std::vector<NodePath>& members) const {
  const bool folds = isMatrixOperator(node.op) && !node.is("Attention");
  std::vector<std::string> types{node.op};
  for (const NodePath& path : members) {
    const std::string& op = m_originals.at(path).op;
    if (!folds || isMatrixOperator(op)) types.push_back(op);
  }
  return types;
}

std::optional<Wish> Rules::personalWish(const Node& node, const std::vector<NodePath>& members,
                                        const std::vector<std::string>& types) const {
  const auto whom = [&](const NodePath& path) {
    return path == node.origins[0] && members.size() == 1 ? "this node" : m_originals.at(path).label;
  };
  std::optional<Wish> wish;
  for (const NodePath& path : members) {
    if (const auto chosen = m_byNode.find(path); chosen != m_byNode.end())
      keepWidest(wish, chosen->second, "set for " + whom(path));
  }
  if (wish) return wish;
  for (const std::string& op : types) {
    if (const auto chosen = m_byType.find(op); chosen != m_byType.end())
      keepWidest(wish, chosen->second, "set for every " + op);
  }
  for (const NodePath& path : members) {
    if (!wish && isChosen(m_keptNodes, "own", {&path, 1})) keepWidest(wish, Precision::Own, "kept for " + whom(path));
  }
  for (const std::string& op : types) {
    if (!wish && m_keptTypes.contains(op)) keepWidest(wish, Precision::Own, "kept for every " + op);
  }
  return wish;
}

Wish Rules::mixedWish(const Node& node, const std::vector<std::string>& types) const {
  // What the user has listed goes before the built-in lists, and among that, keeping goes first.
  std::string op = node.op;
  std::string_view list = builtInListOf(op);
  for (const std::string_view wanted : {"follow", "lower", "keep"}) {
    for (const std::string& type : types) {
      if (const auto listed = m_mix.find(type); listed == m_mix.end() || listed->second != wanted) continue;
      op = type;
      list = wanted;
    }
  }
  if (list == "lower") return {m_all, "mixed precision lowers " + op};
  if (list == "keep") return {Precision::Own, "mixed precision keeps " + op};
  return {.precision = m_all, .rule = formatted("in mixed precision, {} follows what it reads", op), .follows = true};
}

Wish Rules::wishFor(const Node& node) const {
  const std::vector<NodePath> members = membersOf(node);
  const std::vector<std::string> types = typesOf(node, members);
  if (std::optional<Wish> wish = personalWish(node, members, types)) return std::move(*wish);
  if (m_all == Precision::Own) return {Precision::Own, "the model's own"};
  if (m_scope == "mixed") return mixedWish(node, types);
  if (m_scope == "all") return {m_all, "set for the model"};
  if (isMatrixOperator(node.op)) return {m_all, "set for convolutions and products"};
  return {Precision::Own, "only convolutions and products are lowered"};
}

}  // namespace fusescope::retyping
