#include "app/cli/console.h"
#include "app/cli/imported_report.h"
#include "app/cli/loading.h"
#include "app/cli/recording.h"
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

/// The keys of a single profile, and the report, are those of the first.
Json profileEachShape(const Arguments& arguments, const Loaded& loaded, Worker& worker, Recording& recording) {
  const Effort effort = effortFrom(arguments);
  const std::vector<SweepPoint> points =
      sweepShapes(worker, {loaded.file, loaded.model, loaded.recipe, loaded.samples, effort}, terminalMonitor());
  Json entries = Json::array();
  std::vector<Report> reports;
  for (const SweepPoint& point : points) {
    if (points.size() == 1 || arguments.has("--all")) printProfile(arguments, point.job, point.profile);
    const Report& report = reports.emplace_back(recording.record(point.job, point.profile, {}));
    entries.push_back(jsonOf(report));
    for (const auto& [dimension, size] : point.sizes) entries.back()["sizes"][dimension] = size;
    if (!report.failure.empty()) reports[0].failure = formatted("at {}, {}", point.label(), report.failure);
  }
  if (points.size() > 1) printSweep(loaded, points);
  if (arguments.has("--chart"))
    exportDrawing(SweepChart(points).drawing(SweepChart::usualWidth, Theme::light()), arguments.text("--chart"));
  recording.write(reports[0], worker, points[0].job, effort);
  Json result = jsonOf(reports[0]);
  result["profiles"] = std::move(entries);
  return result;
}

Json profileModel(const Arguments& arguments) {
  if (arguments.has(importProfileFlag.names)) {
    for (const Flag& flag : Recording::flags()) {
      if (arguments.has(flag.names))
        throw badInput("{} needs a measurement, and --import-profile makes none", flag.names);
    }
    return reportImportedProfile(arguments);
  }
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
  Recording recording(arguments, loaded);
  if (hasProfiles) return profileEachShape(arguments, loaded, worker, recording);

  const Job job = planned(loaded, loaded.firstSample());
  const Profile profile = worker.profile(job, effort, terminalMonitor());
  printProfile(arguments, job, profile);
  Report report = recording.record(job, profile, {});
  recording.write(report, worker, job, effort);
  return jsonOf(report);
}

}  // namespace

Command profileCommand() {
  Command command{"profile",
                  "Measures the latency, and each cluster's time and memory.",
                  {modelFlag,
                   runsFlag,
                   importProfileFlag,
                   {"--all", "", "Lists every cluster, and not only the slowest."},
                   {"--chart", "FILE", "Draws time and memory over the shape profiles: .svg, .png or .pdf."}},
                  profileModel};
  command.flags.append_range(Recording::flags());
  return command;
}

}  // namespace fusescope::cli
