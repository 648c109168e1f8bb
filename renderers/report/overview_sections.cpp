// What was measured, where and how.
#include "model/units.h"
#include "optimizer/native_code.h"
#include "optimizer/options.h"
#include "renderers/report/sections.h"

namespace fusescope::report {
namespace {

bool isOurs(const Run& run) { return run.recipe.running.backend != "onnxruntime"; }

Tiles::Tile bytesTile(std::string caption, std::optional<std::int64_t> bytes, std::optional<std::int64_t> before) {
  if (!bytes) return {std::move(caption), {.text = "–", .detail = "not known"}};
  Tiles::Tile tile{std::move(caption), {formatBytes(static_cast<double>(*bytes))}};
  if (before.value_or(0) > 0 && before != bytes)
    tile.change = verdictCell({static_cast<double>(*before), static_cast<double>(*bytes)});
  return tile;
}

/// "Conv + Relu", with the share of the time that all clusters of that kind take.
std::string whereTimeGoes(const Run& run) {
  std::map<std::string_view, std::pair<double, int>> kinds;
  for (const MeasuredCluster& cluster : run.clusters) {
    kinds[cluster.summary].first += cluster.milliseconds;
    ++kinds[cluster.summary].second;
  }
  const double total = run.clusterMilliseconds();
  const auto& [kind, sum] = *std::ranges::max_element(kinds, {}, [](const auto& each) { return each.second; });
  const MeasuredCluster& slowest = *std::ranges::max_element(run.clusters, {}, &MeasuredCluster::milliseconds);
  return formatted("{} takes the most time: {} in {}. The slowest single cluster is {}, at {} ({}).", kind,
                   formatPercent(sum.first / total), counted(sum.second, "cluster"), slowest.name,
                   formatMilliseconds(slowest.milliseconds), formatPercent(slowest.milliseconds / total));
}

Table raceTable(const Gains::Pair& pair, const std::string& unfused, const std::string& fused, double longest) {
  const auto latencyOf = [&](const Timing& timing) {
    Cell cell = timingCell(timing);
    cell.bar = timing.median / longest;
    return cell;
  };
  return {{"What ran", ">Latency", ">Time against the first"},
          {{{{unfused}, latencyOf(pair.unfused), {}}},
           {{{fused}, latencyOf(pair.fused), verdictCell(TimeChange::between(pair.unfused, pair.fused))}}}};
}

}  // namespace

Section summaryOf(const Report& report) {
  const Run& run = *report.run;
  const Run* before = report.baseline.get();
  Tiles tiles{{{"Latency", timingCell(run.latency),
                before ? verdictCell(TimeChange::between(before->latency, run.latency)) : Cell{}},
               bytesTile("Peak memory", run.activationBytes, before ? before->activationBytes : std::nullopt),
               bytesTile("Weights", run.weightBytes, before ? before->weightBytes : 0),
               {"Clusters",
                {formatInteger(std::ssize(run.clusters)), "from " + counted(std::ssize(*report.outline), "node")}}}};
  if (run.error) tiles.tiles.push_back({"Error", {formatNumber(*run.error), "relative"}});

  Section section{"summary", "Summary", {std::move(tiles)}};
  if (const DeviceInfo& device = run.deviceUse.device; device.isSoftware) {
    section.blocks.emplace_back(
        Paragraph{formatted("Measured on {}, which runs on the CPU. These times say nothing of a GPU.", device.label()),
                  Tone::Warning});
  }
  if (!report.failure.empty())
    section.blocks.emplace_back(Paragraph{"The check failed: " + report.failure + ".", Tone::Warning});
  if (run.clusterMilliseconds() > 0) section.blocks.emplace_back(Paragraph{whereTimeGoes(run)});
  if (before)
    section.blocks.emplace_back(
        Paragraph{"Changes are against the baseline, " + report.baselineName + ".", Tone::Muted});
  return section;
}

Section gainsOf(const Report& report) {
  if (!report.gains) return {};
  const auto& [portable, whyNoPortable, own] = *report.gains;
  double longest = 0;
  for (const auto& pair : {portable, own}) {
    if (pair) longest = std::max({longest, pair->unfused.median, pair->fused.median});
  }
  Section section{"gains", "Gains", {Heading{"Portable: in the exported file"}}};
  std::vector<Block>& blocks = section.blocks;
  if (portable) {
    blocks.emplace_back(
        Paragraph{"Both files ran on ONNX Runtime, with its own optimizer on. This gain goes wherever "
                  "the export goes.",
                  Tone::Muted});
    blocks.emplace_back(raceTable(*portable, "The original on ONNX Runtime", "The export on ONNX Runtime", longest));
  } else {
    blocks.emplace_back(Paragraph{"Not measured: " + whyNoPortable + ".", Tone::Warning});
  }
  if (!own) return section;
  const std::string device = report.run->device();
  blocks.emplace_back(Heading{"Only with Fusescope's own back end"});
  blocks.emplace_back(
      Paragraph{"Besides the rewrites, this counts clusters, tiles and memory plans, which are not in the export. Do "
                "not expect it of another runtime.",
                Tone::Muted});
  blocks.emplace_back(raceTable(*own, "Fusion off, on " + device, "This Recipe, on " + device, longest));
  return section;
}

Section recipeOf(const Report& report) {
  Section section{"recipe", "Recipe"};
  Table table{{"Option", "Value", "Default", "Meaning"}};
  for (const OptionChange& change : briefChangesBetween({}, report.run->recipe)) {
    table.rows.push_back({{{change.name},
                           {change.after},
                           {.text = change.before.empty() ? "–" : change.before, .tone = Tone::Muted},
                           {.text = std::string(findOption(change.name)->help), .tone = Tone::Muted}}});
  }
  section.blocks = {
      table.rows.empty() ? Block(Paragraph{"Every option is at its default."}) : Block(std::move(table)),
      Heading{"To measure it again"}, Code{commandFor(report), "sh"}, Heading{"As a file, for --recipe"},
      Code{toJson(withoutNativeCode(report.run->recipe)), "json", report.file.stem().string() + ".recipe.json"}};
  return section;
}

Section methodOf(const Report& report) {
  const Run& run = *report.run;
  const Machine& machine = run.machine;
  const std::string samples = joined(run.samples.sources, ", ", [](const std::string& source) {
    return (std::filesystem::path(source) / "").parent_path().filename().string();
  });
  Facts facts{{
      {"Model", formatted("{}, opset {}", report.file.filename().string(), report.model.opset())},
      {"Its hash", run.modelHash},
      {"Inputs",
       formatted("{}; {}", run.shapes(),
                 samples.empty() ? "generated" : formatted("sample {} of {}", run.samples.current + 1, samples))},
      {"Ran on", formatted("{}, with {}", run.device(), counted(run.threads, "thread"))},
      {"Machine", formatted("{}, {}, {}", machine.label(), counted(machine.cores, "logical core"),
                            formatBytes(static_cast<double>(machine.memoryBytes)))},
      {"Software", formatted("{} on {}", machine.program, machine.system)},
      {"Measured", run.time},
      {"Latency", formatted("The median of {} after warm-up, from {} to {}", counted(run.latency.runs, "run"),
                            formatMilliseconds(run.latency.minimum), formatMilliseconds(run.latency.maximum))},
      {isOurs(run) ? "Compiled in" : "Loaded in", formatMilliseconds(run.compileMilliseconds)},
  }};
  return {"method",
          "Machine and method",
          {std::move(facts),
           Paragraph{"Latency is wall time from inputs to outputs in host memory, without instrumentation. The figure "
                     "after ± is half the distance between the quartiles. Cluster times are medians of separate, "
                     "instrumented runs, so their sum can differ from it. Two latencies are within noise unless the "
                     "middle halves of their runs are apart and the medians differ by more than 1%. Gains come from "
                     "a race of their own, in which the contestants take turns; a baseline was measured at another "
                     "time. Peak memory is that of the activations as planned.",
                     Tone::Muted}}};
}

}  // namespace fusescope::report
