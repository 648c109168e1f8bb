#include "app/cli/console.h"
#include "app/cli/imported_report.h"
#include "app/cli/loading.h"
#include "app/cli/reports.h"
#include "model/units.h"
#include "optimizer/onnxruntime/traced_plan.h"
#include "profiler/sweep.h"
#include "renderers/charts/sweep_chart.h"

namespace fusescope::cli {
namespace {

void printTotals(const Job& job, const Profile& profile) {
  const Plan& plan = *profile.plan;
  const bool isOurs = !ort::runsWhole(plan);
  Table table{"", "", ""};
  if (!isOurs) table.add({"Ran on", "ONNX Runtime", joined(job.recipe.running.providers, ", ", std::identity())});
  table.add({"Latency", describe(profile.latency),
             formatted("the median of {} on {}", counted(profile.latency.runs, "run"),
                       counted(plan.target.threads, "thread"))});
  table.add({"Clusters", formatMilliseconds(profile.clusterMilliseconds()),
             formatted("the sum of {}, timed in separate runs", counted(std::ssize(plan.clusters), "cluster"))});
  table.add({"Activations", describeActivations(plan), isOurs ? "arena, tiles and scratch" : ""});
  table.add({"Weights", formatBytes(static_cast<double>(plan.weightBytes))});
  table.add({isOurs ? "Compiled in" : "Loaded in", formatMilliseconds(profile.compileMilliseconds)});
  printHeading(formatted("{}  {}", job.file.string(), describe(job.recipe.inputShapes)));
  table.print();
  const auto [less, more] = std::minmax({profile.latency.median, profile.clusterMilliseconds()});
  if (isOurs && more > (2 * less) + 1)
    log(Level::Warning,
        "the latency and the clusters' sum are far apart, as they are when other programs take the cores");
}

Json jsonOfProfile(const Job& job, const Profile& profile, const Model& original) {
  Json result{{"latency_ms", jsonOf(profile.latency)}, {"clusters_ms", profile.clusterMilliseconds()}};
  result.update(jsonOf(job, profile, original));
  result["decisions"] = jsonOf(job.plan->decisions, original);
  return result;
}

void printProfile(const Arguments& arguments, const Job& job, const Profile& profile) {
  constexpr std::size_t usualRows = 15;
  printTotals(job, profile);
  printClusters(*profile.plan, profile, arguments.has("--all") ? profile.clusters.size() : usualRows);
}

void printSweep(const Loaded& loaded, std::span<const SweepPoint> points) {
  Table table{"Profile", ">Latency", ">±", ">Activations", ">Clusters", ">Compiled in", "Inputs"};
  for (const SweepPoint& point : points) {
    const Profile& profile = point.profile;
    table.add(
        {elided(point.label(), 60), formatMilliseconds(profile.latency.median),
         formatMilliseconds(profile.latency.spread()), describeActivations(*profile.plan),
         formatInteger(std::ssize(profile.clusters)), formatMilliseconds(profile.compileMilliseconds),
         elided((point.job.inputs.empty() ? "generated " : "sample ") + describe(point.job.recipe.inputShapes), 70)});
  }
  printHeading(formatted("{}  {}{}", loaded.file.string(), counted(std::ssize(points), "shape profile"),
                         ort::runsWhole(*points[0].profile.plan) ? " on ONNX Runtime" : ""));
  table.print();
}

/// The keys of a single profile are those of the first.
Json profileEachShape(const Arguments& arguments, const Loaded& loaded, Worker& worker, const Effort& effort) {
  const std::vector<SweepPoint> points =
      sweepShapes(worker, {loaded.file, loaded.model, loaded.recipe, loaded.samples, effort}, terminalMonitor());
  Json entries = Json::array();
  for (const SweepPoint& point : points) {
    if (points.size() == 1 || arguments.has("--all")) printProfile(arguments, point.job, point.profile);
    entries.push_back(jsonOfProfile(point.job, point.profile, loaded.model));
    for (const auto& [dimension, size] : point.sizes) entries.back()["sizes"][dimension] = size;
  }
  if (points.size() > 1) printSweep(loaded, points);
  if (arguments.has("--chart"))
    exportDrawing(SweepChart(points).drawing(SweepChart::usualWidth, Theme::light()), arguments.text("--chart"));
  Json result = jsonOfProfile(points[0].job, points[0].profile, loaded.model);
  result["profiles"] = std::move(entries);
  return result;
}

Json profileModel(const Arguments& arguments) {
  if (arguments.has(importProfileFlag.names)) return reportImportedProfile(arguments);
  const Effort effort = effortFrom(arguments);
  const bool hasProfiles = !arguments.recipe.shaping.profiles.empty();
  if (arguments.has("--chart")) {
    if (!hasProfiles) throw badInput("--chart draws time and memory over shape profiles; give --shape-profiles");
    requireDrawingFormat(arguments.text("--chart"));
  }
  Worker worker;
  worker.start();
  const Loaded loaded = load(arguments);
  printNotes(std::span(loaded.samples).first(std::min<std::size_t>(loaded.samples.size(), 1)));
  if (hasProfiles) return profileEachShape(arguments, loaded, worker, effort);

  const Job job = planned(loaded, loaded.firstSample());
  const Profile profile = worker.profile(job, effort, terminalMonitor());
  printProfile(arguments, job, profile);
  return jsonOfProfile(job, profile, loaded.model);
}

}  // namespace

Command profileCommand() {
  return {"profile",
          "Measures the latency, and each cluster's time and memory.",
          {modelFlag,
           runsFlag,
           importProfileFlag,
           {"--all", "", "Lists every cluster, and not only the slowest."},
           {"--chart", "FILE", "Draws time and memory over the shape profiles: .svg, .png or .pdf."}},
          profileModel};
}

}  // namespace fusescope::cli
