// What a Recipe's precisions are and do, and the search that found them.
#include <cmath>

#include "model/units.h"
#include "optimizer/precision/choices.h"
#include "renderers/charts/trial_chart.h"
#include "renderers/report/sections.h"

namespace fusescope::report {
namespace {

Cell errorCell(double error) {
  if (!std::isfinite(error)) return {.text = "not finite", .tone = Tone::Loss, .number = 1e300};
  return {.text = formatNumber(error), .number = error};
}

Cell budgetCell(double share) {
  if (!std::isfinite(share)) return {.text = "missed", .tone = Tone::Loss, .number = 1e300};
  return {formatPercent(share), share <= 1 ? "" : "missed", share <= 1 ? Tone::Gain : Tone::Loss, share};
}

/// A long table starts folded.
Table foldedIfLong(Table table, std::string_view noun) {
  constexpr std::size_t mostShown = 20;
  if (table.rows.size() > mostShown) table.fold = counted(std::ssize(table.rows), noun);
  return table;
}

Facts precisionChoicesOf(const Recipe& recipe) {
  Facts facts;
  for (const OptionChange& change : briefChangesBetween({}, {.precisions = recipe.precisions, .budget = recipe.budget}))
    facts.rows.emplace_back(change.name, change.after);
  return facts;
}

Table nodesPerPrecision(std::span<const PrecisionDecision> decisions) {
  Table table{{"Precision", ">Nodes", ">Share"}};
  for (const auto& [precision, count] : countsOf(decisions)) {
    const double share = static_cast<double>(count) / static_cast<double>(decisions.size());
    table.rows.push_back(
        {{{std::string(nameOf(precision))}, {.text = formatInteger(count), .number = count}, shareCell(share)}});
  }
  return table;
}

/// Those that differ from the model's choice, or about which there is something to say.
Table exceptionsOf(const Report& report, std::span<const PrecisionDecision> decisions) {
  const Precision usual = precisionNamed(report.run->recipe.precisions.types.all);
  std::map<NodePath, std::string> reasons;
  if (report.search) {
    for (const KeptNode& kept : report.search->kept) reasons[kept.nodes.at(0)] = kept.reason;
  }
  const std::map<NodePath, int> clusters = clustersByNode(*report.run);
  Table table{{"Node", "Precision", "Why"}};
  for (const PrecisionDecision& each : decisions) {
    if (each.nodes.empty() || (each.wanted == usual && each.remark.empty())) continue;
    const NodePath& chief = each.nodes[0];
    const bool isTheSearchs = reasons.contains(chief);
    table.rows.push_back({{{labelIn(*report.outline, chief)},
                           {std::string(nameOf(each.given))},
                           {isTheSearchs ? reasons[chief] : each.rule, each.remark}}});
    if (clusters.contains(chief)) table.rows.back().clusters = {clusters.at(chief)};
  }
  return table;
}

void addVerdict(Table& table, const std::string& where, const Verdict& verdict) {
  for (const OutputVerdict& output : verdict.outputs) {
    table.rows.push_back({{{output.name},
                           {.text = where, .tone = Tone::Muted},
                           errorCell(output.difference.relative),
                           errorCell(output.difference.absolute),
                           {joined(output.checks, ", ", [](const BoundCheck& check) { return check.describe(); })},
                           budgetCell(output.share)}});
  }
}

Figure plotOf(const SearchResult& search) {
  const bool isTimed = search.settings.goal == SearchGoal::Latency &&
                       std::ranges::any_of(search.trials, [](const auto& trial) { return trial.latency.has_value(); });
  TrialPlot plot{.cost = isTimed ? TrialPlot::Cost::Milliseconds : TrialPlot::Cost::Bytes,
                 .errorTitle = "Error, as a multiple of the budget",
                 .budget = 1,
                 .chosen = search.best ? static_cast<int>(*search.best) : none};
  for (const SearchTrial& trial : search.trials) {
    plot.points.push_back(
        {trial.cost(isTimed ? SearchGoal::Latency : SearchGoal::Size).value_or(NAN), trial.share, trial.passes()});
  }
  return {"Each trial's error against its cost",
          [plot](const Theme& theme) { return trialChart(plot, {1000, 340}, theme).drawing; }};
}

Table trialsOf(const SearchResult& search) {
  const std::vector<std::size_t> front = paretoFront(search.trials, search.settings.goal);
  Table table{{">Trial", "What", ">Kept", ">Error", ">Budget used", ">Size", ">Latency"}};
  for (const SearchTrial& trial : search.trials) {
    const bool isOnFront = std::ranges::contains(front, trial.number);
    table.rows.push_back({{{.text = std::to_string(trial.number + 1), .number = trial.number},
                           {trial.label, trial.number == search.best ? "chosen"
                                         : isOnFront                 ? "on the front"
                                                                     : ""},
                           {.text = std::to_string(trial.kept), .number = trial.kept},
                           errorCell(trial.error),
                           budgetCell(trial.share),
                           figureCell(trial.bytes, formatBytes),
                           trial.latency ? timingCell(*trial.latency) : figureCell({}, formatMilliseconds)}});
  }
  return table;
}

}  // namespace

Section precisionOf(const Report& report) {
  const Recipe& recipe = report.run->recipe;
  if (!choosesPrecision(recipe)) return {};
  Section section{"precision", "Precision", {precisionChoicesOf(recipe)}};
  std::vector<Block>& blocks = section.blocks;
  std::vector<std::string> warnings = report.search ? report.search->warnings : std::vector<std::string>();
  if (report.precisionCheck) {
    Table table{{"Output", "On", ">Relative error", ">Absolute error", "Budget", ">Used"}};
    for (const auto& [runtime, verdict] : report.precisionCheck->verdicts) addVerdict(table, runtime, verdict);
    if (report.search && report.search->heldOut) addVerdict(table, "the samples held out", *report.search->heldOut);
    blocks.insert(blocks.end(), {Heading{"Error"}, std::move(table)});
    if (!report.search) warnings = report.precisionCheck->warnings;
  }
  for (const std::string& warning : warnings)
    blocks.emplace_back(Paragraph{"Warning: " + warning + ".", Tone::Warning});
  if (!report.plan) return section;

  const std::vector<PrecisionDecision>& decisions = report.search ? report.search->decisions : report.plan->precisions;
  blocks.insert(blocks.end(), {Heading{"Nodes"}, nodesPerPrecision(decisions)});
  if (Table exceptions = exceptionsOf(report, decisions); !exceptions.rows.empty())
    blocks.emplace_back(foldedIfLong(std::move(exceptions), "exception"));
  return section;
}

Section searchOf(const Report& report) {
  if (!report.search) return {};
  const SearchResult& search = *report.search;
  const SearchSettings& settings = search.settings;
  Section section{"search",
                  "Search",
                  {Paragraph{formatted("To {} by {}, for the least {}, in {}: {}.", nameOf(settings.to),
                                       searchMethodNames()[std::to_underlying(settings.method)],
                                       searchGoalNames()[std::to_underlying(settings.goal)],
                                       counted(static_cast<std::int64_t>(search.runs), "run"), search.describe())}}};
  for (const std::string& note : search.notes)
    section.blocks.emplace_back(Paragraph{"Note: " + note + ".", Tone::Muted});
  section.blocks.insert(section.blocks.end(), {plotOf(search), foldedIfLong(trialsOf(search), "trial")});
  return section;
}

}  // namespace fusescope::report
