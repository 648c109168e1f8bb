#include "profiler/search/remedies.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/inference.h"
#include "optimizer/precision/choices.h"
#include "profiler/inputs.h"

namespace fusescope::search {
namespace {

/// Against fp32.
struct Widths {
  double products = 1;
  double activations = 1;
  double weights = 1;
};

Widths widthsOf(Precision precision) {
  switch (precision) {
    case Precision::Int8Weights: return {1, 1, 0.25};
    case Precision::Int4Weights: return {1, 1, 0.125};
    case Precision::Fp16:
    case Precision::Bf16: return {0.5, 0.5, 0.5};
    case Precision::Int8: return {0.35, 0.25, 0.25};
    default: return {};
  }
}

double countedSize(const Cost& cost, Precision precision) {
  return sizeof(float) * static_cast<double>(cost.parameters) * widthsOf(precision).weights;
}

/// In multiply-accumulates of fp32. A table's rows are not all read, so only the weights of products count.
double countedTime(const Cost& cost, Precision precision) {
  constexpr double macsForByte = 4;
  const Widths widths = widthsOf(precision);
  const double bytes = (static_cast<double>(cost.inputBytes + cost.outputBytes) * widths.activations) +
                       (cost.macs > 0 ? countedSize(cost, precision) : 0);
  return (static_cast<double>(cost.macs) * widths.products) + (macsForByte * bytes);
}

/// Of each node of the main graph, by the name of its first result.
std::map<std::string, Cost> costsOfNodes(const Model& model) {
  std::map<std::string, Cost> costs;
  for (const Node& node : model.graph->nodes) {
    if (!node.outputs.empty() && node.outputs[0] != none)
      costs[model.graph->values[node.outputs[0]].name] = costOf(*model.graph, node, model.opset());
  }
  return costs;
}

/// The results of the nodes for which the user has chosen. They are those that do not follow the choice for the model.
std::set<std::string> resultsChosenByUser(const Examiner& examiner, Recipe recipe) {
  recipe.precisions.types.all = nameOf(Precision::Own);
  std::set<std::string> results;
  for (const PrecisionDecision& decision : examiner.retyped(recipe).decisions) {
    if (decision.wanted != Precision::Own) results.insert(decision.result);
  }
  return results;
}

/// Errors are measured in the main graph, so a node in a body gets that of its If or Loop, or else the mean.
double errorOf(const NodePath& node, const std::map<NodePath, double>& errors) {
  if (const auto found = errors.find(NodePath{{node.steps.at(0)}}); found != errors.end()) return found->second;
  if (node.steps.size() == 1) return 0;
  double sum = 0;
  for (const double error : errors | std::views::values) sum += std::isfinite(error) ? error : 0;
  return sum / static_cast<double>(std::max<std::size_t>(errors.size(), 1));
}

}  // namespace

bool Remedy::isUrgent() const { return !std::isfinite(addedError.value_or(0)); }

Remedies::Remedies(Examiner& examiner, const Recipe& lowered, const SearchSettings& settings)
    : m_examiner(examiner), m_lowered(lowered), m_settings(settings) {
  const Model& base = examiner.base();
  const std::map<std::string, Cost> costs =
      costsOfNodes(specialize(base, resolveShapes(base, {}, examiner.samples().at(0))));
  for (const Cost& cost : costs | std::views::values) m_whole += cost;

  const std::set<std::string> chosen = resultsChosenByUser(examiner, lowered);
  std::map<NodePath, std::size_t> places;
  for (const PrecisionDecision& decision : examiner.retyped(lowered).decisions) {
    const bool isLowered = decision.given != Precision::Own && decision.given != Precision::Fp32;
    if (!isLowered || decision.wanted != settings.to || decision.nodes.empty() || chosen.contains(decision.result))
      continue;
    const auto [place, isNew] = places.try_emplace(decision.nodes[0], m_candidates.size());
    if (isNew) m_candidates.push_back({decision.nodes});
    if (const auto cost = costs.find(decision.result); cost != costs.end())
      m_candidates[place->second].cost += cost->second;
  }
}

// The other goal counts a little too, so that nothing is given away for no gain.
double Remedies::costIn(const Candidate& candidate, Precision precision) const {
  constexpr double otherGoal = 0.25;
  constexpr double anyChange = 1e-4;
  const auto growthOf = [&](double (*count)(const Cost&, Precision)) {
    return std::max(count(candidate.cost, precision) - count(candidate.cost, m_settings.to), 0.0) /
           std::max(count(m_whole, m_settings.to), 1.0);
  };
  const double time = growthOf(countedTime);
  const double size = growthOf(countedSize);
  return anyChange + (m_settings.goal == SearchGoal::Latency ? time + (otherGoal * size) : size + (otherGoal * time));
}

std::map<NodePath, double> Remedies::errorsIn(Precision precision, const Monitor& monitor) const {
  Recipe recipe = m_lowered;
  recipe.precisions.types.all = nameOf(precision);
  std::map<NodePath, double> errors;
  for (const AddedError& added : m_examiner.addedErrors(recipe, monitor)) {
    if (added.nodes.empty()) continue;
    double& error = errors[added.nodes[0]];
    error = std::isnan(added.difference.noise) ? INFINITY : std::max(error, added.difference.noise);
  }
  return errors;
}

std::vector<Remedy> Remedies::alongGraph() const {
  const Precision fallback = m_settings.fallback.value_or(Precision::Fp32);
  std::vector<Remedy> remedies;
  remedies.reserve(m_candidates.size());
  for (const Candidate& each : m_candidates) remedies.push_back({each.nodes, fallback, {}, costIn(each, fallback)});
  return remedies;
}

// Independent errors add up in squares, so what a remedy takes away is a difference of squares.
std::vector<Remedy> Remedies::mostPromisingFirst(std::size_t& runs, const Monitor& monitor) const {
  const Precision fallback = m_settings.fallback.value_or(Precision::Fp32);
  const bool hasHalfway =
      !m_settings.fallback && std::ranges::contains(fallbacksFrom(m_settings.to), Precision::Int8Weights);
  const std::map<NodePath, double> errors = errorsIn(m_settings.to, monitor);
  const auto halfwayErrors = hasHalfway ? errorsIn(Precision::Int8Weights, monitor) : std::map<NodePath, double>();
  runs += hasHalfway ? 2 : 1;

  std::vector<std::pair<double, Remedy>> ranked;
  for (const Candidate& each : m_candidates) {
    const double error = errorOf(each.nodes[0], errors);
    Remedy whole{each.nodes, fallback, error, costIn(each, fallback)};
    double worth = error * error / whole.cost;
    if (const auto halfwayError = halfwayErrors.find(each.nodes[0]); halfwayError != halfwayErrors.end()) {
      const Remedy halfway{each.nodes, Precision::Int8Weights, error, costIn(each, Precision::Int8Weights)};
      const double left = std::pow(std::min(halfwayError->second, error), 2);
      if (std::isfinite(left)) {
        ranked.emplace_back(std::max(worth, ((error * error) - left) / halfway.cost), halfway);
        if (whole.cost > halfway.cost) worth = std::min(worth, left / (whole.cost - halfway.cost));
      }
    }
    ranked.emplace_back(worth, std::move(whole));
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.first; });
  return ranked | std::views::values | std::ranges::to<std::vector>();
}

std::vector<Remedy> inEffect(std::span<const Remedy> remedies) {
  std::map<NodePath, Remedy> last;
  for (const Remedy& remedy : remedies) last.insert_or_assign(remedy.nodes[0], remedy);
  return last | std::views::values | std::ranges::to<std::vector>();
}

Recipe withRemedies(Recipe recipe, std::span<const Remedy> remedies, const Model& original) {
  std::map<Precision, std::vector<NodePath>> chiefs;
  for (const Remedy& remedy : inEffect(remedies)) chiefs[remedy.precision].push_back(remedy.nodes[0]);
  for (const auto& [precision, nodes] : chiefs)
    chooseFor(recipe.precisions.types.byNode, nameOf(precision), original, nodes);
  return recipe;
}

}  // namespace fusescope::search
