#include "app/cli/console.h"
#include "app/cli/imported_report.h"
#include "app/cli/loading.h"
#include "app/cli/memory_report.h"
#include "app/cli/recording.h"
#include "app/cli/reports.h"
#include "app/cli/tuning_report.h"
#include "model/units.h"
#include "optimizer/onnxruntime/traced_plan.h"
#include "profiler/phase_times.h"
#include "profiler/remote/hosts.h"
#include "profiler/sweep.h"
#include "renderers/charts/sweep_chart.h"
#include "renderers/charts/timeline_chart.h"

namespace fusescope::cli {
namespace {

void printTotals(const Job& job, const Profile& profile) {
  const Plan& plan = *profile.plan;
  const bool isOurs = !ort::runsWhole(plan);
  const DeviceUse& use = profile.deviceUse;
  const bool isOnDevice = !use.device.name.empty();
  const bool isSplit = std::ranges::contains(profile.clusters, "cpu", &ClusterProfile::backend);
  const Overhead overhead = Overhead::of(profile.trace);
  Table table{"", "", ""};
  if (!profile.machine.empty())
    table.add({"Machine", profile.machine,
               hostOf(job.recipe.running).machine.processor + ", at " + job.recipe.running.remote});
  if (!isOurs) table.add({"Ran on", "ONNX Runtime", joined(job.recipe.running.providers, ", ", std::identity())});
  if (isOnDevice) table.add({"Ran on", (isSplit ? "the CPU and " : "") + use.device.name, describeKind(use.device)});
  table.add({"Latency", describe(profile.latency),
             "the median of " + counted(profile.latency.runs, "run") +
                 (isOnDevice ? onDevice(profile.device()) : " on " + counted(plan.target.threads, "thread"))});
  table.add({"Clusters", formatMilliseconds(profile.clusterMilliseconds()),
             formatted("the sum of {}, timed in separate runs", counted(std::ssize(plan.clusters), "cluster"))});
  for (const PhaseTime& time : phaseTimesOf(profile)) {
    table.add({"  " + titleOf(time.phase), formatMilliseconds(time.milliseconds),
               formatted("{}, in {}", formatPercent(time.share), counted(time.clusters, "cluster"))});
  }
  if (isOnDevice) {
    table.add({"Upload", formatMilliseconds(overhead.upload), "from host memory to the device"});
    table.add({"Download", formatMilliseconds(overhead.download), "and back"});
    table.add({"Host", formatMilliseconds(overhead.host), "submitting, and waking up"});
  }
  const auto taken = [&](std::int64_t bytes) {
    return isOnDevice ? formatted("as planned{}; {} on the device", isSplit ? " for both" : "",
                                  formatBytes(static_cast<double>(bytes)))
                      : "";
  };
  table.add({"Activations", describeActivations(plan),
             isOurs && !isOnDevice ? "arena, tiles and scratch" : taken(use.activationBytes)});
  table.add({"Weights", formatBytes(static_cast<double>(plan.weightBytes)), taken(use.weightBytes)});
  if (isOnDevice)
    table.add({"Staging", formatBytes(static_cast<double>(use.stagingBytes)), "host memory that transfers go through"});
  table.add({isOurs ? "Compiled in" : "Loaded in", formatMilliseconds(profile.compileMilliseconds)});
  printHeading(formatted("{}  {}", job.file.string(), describe(job.recipe.inputShapes)));
  table.print();
  const auto [less, more] = std::minmax({profile.latency.median, profile.clusterMilliseconds() + overhead.sum()});
  if (isOurs && more > (2 * less) + 1)
    log(Level::Warning,
        "the latency and the clusters' sum are far apart, as they are when other programs take the cores");
}

void printProfile(const Arguments& arguments, const Job& job, const Profile& profile) {
  constexpr std::size_t usualRows = 15;
  printTotals(job, profile);
  printMemoryInBrief(profile);
  printClusters(*profile.plan, profile, arguments.has("--all") ? profile.clusters.size() : usualRows);
  printTransfers(profile, arguments.has("--all") ? profile.trace.transfers.size() : usualRows / 3);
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
                         onDevice(points[0].profile.device())));
  table.print();
}

void writeTrace(const Arguments& arguments, const Profile& profile) {
  if (!arguments.has("--trace")) return;
  exportTimeline(Timeline(profile), arguments.text("--trace"));
  printLine();
  printLine("Wrote " + arguments.text("--trace"));
}

/// The keys of a single profile, the trace and the report are those of the first.
Json profileEachShape(const Arguments& arguments, const Loaded& loaded, Worker& worker, Recording& recording) {
  const Effort effort = effortFrom(arguments);
  const std::vector<SweepPoint> points =
      sweepShapes(worker, {loaded.file, loaded.model, loaded.recipe, loaded.samples, effort}, terminalMonitor());
  Json entries = Json::array();
  std::vector<Report> reports;
  for (const SweepPoint& point : points) {
    if (points.size() == 1 || arguments.has("--all")) printProfile(arguments, point.job, point.profile);
    const Report& report = reports.emplace_back(recording.record(worker, point.job, point.profile));
    entries.push_back(jsonOf(report));
    for (const auto& [dimension, size] : point.sizes) entries.back()["sizes"][dimension] = size;
    if (!report.failure.empty()) reports[0].failure = formatted("at {}, {}", point.label(), report.failure);
  }
  if (!points.back().lostLink.empty()) reports[0].failure = points.back().lostLink;
  if (points.size() > 1) printSweep(loaded, points);
  if (arguments.has("--chart"))
    exportDrawing(SweepChart(points).drawing(SweepChart::usualWidth, Theme::light()), arguments.text("--chart"));
  writeTrace(arguments, points[0].profile);
  recording.write(reports[0], worker, points[0].job, points[0].profile);
  Json result = jsonOf(reports[0]);
  result["profiles"] = std::move(entries);
  return result;
}

Json profileModel(const Arguments& arguments) {
  if (arguments.has(importProfileFlag.names)) {
    std::vector<Flag> refused = Recording::flags();
    refused.push_back({"--trace"});
    for (const Flag& flag : refused) {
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
  if (arguments.has("--trace")) requireTimelineFormat(arguments.text("--trace"));
  Worker worker;
  worker.start();
  Loaded loaded = load(arguments);
  printNotesOfFirst(loaded.samples);
  tuneFirstIfAsked(worker, loaded);
  Recording recording(arguments, loaded);
  if (hasProfiles) return profileEachShape(arguments, loaded, worker, recording);

  const Job job = planned(loaded, loaded.firstSample());
  const Profile profile = worker.profile(job, effort, terminalMonitor());
  printProfile(arguments, job, profile);
  Report report = recording.record(worker, job, profile);
  writeTrace(arguments, profile);
  recording.write(report, worker, job, profile);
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
                   outputFlag("--trace", "Writes the timeline of one run: .json for Perfetto, or .svg, .png or .pdf."),
                   outputFlag("--chart", "Draws time and memory over the shape profiles: .svg, .png or .pdf.")},
                  profileModel};
  command.flags.append_range(Recording::flags());
  return command;
}

}  // namespace fusescope::cli
