#include "profiler/runs/run_json.h"

#include <nlohmann/json.hpp>

#include <cmath>

#include "optimizer/native_code.h"
#include "profiler/runs/device_json.h"

namespace fusescope {
namespace {

Json orNull(const std::optional<std::int64_t>& value) { return value ? Json(*value) : Json(); }

std::optional<std::int64_t> optionalCount(const JsonField& field) {
  return field.isPresent() ? std::optional(field.count()) : std::nullopt;
}

Json jsonOfMachine(const Machine& machine) {
  Json json{{"id", machine.id},
            {"name", machine.name},
            {"processor", machine.processor},
            {"system", machine.system},
            {"program", machine.program},
            {"cores", machine.cores},
            {"memory_bytes", machine.memoryBytes}};
  if (machine.isRemote()) json["measured_from"] = machine.measuredFrom;
  return json;
}

Machine machineFrom(const JsonField& field) {
  return {field["id"].text(),
          field["name"].text(),
          field["processor"].text(),
          field["system"].text(),
          field["program"].text(),
          field["cores"].smallCount(),
          field["memory_bytes"].count(),
          field["measured_from"].text()};
}

/// A latency that was typed in may have only its median.
Timing timingFrom(const JsonField& field) {
  const double median = field["median"].required().amount();
  const auto part = [&](const char* key) { return field[key].isPresent() ? field[key].amount() : median; };
  return {median, part("p25"), part("p75"), part("min"), part("max"), field["runs"].smallCount()};
}

MeasuredCluster clusterFrom(const JsonField& field) {
  return {.name = field["name"].text(),
          .summary = field["summary"].text(),
          .nodes = nodePathsFrom(field["node_paths"]),
          .backend = field["backend"].text(),
          .implementation = field["implementation"].text(),
          .boundary = field["boundary"].text(),
          .milliseconds = field["time_ms"].required().amount(),
          .repeats = optionalCount(field["repeats"]).value_or(1),
          .macs = field["macs"].count(),
          .weightBytes = field["weight_bytes"].count(),
          .ownBytes = field["own_bytes"].count(),
          .liveBytes = optionalCount(field["live_bytes"]),
          .fallback = field["fallback"].text(),
          .precision = field["precision"].text(),
          .emulation = field["emulation"].text()};
}

/// Early files of `--json` have no recipe, but only these parts of one.
Recipe partialRecipeFrom(const JsonField& field) {
  Recipe recipe;
  if (field["backend"].isPresent()) recipe.running.backend = field["backend"].text();
  for (const std::string& input : field["input_shapes"].keys()) {
    Extents& extents = recipe.inputShapes[input];
    for (const JsonField& size : field["input_shapes"][input].items()) extents.push_back(size.count());
  }
  return recipe;
}

}  // namespace

Json jsonOf(const Timing& timing) {
  return {{"median", timing.median}, {"p25", timing.lowerQuartile}, {"p75", timing.upperQuartile},
          {"min", timing.minimum},   {"max", timing.maximum},       {"runs", timing.runs}};
}

Json jsonOf(const TimeChange& change) {
  return {{"before_ms", change.before}, {"after_ms", change.after}, {"within_noise", change.isNoise}};
}

Json jsonOf(std::span<const NodePath> nodes) {
  Json paths = Json::array();
  for (const NodePath& node : nodes) paths.push_back(node.toString());
  return paths;
}

Json jsonOfNames(std::span<const NodePath> nodes, const NodeOutline& outline) {
  Json names = Json::array();
  for (const NodePath& node : nodes) names.push_back(nameIn(outline, node));
  return names;
}

Json jsonOf(std::span<const MeasuredCluster> clusters, const NodeOutline* outline) {
  Json list = Json::array();
  for (const MeasuredCluster& cluster : clusters) {
    Json entry{{"name", cluster.name}, {"summary", cluster.summary}};
    if (outline) entry["nodes"] = jsonOfNames(cluster.nodes, *outline);
    entry.update({{"node_paths", jsonOf(cluster.nodes)},
                  {"backend", cluster.backend},
                  {"implementation", cluster.implementation},
                  {"precision", cluster.precision},
                  {"emulation", cluster.emulation},
                  {"time_ms", cluster.milliseconds},
                  {"repeats", cluster.repeats},
                  {"macs", cluster.macs},
                  {"weight_bytes", cluster.weightBytes},
                  {"own_bytes", cluster.ownBytes},
                  {"live_bytes", orNull(cluster.liveBytes)},
                  {"boundary", cluster.boundary}});
    if (!cluster.fallback.empty()) entry["fallback"] = cluster.fallback;
    list.push_back(std::move(entry));
  }
  return list;
}

Json jsonOf(std::span<const Decision> decisions, const NodeOutline& outline) {
  Json list = Json::array();
  for (const Decision& decision : decisions) {
    list.push_back({{"rule", decision.rule},
                    {"applied", decision.applied},
                    {"nodes", jsonOfNames(decision.nodes, outline)},
                    {"node_paths", jsonOf(decision.nodes)},
                    {"reason", decision.reason},
                    {"switched_off", decision.isSwitchedOff}});
  }
  return list;
}

Json jsonOf(const Recipe& recipe) { return Json::parse(toJson(withoutNativeCode(recipe))); }

Json jsonOf(const Run& run, const NodeOutline* outline) {
  Json error;
  if (run.error) error = std::isfinite(*run.error) ? Json(*run.error) : Json("inf");
  Json keys{{"number", run.number},
            {"time", run.time},
            {"note", run.note},
            {"latency_ms", jsonOf(run.latency)},
            {"clusters_ms", run.clusterMilliseconds()},
            {"backend", run.recipe.running.backend},
            {"input_shapes", run.recipe.inputShapes},
            {"threads", run.threads},
            {"compile_ms", run.compileMilliseconds},
            {"activation_bytes", orNull(run.activationBytes)},
            {"weight_bytes", run.weightBytes},
            {"resident_bytes", run.residentBytes > 0 ? Json(run.residentBytes) : Json()},
            {"error", error},
            {"machine", jsonOfMachine(run.machine)},
            {"model_hash", run.modelHash},
            {"recipe", jsonOf(run.recipe)},
            {"samples", run.samples.sources},
            {"current_sample", run.samples.current},
            {"clusters", jsonOf(run.clusters, outline)}};
  keys.update(jsonOf(run.deviceUse, run.trace));
  return keys;
}

Json jsonOf(const RunComparison& comparison) {
  Json groups = Json::array();
  for (const RunComparison::Group& group : comparison.groups) {
    Json& entry = groups.emplace_back(Json{{"name", group.name}, {"work", group.work}});
    entry.update(jsonOf(group.time));
    entry.update({{"before", group.before}, {"after", group.after}, {"node_paths", jsonOf(group.nodes)}});
  }
  return {{"latency", jsonOf(comparison.latency)}, {"caveats", comparison.caveats}, {"groups", groups}};
}

Json jsonOf(const std::optional<Gains::Pair>& pair) {
  if (!pair) return {};
  return {{"unfused_ms", jsonOf(pair->unfused)},
          {"fused_ms", jsonOf(pair->fused)},
          {"within_noise", !pair->fused.differsFrom(pair->unfused)}};
}

Json jsonOf(const Race& race) {
  return {{"without_ms", jsonOf(race.without)},
          {"with_ms", jsonOf(race.with)},
          {"gain_ms", race.gain()},
          {"noise_ms", race.noise()},
          {"within_noise", race.isNoise}};
}

Json jsonOf(std::span<const PatternGain> ranking) {
  Json list = Json::array();
  for (const PatternGain& each : ranking) {
    Json& entry = list.emplace_back(Json{{"rule", each.pattern}, {"applied", each.occurrences}});
    if (!each.failure.empty()) {
      entry["not_measured"] = each.failure;
      continue;
    }
    entry.update(jsonOf(static_cast<const Race&>(each)));
  }
  return list;
}

std::vector<NodePath> nodePathsFrom(const JsonField& field) {
  std::vector<NodePath> nodes;
  for (const JsonField& item : field.items()) nodes.push_back(item.nodePath());
  std::ranges::sort(nodes);
  return nodes;
}

Recipe recipeFrom(const JsonField& field) {
  if (!field.isPresent()) return {};
  try {
    Recipe recipe = recipeFromJson(field.dump());
    requireNoNativeCode(recipe);
    return recipe;
  } catch (const Error& error) {
    throw field.error(formatted("cannot be used: {}", error.what()));
  }
}

Run runFrom(const JsonField& field) {
  Run run{.number = field["number"].smallCount(),
          .time = field["time"].text(),
          .note = field["note"].text(),
          .machine = machineFrom(field["machine"]),
          .modelHash = field["model_hash"].text(),
          .recipe = field["recipe"].isPresent() ? recipeFrom(field["recipe"]) : partialRecipeFrom(field),
          .samples = {.current = static_cast<std::size_t>(field["current_sample"].count())},
          .threads = field["threads"].smallCount(),
          .latency = timingFrom(field["latency_ms"].required()),
          .compileMilliseconds = field["compile_ms"].amount(),
          .activationBytes = optionalCount(field["activation_bytes"]),
          .weightBytes = field["weight_bytes"].count()};
  if (const JsonField error = field["error"]; error.isPresent())
    run.error = error.dump() == "\"inf\"" ? HUGE_VAL : error.amount();
  for (const JsonField& source : field["samples"].items()) run.samples.sources.push_back(source.text());
  for (const JsonField& cluster : field["clusters"].items()) run.clusters.push_back(clusterFrom(cluster));
  run.deviceUse = deviceUseFrom(field);
  run.trace = transfersFrom(field);
  run.residentBytes = field["resident_bytes"].count();
  return run;
}

}  // namespace fusescope
