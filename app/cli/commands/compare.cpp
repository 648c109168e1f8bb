#include "profiler/compare.h"

#include "app/cli/console.h"
#include "app/cli/loading.h"
#include "app/cli/reports.h"
#include "model/onnx_file.h"
#include "model/units.h"

namespace fusescope::cli {
namespace {

constexpr std::size_t comparedRows = 20;

Json reportStructure(const CompareRequest& request, const ModelDiff& diff, std::size_t limit) {
  using enum ModelDiff::Change;
  static constexpr auto words = std::to_array<const char*>({"same", "changed", "removed", "added"});
  const auto label = [](const Model& model, NodeId id) {
    return id == none ? Json() : Json(model.graph->nodes[id].label());
  };
  Table table{"", "", ""};
  for (const std::string& change : diff.interface) table.add({"interface", elided(change, 100)});
  Json changes = Json::array();
  for (const ModelDiff::NodePair& pair : diff.nodes) {
    if (pair.change == Same) continue;
    const char* word = words.at(std::to_underlying(pair.change));
    const Json a = label(request.a.model, pair.a);
    const Json b = label(request.b.model, pair.b);
    changes.push_back({{"change", word}, {"a", a}, {"b", b}, {"details", pair.details}});
    if (changes.size() > limit) continue;
    table.add({word, elided((a.is_null() ? b : a).get<std::string>(), 60),
               elided(joined(pair.details, "; ", std::identity()), 80)});
  }
  if (changes.size() > limit) table.add({"", formatted("and {} more", changes.size() - limit)});
  printHeading(formatted("Nodes: {} the same, {} changed, {} removed, {} added", diff.count(Same), diff.count(Changed),
                         diff.count(Removed), diff.count(Added)));
  table.print();
  return {{"same", diff.count(Same)},
          {"changed", diff.count(Changed)},
          {"removed", diff.count(Removed)},
          {"added", diff.count(Added)},
          {"changes", changes}};
}

Json reportWeights(const CompareRequest& request, const ModelDiff& diff, std::size_t limit) {
  Table table{"", ""};
  Json entries = Json::array();
  for (const ModelDiff::WeightPair& pair : diff.weights) {
    const std::string& name = request.a.model.graph->values[pair.a].name;
    entries.push_back({{"a", name},
                       {"b", request.b.model.graph->values[pair.b].name},
                       {"max_difference", pair.maxDifference ? Json(*pair.maxDifference) : Json()},
                       {"detail", pair.detail}});
    if (entries.size() <= limit) table.add({elided(name, 60), pair.detail});
  }
  if (entries.size() > limit) table.add({formatted("and {} more", entries.size() - limit)});
  printHeading(entries.empty() ? "Weights: none differs" : formatted("Weights: {} with differences", entries.size()));
  table.print();
  return entries;
}

Json reportOutputs(const Comparison& comparison) {
  Table table{"Output", ">Largest difference", ">Relative to A's largest"};
  Json entries = Json::array();
  for (const auto& [name, deviation] : comparison.outputs) {
    entries.push_back({{"name", name}, {"max_difference", deviation.absolute}, {"error", deviation.relative}});
    const bool comparable = std::isfinite(deviation.absolute);
    table.add({elided(name, 60), comparable ? formatNumber(deviation.absolute) : "type, shape or NaNs differ",
               comparable ? formatNumber(deviation.relative) : ""});
  }
  if (!entries.empty()) {
    printHeading("Outputs, on the same inputs");
    table.print();
  }
  return entries;
}

Json reportSpeed(const Comparison::Speed& speed, const Running& running) {
  Table table{"", ""};
  table.add({"A", describe(speed.a)});
  table.add({"B", describe(speed.b)});
  printHeading(
      formatted("Speed{}, from {} of each in alternation", onDevice(speed.device), counted(speed.a.runs, "run")));
  table.print();
  printLine("  " + speed.verdict() + ".");
  return {{"a_ms", jsonOf(speed.a)},    {"b_ms", jsonOf(speed.b)}, {"speedup", speed.a.median / speed.b.median},
          {"backend", running.backend}, {"device", speed.device},  {"inside_noise", !speed.a.differsFrom(speed.b)}};
}

Json compareFiles(const Arguments& arguments) {
  if (arguments.recipe.edits != Edits{}) log(Level::Warning, "compare takes both models as they are, without edits");
  CompareRequest request{.a = {arguments.text("A"), readModel(arguments.text("A"))},
                         .b = {arguments.text("B"), readModel(arguments.text("B"))},
                         .recipe = arguments.recipe,
                         .run = !arguments.has("--no-run"),
                         .effort = effortFrom(arguments)};
  if (arguments.has("--inputs")) {
    const std::vector<Sample> samples = readSamples(arguments.list("--inputs"), request.a.model, request.recipe);
    request.sample = samples[chosenSample(arguments, samples.size())].inputs;
  }
  Worker worker;
  const Comparison comparison = compareModels(worker, request, terminalMonitor());

  const std::size_t limit = arguments.has("--all") ? std::numeric_limits<std::size_t>::max() : comparedRows;
  Json result{{"a", request.a.file.string()},
              {"b", request.b.file.string()},
              {"identical", comparison.diff.identical()},
              {"interface", comparison.diff.interface}};
  result["nodes"] = reportStructure(request, comparison.diff, limit);
  result["weights"] = reportWeights(request, comparison.diff, limit);
  result["outputs"] = reportOutputs(comparison);
  result["speed"] = comparison.speed ? reportSpeed(*comparison.speed, request.recipe.running) : Json();
  result["not_run"] = comparison.whyNotRun.empty() ? Json() : Json(comparison.whyNotRun);
  if (!comparison.whyNotRun.empty())
    log(Level::Warning, "outputs and speed were not compared: " + comparison.whyNotRun);
  return result;
}

}  // namespace

Command compareCommand() {
  return {"compare",
          "Compares two models' structure, weights, outputs and speed.",
          {{"A", "", "The first ONNX file.", true},
           {"B", "", "The second.", true},
           runsFlag,
           {"--no-run", "", "Compares only structure and weights."},
           {"--all", "", "Cuts no list short."}},
          compareFiles};
}

}  // namespace fusescope::cli
