#include <algorithm>

#include "app/cli/console.h"
#include "app/cli/fusion_report.h"
#include "app/cli/loading.h"
#include "app/cli/reports.h"
#include "model/near_names.h"
#include "model/units.h"
#include "optimizer/fusion/obstacles.h"
#include "optimizer/fusion/switch_file.h"
#include "optimizer/fusion/tally.h"
#include "optimizer/node_choices.h"
#include "optimizer/option_values.h"
#include "optimizer/ships_on.h"
#include "profiler/shell.h"
#include "renderers/pattern/pattern_picture.h"
#include "renderers/report/report.h"

namespace fusescope::cli {
namespace {

const FusionSwitch& patternNamed(std::string_view name) {
  if (const FusionSwitch* found = findSwitch(spelling::normalized(name))) return *found;
  std::vector<std::string_view> names;
  for (const FusionSwitch& each : fusionSwitches()) names.push_back(each.name);
  throw badInput("--pattern: there is no pattern '{}'{}", name, suggestion(name, names));
}

/// Without `all`, only those that matched, or that the Recipe switches, are printed.
Json reportPatterns(std::span<const Decision> decisions, const Recipe& recipe, bool all) {
  static constexpr std::array kinds{"clean-up", "algebra", "recognition", "clustering"};
  const auto figure = [](std::int64_t count) { return count > 0 ? formatInteger(count) : ""; };
  const bool isExport = shipsOnOnnxRuntime(recipe);
  Table table{"Pattern", "Kind", "Is", ">Applied", ">Refused", "Does"};
  Json entries = Json::array();
  for (const FusionSwitch& each : fusionSwitches()) {
    const Tally tally = tallyOf(decisions, each.name);
    const bool on = isOn(recipe, each, isExport);
    const char* kind = kinds.at(std::to_underlying(each.kind));
    entries.push_back({{"name", each.name},
                       {"kind", kind},
                       {"description", each.description},
                       {"on", on},
                       {"in_exports", each.kind != FusionSwitch::Kind::Clustering && isOn(recipe, each, true)},
                       {"has_effect", hasEffect(each, recipe)},
                       {"applied", tally.applied},
                       {"refused", tally.refused},
                       {"switched_off", tally.off}});
    if (!all && tally.isEmpty() && on == isOn({}, each)) continue;
    std::string state = !hasEffect(each, recipe) ? "idle" : on ? "on" : "off";
    if (tally.off > 0) state = "off at " + formatInteger(tally.off);
    table.add({std::string(each.name), kind, state, figure(tally.applied), figure(tally.refused),
               std::string(each.description)});
  }
  table.print();
  return entries;
}

void printPlaces(const FusionSwitch& pattern, std::span<const Decision> decisions, const Loaded& loaded) {
  printHeading(std::string(pattern.name));
  printLine("  " + std::string(pattern.description));
  if (const std::string_view remark = remarkOn(pattern, loaded.recipe); !remark.empty())
    printLine(formatted("  Note: {}.", remark));
  if (tallyOf(decisions, pattern.name).isEmpty()) return;

  const NodeOutline outline = outlineOf(loaded.model);
  Table table{">Node", "At", "Outcome"};
  for (const Decision& decision : decisions) {
    if (decision.rule != pattern.name) continue;
    table.add({decision.nodes.empty() ? "" : decision.nodes[0].toString(), elided(placeOf(decision, outline), 60),
               decision.applied         ? "applied"
               : decision.isSwitchedOff ? "switched off"
                                        : "refused: " + decision.reason});
  }
  printLine();
  table.print();
}

/// Each edge between two clusters, or with `nodes` those into and out of their clusters.
Json reportEdges(const Plan& plan, const std::vector<NodePath>& nodes, const Loaded& loaded) {
  constexpr std::size_t longestFlags = 240;
  const auto isAskedFor = [&](const Cluster& cluster) {
    return nodes.empty() || std::ranges::any_of(cluster.origins, [&](const NodePath& node) {
             return std::ranges::binary_search(nodes, node);
           });
  };
  const auto titleOf = [](const Cluster& cluster) { return formatted("{} ({})", cluster.summary, cluster.name); };
  Json entries = Json::array();
  for (int reader = 0; reader < std::ssize(plan.clusters); ++reader) {
    const Cluster& to = plan.clusters[reader];
    for (int input = 0; input < std::ssize(to.inputs); ++input) {
      if (to.inputs[input].cluster == none) continue;
      const Cluster& from = plan.clusters[to.inputs[input].cluster];
      if (!isAskedFor(from) && !isAskedFor(to)) continue;
      const Obstacle obstacle = obstacleAt(plan, reader, input);
      Json& entry = entries.emplace_back(Json{{"from", from.name}, {"to", to.name}, {"reason", obstacle.reason}});
      printHeading(formatted("{} → {}", titleOf(from), titleOf(to)));
      printLine(formatted("  Not fused: {}.", obstacle.reason));
      if (obstacle.remedy == Obstacle::Remedy::None) continue;
      const std::string flags = flagsBetween(loaded.recipe, withRemedy(loaded.recipe, loaded.model, obstacle));
      entry.update({{"remedy", remedyText(obstacle)}, {"flags", flags}});
      printLine(formatted("  Remedy: {}{}", remedyText(obstacle),
                          flags.size() > longestFlags ? " (--json has its many flags)" : ": " + flags));
    }
  }
  if (entries.empty()) printLine("No edge runs between that and another cluster.");
  return entries;
}

/// Sorted; empty for "all".
std::vector<NodePath> nodesAskedAbout(const Arguments& arguments, const Model& model) {
  if (shipsOnOnnxRuntime(arguments.recipe))
    throw badInput("--why explains our own clusters, and the model ships on ONNX Runtime, which forms its own");
  if (std::ranges::contains(arguments.list("--why"), "all")) return {};
  spelling::Items items;
  for (const std::string& node : arguments.list("--why")) items.push_back("join@" + node);
  const NodeChoices typed = spelling::nodeChoicesFrom(items, std::array<std::string_view, 1>{"join"});
  std::vector<NodePath> nodes;
  for (const auto& [what, node] : withNodesLocated({.boundaries = typed}, model).boundaries) nodes.push_back(node.path);
  return nodes;
}

Json explainFusion(const Arguments& arguments) {
  const FusionSwitch* pattern = arguments.has("--pattern") ? &patternNamed(arguments.text("--pattern")) : nullptr;
  if (arguments.has("--picture")) {
    if (!pattern) throw badInput("--picture draws the example of a --pattern; give both");
    requireDrawingFormat(arguments.text("--picture"));
  }
  Loaded loaded = load(arguments);
  loaded.suggestMissingShapes();
  const Job job = planned(loaded, loaded.firstSample());
  const std::vector<Decision>& decisions = job.plan->decisions;

  Worker worker;
  Json result{{"model", loaded.file.string()}, {"input_shapes", job.recipe.inputShapes}};
  if (arguments.has("--why")) {
    const std::vector<NodePath> nodes = nodesAskedAbout(arguments, loaded.model);
    const PlanPtr plan = settledPlan(worker, job);
    result["edges"] = reportEdges(*plan, nodes, loaded);
  } else if (pattern) {
    printPlaces(*pattern, decisions, loaded);
  } else {
    printHeading(formatted("{}  {}", loaded.file.string(), describe(job.recipe.inputShapes)));
    result["patterns"] = reportPatterns(decisions, loaded.recipe, arguments.has("--all"));
  }
  result["decisions"] = jsonOf(decisions, loaded.model);

  if (arguments.has("--measure-each")) {
    const std::vector<PatternGain> ranking =
        rankPatterns(worker, job, loaded.model, effortOfRacer(arguments), terminalMonitor());
    printRanking(ranking);
    result["ranking"] = fusescope::jsonOf(ranking);
  }
  if (arguments.has("--picture")) {
    requireFonts();
    exportDrawing(PatternPicture::of(*pattern).drawing(480, Theme::light()), arguments.text("--picture"));
  }
  if (arguments.has("--write-switch-file")) writeSwitchFile(loaded.recipe, arguments.text("--write-switch-file"));
  return result;
}

}  // namespace

Command fusionCommand() {
  return {"fusion",
          "Says what each pattern did to a model, and why two clusters are not one.",
          {modelFlag,
           {"--all", "", "Lists the patterns that match nothing too."},
           {"--pattern", "NAME", "Lists each place where this pattern applied or was refused."},
           outputFlag("--picture", "Draws that pattern's example, before and after: .svg, .png or .pdf.",
                      Flag::Writes::OneFile),
           {"--why", "NODE",
            "Explains the edges around this node's cluster, or with `all` every edge. It can be repeated."},
           measureEachFlag,
           runsFlag,
           outputFlag("--write-switch-file", "Writes which patterns are on and off, for --fusion-switch-file.",
                      Flag::Writes::OneFile)},
          explainFusion};
}

}  // namespace fusescope::cli
