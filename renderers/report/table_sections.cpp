// Clusters, decisions and other runs.
#include <numeric>

#include "model/units.h"
#include "optimizer/fusion/switches.h"
#include "optimizer/fusion/tally.h"
#include "renderers/report/sections.h"

namespace fusescope::report {
namespace {

Cell countCell(std::int64_t count) {
  return figureCell(count, [](double value) { return formatInteger(static_cast<std::int64_t>(value)); });
}

Cell ordinalCell(int number) { return {.text = std::to_string(number), .tone = Tone::Muted, .number = number}; }

Table::Row clusterRow(const MeasuredCluster& cluster, int place, double total, double longest) {
  const double time = cluster.milliseconds;
  Cell share = figureCell(total > 0 ? time / total : 0, formatPercent);
  share.bar = longest > 0 ? time / longest : 0;
  return {{ordinalCell(place + 1),
           {cluster.summary, cluster.name},
           {.text = formatMilliseconds(time), .number = time},
           share,
           figureCell(time > 0 ? 2e-6 * static_cast<double>(cluster.macs) / time : 0, formatNumber),
           figureCell(cluster.ownBytes, formatBytes),
           figureCell(cluster.liveBytes, formatBytes),
           {.text = cluster.backend, .tone = Tone::Muted}},
          {place}};
}

/// The first few, and how many more there are.
std::string namesOf(std::span<const NodePath> nodes, const NodeOutline& outline, std::size_t most) {
  const std::string names =
      joined(nodes | std::views::take(most), ", ", [&](const NodePath& node) { return nameIn(outline, node); });
  return nodes.size() > most ? formatted("{} and {} more", names, nodes.size() - most) : names;
}

Table placesTable(const Report& report, bool applied) {
  const std::map<NodePath, int> owners = clustersByNode(*report.run);
  Table table{{"Pattern", "Nodes"}};
  if (!applied) table.columns.emplace_back("Why not");
  for (const Decision& decision : report.decisions) {
    if (decision.applied != applied) continue;
    Table::Row& row = table.rows.emplace_back();
    row.cells = {{decision.rule}, {namesOf(decision.nodes, *report.outline, 3)}};
    if (!applied) row.cells.push_back({decision.reason, decision.isSwitchedOff ? "by choice" : ""});
    if (!decision.nodes.empty() && owners.contains(decision.nodes[0])) row.clusters = {owners.at(decision.nodes[0])};
  }
  table.fold = formatted("{} at {}", applied ? "Applied" : "Refused", counted(std::ssize(table.rows), "place"));
  return table;
}

}  // namespace

Section rankingOf(const Report& report) {
  if (!report.ranking || report.ranking->empty()) return {};
  double largest = 0;
  for (const PatternGain& each : *report.ranking) largest = std::max(largest, std::abs(each.gain()));

  Table table{{"Pattern", ">Applied", ">Without it", ">With it", ">Saves", ">Time with it"}};
  for (const PatternGain& each : *report.ranking) {
    if (!each.failure.empty()) {
      table.rows.push_back(
          {{{each.pattern, "not measured: " + each.failure}, countCell(each.occurrences), {}, {}, {}, {}}});
      continue;
    }
    const Cell verdict = verdictCell(each.change());
    const Cell saving{.text = formatDifference(each.gain()),
                      .detail = "± " + formatMilliseconds(each.noise()),
                      .tone = verdict.tone,
                      .number = each.gain(),
                      .bar = largest > 0 ? std::abs(each.gain()) / largest : 0};
    table.rows.push_back({{{each.pattern},
                           countCell(each.occurrences),
                           timingCell(each.without),
                           timingCell(each.with),
                           saving,
                           verdict}});
  }
  const std::string method = formatted(
      "Each was switched off alone, and raced against this Recipe on {}. Patterns depend on each other, so the "
      "savings do not add up.",
      report.run->device());
  return {"ranking", "What each pattern is worth", {Paragraph{method, Tone::Muted}, std::move(table)}};
}

Section clustersOf(const Report& report) {
  const std::vector<MeasuredCluster>& clusters = report.run->clusters;
  if (clusters.empty()) return {};
  std::vector<int> order(clusters.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(), [&](int place) { return clusters[place].milliseconds; });
  const double total = report.run->clusterMilliseconds();
  Table table{{">#", "Cluster", ">Time", ">Share", ">GFLOP/s", ">Own memory", ">Live memory", "Ran on"}};
  for (const int place : order)
    table.rows.push_back(clusterRow(clusters[place], place, total, clusters[order[0]].milliseconds));
  const std::string device = report.run->deviceUse.device.label();
  return {"clusters",
          "Clusters",
          {Paragraph{formatted("The slowest first. Their times sum to {}{}.", formatMilliseconds(total),
                               device.empty() ? "" : " on " + device),
                     Tone::Muted},
           std::move(table)}};
}

Section decisionsOf(const Report& report) {
  Table table{{"Pattern", ">Applied", ">Refused", "What it does"}};
  for (const FusionSwitch& rule : fusionSwitches()) {
    const Tally tally = tallyOf(report.decisions, rule.name);
    const Recipe& recipe = report.run->recipe;
    const bool isOff = !isOn(recipe, rule) && isOn({}, rule);
    if (tally.isEmpty() && !isOff) continue;
    const std::string remark = isOff ? "switched off" : tally.off > 0 ? "off at " + counted(tally.off, "place") : "";
    table.rows.push_back({{{std::string(rule.name), remark},
                           countCell(tally.applied),
                           countCell(tally.refused),
                           {.text = std::string(rule.description), .tone = Tone::Muted}}});
  }
  Section section{"fusion", "Applied and refused"};
  section.blocks.push_back(table.rows.empty() ? Block(Paragraph{"No pattern matched."}) : Block(std::move(table)));
  for (const bool applied : {false, true}) {
    if (Table places = placesTable(report, applied); !places.rows.empty())
      section.blocks.emplace_back(std::move(places));
  }
  return section;
}

Section baselineOf(const Report& report) {
  if (!report.baseline) return {};
  const Run& before = *report.baseline;
  const RunComparison comparison = compareRuns(report.baseline, report.run);
  Section section{"baseline", "Against the baseline"};
  for (const std::string& caveat : comparison.caveats)
    section.blocks.emplace_back(Paragraph{"The two runs had " + caveat + ".", Tone::Warning});

  const auto describe = [](const Timing& timing) { return timingCell(timing).text + " " + timingCell(timing).detail; };
  Facts facts{{{"Baseline", report.baselineName + (before.time.empty() ? "" : ", measured " + before.time)},
               {"Latency", formatted("{} → {}: {}", describe(before.latency), describe(report.run->latency),
                                     comparison.latency.verdict())}}};
  if (!before.note.empty()) facts.rows.emplace_back("Its note", before.note);
  const auto valueOf = [](const std::string& text) { return text.empty() ? "(none)" : text; };
  if (!before.modelHash.empty()) {  // an early file has neither that nor its Recipe
    for (const OptionChange& change : briefChangesBetween(before.recipe, report.run->recipe))
      facts.rows.emplace_back(change.name, formatted("{} → {}", valueOf(change.before), valueOf(change.after)));
  }
  section.blocks.emplace_back(std::move(facts));

  double largest = 0;
  for (const RunComparison::Group& group : comparison.groups)
    largest = std::max(largest, std::abs(group.time.difference()));
  Table table{{"Clusters that share nodes", ">Before", ">After", ">Difference", ">Verdict"}};
  for (const RunComparison::Group& group : comparison.groups) {
    const TimeChange& time = group.time;
    const Cell verdict = verdictCell(time);
    const Cell difference{.text = formatDifference(time.difference()),
                          .tone = verdict.tone,
                          .number = time.difference(),
                          .bar = largest > 0 ? std::abs(time.difference()) / largest : 0};
    table.rows.push_back({{{group.work, group.name},
                           figureCell(time.before, formatMilliseconds),
                           figureCell(time.after, formatMilliseconds),
                           difference,
                           verdict},
                          group.after});
  }
  if (!table.rows.empty()) section.blocks.emplace_back(std::move(table));
  return section;
}

Section runsOf(const Report& report) {
  if (report.runs.size() < 2) return {};
  Table table{{">#", "Choices", "Shapes", "Ran on", ">Latency", ">Peak memory", "Note"}};
  for (const RunPtr& run : report.runs) {
    std::vector<std::string> labels = labelsOf(*run, report.run->modelHash);
    if (run == report.baseline) labels.insert(labels.begin(), "the baseline");
    if (run == report.run) labels.insert(labels.begin(), "this report");
    table.rows.push_back({{ordinalCell(run->number),
                           {describeChoices(*run), joined(labels, "; ", std::identity())},
                           {.text = run->shapes(), .tone = Tone::Muted},
                           {.text = run->device(), .tone = Tone::Muted},
                           timingCell(run->latency),
                           figureCell(run->activationBytes, formatBytes),
                           {run->note}}});
  }
  return {"runs", "All runs", {std::move(table)}};
}

}  // namespace fusescope::report
