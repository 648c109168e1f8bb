#include "app/cli/search_report.h"

#include <cmath>
#include <set>

#include "app/cli/console.h"
#include "app/cli/reports.h"
#include "model/units.h"
#include "optimizer/precision/choices.h"
#include "profiler/runs/outline.h"

namespace fusescope::cli {
namespace {

std::string errorInWords(double error) { return std::isfinite(error) ? formatNumber(error) : "not finite"; }

void printKept(std::span<const KeptNode> kept) {
  constexpr std::size_t mostRows = 25;
  if (kept.empty()) return;
  Table table{"Kept", "In", "Why"};
  for (const KeptNode& node : kept | std::views::take(mostRows))
    table.add({elided(node.label, 70), std::string(nameOf(node.precision)), node.reason});
  if (kept.size() > mostRows) table.add({formatted("and {} more; --json lists them", kept.size() - mostRows)});
  printLine();
  table.print();
}

void printNeeds(const Verdict& verdict) {
  Table table{"Output", ">--max-error", ">or --atol", ">or --rtol"};
  for (const OutputVerdict& output : verdict.outputs) {
    table.add({elided(output.name, 50), errorInWords(output.difference.relative), errorInWords(output.atolNeeded),
               errorInWords(output.rtolNeeded)});
  }
  printHeading("What the closest trial would need");
  table.print();
}

Json jsonOfTrial(const SearchTrial& trial) {
  return {{"label", trial.label},
          {"kept", trial.kept},
          {"error", trial.error},
          {"budget_share", trial.share},
          {"passes", trial.passes()},
          {"bytes", trial.bytes},
          {"latency_ms", trial.latency ? Json(trial.latency->median) : Json()}};
}

/// Whether the search, the user or a lack of kernels has left them so.
std::vector<std::string> namesLeftWide(const SearchResult& result, const NodeOutline& outline) {
  std::set<NodePath> nodes;
  for (const KeptNode& kept : result.kept) nodes.insert_range(kept.nodes);
  for (const PrecisionDecision& decision : result.decisions) {
    if (decision.given == Precision::Fp32) nodes.insert_range(decision.nodes);
  }
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const NodePath& node : nodes) names.push_back(outline.at(node).key());
  return names;
}

}  // namespace

void printTrial(const SearchTrial& trial) {
  const auto line = [](const auto&... cells) {
    printLine(formatted("  {:>5}  {:>5}  {:>10}  {:>6}  {:>9}  {:>8}  {}", cells...));
  };
  if (trial.number == 0) line("Trial", "Kept", "Error", "Budget", "Size", "Latency", "What");
  line(trial.number + 1, trial.kept, errorInWords(trial.error), trial.passes() ? "met" : "missed",
       formatBytes(static_cast<double>(trial.bytes)), trial.latency ? formatMilliseconds(trial.latency->median) : "",
       trial.label);
}

void printSearch(const SearchResult& result) {
  if (!result.best) return;
  if (!result.isMet) {
    printNeeds(result.verdict);
    return;
  }
  const SearchTrial& best = result.trials.at(*result.best);
  printHeading(formatted("Trial {} is the best{}, after {}", best.number + 1, result.wasStopped ? " so far" : "",
                         counted(static_cast<std::int64_t>(result.runs), "run")));
  const auto onSamples = [](const Verdict& verdict) {
    return formatted("{}, on {}", verdict.describe(), counted(static_cast<std::int64_t>(verdict.samples), "sample"));
  };
  Table table{"", ""};
  table.add({"Error", onSamples(result.verdict)});
  if (result.heldOut)
    table.add({result.heldOutWereSeen ? "At first held out" : "Held out", onSamples(*result.heldOut)});
  if (best.latency && result.original.latency) {
    table.add({"Latency", formatted("{} → {}{}: {}", describe(*result.original.latency), describe(*best.latency),
                                    result.device.empty() ? " on our CPU back end" : onDevice(result.device),
                                    TimeChange::between(*result.original.latency, *best.latency).verdict())});
  }
  for (const std::string& note : result.notes) table.add({"Note", note});
  table.print();
  printKept(result.kept);
}

Json jsonOf(const SearchResult& result, const Model& original) {
  const SearchSettings& settings = result.settings;
  Json kept = Json::array();
  for (const KeptNode& node : result.kept)
    kept.push_back({{"nodes", node.names}, {"precision", nameOf(node.precision)}, {"reason", node.reason}});
  Json trials = Json::array();
  for (const SearchTrial& trial : result.trials) trials.push_back(jsonOfTrial(trial));
  return {{"to", nameOf(settings.to)},
          {"method", searchMethodNames()[std::to_underlying(settings.method)]},
          {"minimize", searchGoalNames()[std::to_underlying(settings.goal)]},
          {"met", result.isMet},
          {"stopped", result.wasStopped},
          {"runs", result.runs},
          {"kept_nodes", namesLeftWide(result, outlineOf(original))},
          {"kept", std::move(kept)},
          {"verdict", result.best ? jsonOf(result.verdict) : Json()},
          {"held_out", result.heldOut ? jsonOf(*result.heldOut) : Json()},
          {"held_out_were_seen", result.heldOutWereSeen},
          {"trials", std::move(trials)},
          {"best", result.best ? Json(*result.best) : Json()},
          {"pareto_front", paretoFront(result.trials, settings.goal)},
          {"notes", result.notes},
          {"warnings", result.warnings}};
}

}  // namespace fusescope::cli
