#include "optimizer/rewrite/driver.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "model/inference.h"
#include "optimizer/fusion/switches.h"
#include "optimizer/rewrite/editor.h"
#include "optimizer/rewrite/opset.h"
#include "optimizer/rewrite/respelling.h"
#include "optimizer/rewrite/rules.h"
#include "optimizer/rewrite/weight_cache.h"

namespace fusescope::rewriting {
namespace {

/// One rewrite can open the way for another. Real models settle in three or four rounds, and in two or three passes.
constexpr int maxRounds = 40;
constexpr int maxPasses = 12;
constexpr int firstWithBroadcasting = 7;

using Rules = std::vector<const Rule*>;

/// The chief original of each node.
std::vector<NodePath> nodesConcerned(const Node& root, const Outcome& outcome) {
  const auto* replacement = std::get_if<Replacement>(&outcome);
  std::vector<NodePath> paths;
  std::set<NodePath> known;
  for (const Node* node : replacement ? replacement->matched : std::vector{&root}) {
    if (!node->origins.empty() && known.insert(node->origins[0]).second) paths.push_back(node->origins[0]);
  }
  return paths;
}

bool isRoot(const Rule& rule, const Node& node) {
  if (rule.roots.empty()) return true;
  return isAnyOf(&node, rule.roots) && node.input(0) != none && !node.outputs.empty() && node.outputs[0] != none;
}

/// A pass edits each graph with the types that were inferred before it. Passes go on until one changes nothing.
class Driver {
 public:
  Driver(const Model& model, const Errand& errand)
      : m_errand(errand), m_model(model), m_ledger{.names = Names(*model.graph)}, m_opset(model.opset()) {
    for (const Tier tier : tiers()) {
      Rules& active = m_tiers.emplace_back();
      std::ranges::copy_if(tier, std::back_inserter(active),
                           [&](const Rule* rule) { return rule->match && isActive(*rule); });
    }
    m_tiers.push_back(errand.trial.moreRules);
  }

  Rewritten run() && {
    if (std::ranges::all_of(m_tiers, &Rules::empty) && !isActive(unusedWeights)) return {std::move(m_model)};
    const Model given = m_model;
    for (int pass = 0; pass < maxPasses; ++pass) {
      m_model = inferCertainTypes(std::move(m_model));
      m_refused.clear();  // only those that still hold at the end are of interest
      m_opsetObstacles.clear();
      const std::size_t before = m_applied.size();
      Graph graph = edited(*m_model.graph, true);
      if (m_applied.size() > before) m_model.graph = std::make_shared<const Graph>(std::move(graph));
      const bool isLast = m_applied.size() == before || pass + 1 == maxPasses;
      if (isLast && !(m_errand.exporting && makeStandard())) break;
    }
    std::vector<Decision> forgone = surveyIdleRules();
    Model model = m_applied.empty() ? given : inferTypes(std::move(m_model));
    std::ranges::move(m_refused, std::back_inserter(m_applied));
    return {std::move(model), std::move(m_applied), std::move(forgone)};
  }

 private:
  /// The state of the work on one graph.
  struct Sheet {
    Editor editor;
    bool isMain = false;
    std::size_t edits = 0;
    std::map<const Rule*, std::size_t> editsAtSweep;
    std::map<const Rule*, std::vector<Decision>> refused;
  };

  [[nodiscard]] bool isActive(const Rule& rule) const {
    return isOn(m_errand.recipe, rule.about, m_errand.exporting) &&
           (rule.anyOpset || m_model.opset() >= firstWithBroadcasting);
  }

  [[nodiscard]] bool mayGoOn() const { return m_applied.size() < m_errand.trial.mostRewrites; }

  [[nodiscard]] bool isForOnnxRuntime() const { return m_errand.recipe.target == "onnxruntime"; }

  Graph edited(const Graph& graph, bool isMain) {
    Sheet sheet{.editor = Editor(m_model, graph, m_ledger), .isMain = isMain};
    settle(sheet, m_tiers.size());
    for (const NodeId id : sheet.editor.order()) editBodies(sheet.editor, id);
    for (const Rules& tier : m_tiers) {
      for (const Rule* rule : tier) std::ranges::move(sheet.refused[rule], std::back_inserter(m_refused));
    }
    const bool dropsWeights = isActive(unusedWeights) && mayGoOn() && !sheet.editor.spareWeights().empty();
    if (dropsWeights) m_applied.push_back({.rule = std::string(unusedWeights.about.name), .applied = true});
    return std::move(sheet.editor).finish(dropsWeights);
  }

  void editBodies(Editor& editor, NodeId id) {
    const Node& node = editor.graph().nodes[id];
    if (!isAnyOf(&node, "If Loop Scan")) return;
    for (std::size_t slot = 0; slot < node.attributes.size(); ++slot) {
      if (const auto* body = std::get_if<GraphPtr>(&node.attributes[slot].value)) {
        editor.setBody(id, slot, edited(**body, false));
      }
    }
  }

  /// Finds where the rules that are off would apply to the main graph. Those that exports leave out count as refusals,
  /// and the others are returned.
  std::vector<Decision> surveyIdleRules() {
    std::vector<Decision> forgone;
    for (const Rule* rule : tiers() | std::views::join) {
      const std::string name(rule->about.name);
      const bool isLeftOut =
          m_errand.exporting && isOn(m_errand.recipe, rule->about) && !isOn(m_errand.recipe, rule->about, true);
      const bool isForgone =
          !m_errand.exporting && rule->about.kind != Kind::CleanUp && m_errand.recipe.fusionOff.contains(name);
      if ((!isLeftOut && !isForgone) || m_model.opset() < firstWithBroadcasting) continue;
      const Scope scope{*m_model.graph, m_model.opset(), m_errand.exporting, isForOnnxRuntime()};
      for (const Node& node : m_model.graph->nodes) {
        const Outcome outcome = isRoot(*rule, node) ? match(*rule, scope, node) : NoMatch{};
        if (!std::holds_alternative<Replacement>(outcome)) continue;
        Decision& decision = (isLeftOut ? m_refused : forgone).emplace_back(name, false, nodesConcerned(node, outcome));
        if (isLeftOut) decision.reason = formatted("it makes ONNX Runtime slower (allow it with --fusion-on {})", name);
      }
    }
    return forgone;
  }

  /// Until the first `count` tiers have nothing left to do.
  void settle(Sheet& sheet, std::size_t count) {
    for (int round = 0; count > 0 && round < maxRounds; ++round) {
      settle(sheet, count - 1);
      const std::size_t before = sheet.edits;
      for (const Rule* rule : m_tiers[count - 1]) sweep(sheet, *rule);
      if (sheet.edits == before) break;
    }
  }

  void sweep(Sheet& sheet, const Rule& rule) {
    const auto [last, isFirst] = sheet.editsAtSweep.try_emplace(&rule, sheet.edits);
    if (!isFirst && std::exchange(last->second, sheet.edits) == sheet.edits) return;
    sheet.refused[&rule].clear();
    const Scope scope{sheet.editor.graph(), m_model.opset(), m_errand.exporting, isForOnnxRuntime()};
    std::vector<NodeId> order = sheet.editor.order();
    if (rule.backwards) std::ranges::reverse(order);
    for (const NodeId id : order) {
      if (!sheet.editor.isAlive(id) || !isRoot(rule, scope.graph.nodes[id])) continue;
      throwIfCancelled(m_errand.stop);
      if (mayGoOn()) visit(sheet, rule, scope, scope.graph.nodes[id]);
    }
  }

  void visit(Sheet& sheet, const Rule& rule, const Scope& scope, const Node& node) {
    Outcome outcome = match(rule, scope, node);
    if (std::holds_alternative<NoMatch>(outcome)) return;

    Decision decision{.rule = std::string(rule.about.name), .nodes = nodesConcerned(node, outcome)};
    auto* replacement = std::get_if<Replacement>(&outcome);
    std::optional<std::string> reason =
        replacement ? sheet.editor.obstacle(*replacement) : std::get<Refusal>(outcome).reason;
    // A body's outputs are nearly all Identities that have to stay.
    if (reason && !sheet.isMain && node.is("Identity")) return;
    decision.isSwitchedOff = !reason && isOffAt(m_errand.recipe, decision.rule, decision.nodes);
    if (decision.isSwitchedOff) {
      reason = "it is switched off here";
      const auto isChoice = [&](const NodePath& path) { return isOffAt(m_errand.recipe, decision.rule, {&path, 1}); };
      std::ranges::stable_partition(decision.nodes, isChoice);  // the remedy goes by the first
    }
    if (!reason) reason = admitOpset(*replacement);
    if (reason) {
      decision.reason = std::move(*reason);
      sheet.refused[&rule].push_back(std::move(decision));
      return;
    }
    commit(sheet, decision.rule, std::move(*replacement));
    decision.applied = true;
    m_applied.push_back(std::move(decision));
  }

  void commit(Sheet& sheet, std::string_view rule, Replacement replacement) {
    WeightCache* cache = sheet.isMain ? m_errand.cache : nullptr;
    const std::vector<int> serials = cache ? cache->share(rule, replacement) : std::vector<int>();
    for (const Replacement::NewNode& fresh : replacement.nodes) {
      if (fresh.node.domain == onnxRuntimeDomain) m_model.opsets.try_emplace(fresh.node.domain, 1);
    }
    const std::vector<ValueId> ids = sheet.editor.commit(std::move(replacement));
    for (std::size_t i = 0; i < serials.size(); ++i) cache->name(serials[i], sheet.editor.graph().values[ids[i]].name);
    ++sheet.edits;
  }

  /// A constant that cannot be read, say for a missing file, is reported by whatever runs or writes the model.
  static Outcome match(const Rule& rule, const Scope& scope, const Node& node) {
    try {
      return rule.match(scope, node);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::BadInput) throw;
      return Refusal{error.what()};
    }
  }

  /// Moves an export to the opset that the new operators need, or says why it cannot.
  std::optional<std::string> admitOpset(const Replacement& replacement) {
    if (!m_errand.exporting) return std::nullopt;
    for (const Replacement::NewNode& fresh : replacement.nodes) {
      const int needed = opsetOf(fresh.node);
      if (needed <= m_opset || (fresh.heirOf && fresh.heirOf->op == fresh.node.op) || !fresh.node.origins.empty())
        continue;
      std::optional<std::string> obstacle = obstacleTo(needed);
      if (!obstacle) m_opset = needed;
      if (obstacle && !(isForOnnxRuntime() && hasOnnxRuntimeSpelling(fresh.node))) return obstacle;
    }
    return std::nullopt;
  }

  std::optional<std::string> obstacleTo(int opset) {
    if (opset > m_errand.recipe.opset) {
      return formatted("its operator needs opset {0}, and the export stays below that (allow it with --opset {0})",
                       opset);
    }
    const auto [known, isNew] = m_opsetObstacles.try_emplace(opset);
    if (isNew) known->second = obstacleToOpset(m_model, opset);
    return known->second;
  }

  /// Turns what only our own back ends would understand into valid ONNX. False if there was nothing to do.
  bool makeStandard() {
    const GraphPtr before = m_model.graph;
    if (m_opset != m_model.opset()) m_model = inferCertainTypes(raiseOpset(m_model, m_opset, m_ledger));
    m_model = respelledForExport(m_model, m_ledger);
    return m_model.graph != before;
  }

  const Errand& m_errand;
  Model m_model;
  Ledger m_ledger;
  std::vector<Rules> m_tiers;  ///< of the rules that are switched on
  int m_opset;                 ///< of the result
  std::map<int, std::optional<std::string>> m_opsetObstacles;
  std::vector<Decision> m_applied;
  std::vector<Decision> m_refused;
};

}  // namespace

Rewritten drive(const Model& model, const Errand& errand) { return Driver(model, errand).run(); }

}  // namespace fusescope::rewriting
