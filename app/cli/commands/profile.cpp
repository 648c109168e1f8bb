#include "app/cli/console.h"
#include "app/cli/loading.h"
#include "app/cli/reports.h"
#include "model/units.h"
#include "profiler/worker.h"

namespace fusescope::cli {
namespace {

void printTotals(const Job& job, const Profile& profile) {
  const Plan& plan = *profile.plan;
  const auto shape = [](const auto& input) { return formatted("{} {}", input.first, toString(input.second)); };
  Table table{"", "", ""};
  table.add({"Latency", describe(profile.latency),
             formatted("the median of {} on {}", counted(profile.latency.runs, "run"),
                       counted(plan.target.threads, "thread"))});
  table.add({"Clusters", formatMilliseconds(profile.clusterMilliseconds()),
             formatted("the sum of {}, timed in separate runs", counted(std::ssize(plan.clusters), "cluster"))});
  table.add({"Activations", formatBytes(static_cast<double>(plan.activationBytes)), "arena, tiles and scratch"});
  table.add({"Weights", formatBytes(static_cast<double>(plan.weightBytes))});
  table.add({"Compiled in", formatMilliseconds(profile.compileMilliseconds)});
  printHeading(formatted("{}  {}", job.file.string(), joined(job.recipe.inputShapes, ", ", shape)));
  table.print();
}

Json profileModel(const Arguments& arguments) {
  constexpr std::size_t usualRows = 15;
  const Effort effort = effortFrom(arguments);
  Worker worker;
  worker.start();
  const Loaded loaded = load(arguments);
  const Job job = planned(loaded, loaded.firstSample());
  const Profile profile = worker.profile(job, effort, terminalMonitor());

  printTotals(job, profile);
  printClusters(*profile.plan, profile, arguments.has("--all") ? profile.clusters.size() : usualRows);
  Json result{{"latency_ms", jsonOf(profile.latency)}, {"clusters_ms", profile.clusterMilliseconds()}};
  result.update(jsonOf(job, profile, loaded.model));
  result["decisions"] = jsonOf(job.plan->decisions, loaded.model);
  return result;
}

}  // namespace

Command profileCommand() {
  return {"profile",
          "Measures the latency, and each cluster's time and memory.",
          {modelFlag, runsFlag, {"--all", "", "Lists every cluster, and not only the slowest."}},
          profileModel};
}

}  // namespace fusescope::cli
