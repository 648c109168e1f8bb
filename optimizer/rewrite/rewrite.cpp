#include "optimizer/rewrite/rewrite.h"

#include <algorithm>
#include <array>

#include "model/inference.h"
#include "optimizer/rewrite/editor.h"
#include "optimizer/rewrite/opset.h"

namespace fusescope {
namespace rewriting {

std::span<const Rule* const> rules() {
  // Folding and tidying come first: the patterns after them expect constants to be weights, and no dead readers.
  static constexpr std::array all{&constantFolding, &identities, &deadCode, &reshapes, &batchNorm, &gelu,
                                  &layerNorm,       &attention,  &bias};
  return all;
}

namespace {

/// One rewrite can open the way for another. Real models settle in three or four rounds.
constexpr int maxRounds = 10;

/// Sweeps each allowed rule over the graph, round after round, and records what it decides.
class Driver {
 public:
  Driver(const Model& model, const Recipe& recipe, bool exporting, std::stop_token stop)
      : m_model(model),
        m_recipe(recipe),
        m_editor(*model.graph),
        m_scope{m_editor.graph(), model.opset(), exporting},
        m_opset(model.opset()),
        m_stop(std::move(stop)) {}

  Rewritten run() && {
    for (int round = 0; round < maxRounds; ++round) {
      const std::size_t before = m_applied.size();
      m_refused.clear();  // only those that still hold at the end are of interest
      for (const Rule* rule : rules()) {
        if (m_recipe.allows(rule->name)) sweep(*rule);
      }
      if (m_applied.size() == before) break;
    }
    Model model = m_model;
    if (m_opset != model.opset()) raiseOpset(m_editor, model, m_opset);
    model.graph = std::make_shared<const Graph>(std::move(m_editor).finish(m_recipe.allows(deadCode.name)));
    if (!m_applied.empty()) model = inferTypes(std::move(model));
    std::ranges::move(m_refused, std::back_inserter(m_applied));
    return {std::move(model), std::move(m_applied)};
  }

 private:
  void sweep(const Rule& rule) {
    std::vector<NodeId> order = m_editor.order();
    if (rule.backwards) std::ranges::reverse(order);
    m_opsetObstacle.reset();
    for (const NodeId id : order) {
      throwIfCancelled(m_stop);
      const std::vector<ValueId>& outputs = m_editor.graph().nodes[id].outputs;
      if (m_editor.isAlive(id) && !outputs.empty() && outputs[0] != none) visit(rule, id);
    }
  }

  void visit(const Rule& rule, NodeId id) {
    const Node& node = m_editor.graph().nodes[id];
    Outcome outcome = match(rule, node);
    if (std::holds_alternative<NoMatch>(outcome)) return;

    Decision decision{.rule = std::string(rule.name), .nodes = nodesConcerned(node, outcome)};
    std::optional<std::string> reason = m_editor.obstacle(id, outcome);
    if (!reason) reason = admitOpset(rule.sinceOpset);
    if (reason) {
      decision.reason = std::move(*reason);
      m_refused.push_back(std::move(decision));
      return;
    }
    m_editor.commit(id, std::move(outcome));
    decision.applied = true;
    m_applied.push_back(std::move(decision));
  }

  /// A constant that cannot be read, say for a missing file, is reported by whatever runs or writes the model.
  [[nodiscard]] Outcome match(const Rule& rule, const Node& node) const {
    try {
      return rule.match(m_scope, node);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::BadInput) throw;
      return Refusal{error.what()};
    }
  }

  /// The chief original of each node.
  static std::vector<NodePath> nodesConcerned(const Node& root, const Outcome& outcome) {
    const auto* replacement = std::get_if<Replacement>(&outcome);
    std::vector<NodePath> paths;
    for (const Node* node : replacement ? replacement->matched : std::vector{&root}) {
      if (!node->origins.empty() && !std::ranges::contains(paths, node->origins[0])) paths.push_back(node->origins[0]);
    }
    return paths;
  }

  /// Moves an export to the opset that a new operator needs, or says why it cannot.
  std::optional<std::string> admitOpset(int needed) {
    if (!m_scope.exporting || needed <= m_opset) return std::nullopt;
    if (needed > m_recipe.opset) {
      return formatted("its operator needs opset {0}, and the export stays below that (allow it with --opset {0})",
                       needed);
    }
    if (!m_opsetObstacle) m_opsetObstacle = obstacleToOpset(m_editor, m_scope.opset, needed);
    if (!m_opsetObstacle) m_opset = needed;
    return m_opsetObstacle;
  }

  const Model& m_model;
  const Recipe& m_recipe;
  Editor m_editor;
  Scope m_scope;
  int m_opset;                                 ///< of the result
  std::optional<std::string> m_opsetObstacle;  ///< found once in each sweep
  std::stop_token m_stop;
  std::vector<Decision> m_applied;
  std::vector<Decision> m_refused;
};

const Problem* firstInvalid(const Model& model) {
  const auto found = std::ranges::find(model.problems, Problem::Severity::Invalid, &Problem::severity);
  return found == model.problems.end() ? nullptr : &*found;
}

/// Before IR version 4, every weight had to be listed as an input, which new weights are not.
void allowUnlistedWeights(Model& model) {
  constexpr int firstWithUnlistedWeights = 4;
  if (model.irVersion >= firstWithUnlistedWeights) return;
  model.irVersion = firstWithUnlistedWeights;
  Graph graph = *model.graph;
  for (Value& value : graph.values) value.listedAsInput = false;
  model.graph = std::make_shared<const Graph>(std::move(graph));
}

}  // namespace
}  // namespace rewriting

Rewritten rewrite(const Model& model, const Recipe& recipe, const std::stop_token& stop) {
  Model edited = applyEdits(model, recipe.edits);
  if (rewriting::firstInvalid(edited)) return {std::move(edited)};  // it can still be drawn
  return rewriting::Driver(edited, recipe, false, stop).run();
}

Rewritten rewriteForExport(const Model& model, const Recipe& recipe, const std::stop_token& stop) {
  Model edited = applyEdits(model, recipe.edits);
  if (const Problem* problem = rewriting::firstInvalid(edited)) {
    throw Error(Error::Kind::BadInput, problem->message, problem->node);
  }
  rewriting::allowUnlistedWeights(edited);
  return rewriting::Driver(edited, recipe, true, stop).run();
}

}  // namespace fusescope
