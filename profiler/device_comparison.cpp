#include "profiler/device_comparison.h"

#include <nlohmann/json.hpp>

#include <array>
#include <cmath>

#include "model/units.h"
#include "profiler/runs/device_json.h"
#include "profiler/runs/run_json.h"

namespace fusescope {

RunComparison compareDevices(Worker& worker, const Job& job, const Model& model, const Effort& effort,
                             const Monitor& monitor) {
  const auto jobOn = [&](const char* backend) {
    Recipe recipe = job.recipe;
    recipe.running.backend = backend;
    recipe.running.pins = {};
    return makeJob(job.file, model, std::move(recipe), job.inputs, monitor.stop);
  };
  const std::array jobs{jobOn("cpu"), jobOn("vulkan")};
  const std::vector<Profile> profiles = worker.profileInTurn(jobs, effort, monitor);
  const auto runAt = [&](std::size_t place) {
    return std::make_shared<const Run>(runOf(profiles.at(place), jobs.at(place).recipe, {}, {}));
  };
  return compareRuns(runAt(0), runAt(1));
}

std::vector<const RunComparison::Group*> groupsOf(const Plan& plan, const RunComparison& comparison) {
  std::map<std::tuple<std::vector<NodePath>, std::string, std::string>, const RunComparison::Group*> known;
  for (const RunComparison::Group& group : comparison.groups) {
    const auto add = [&](const MeasuredCluster& cluster) {
      known[{cluster.nodes, cluster.summary, cluster.name}] = &group;
    };
    for (const int place : group.before) add(comparison.before->clusters[place]);
    for (const int place : group.after) add(comparison.after->clusters[place]);
  }
  std::vector<const RunComparison::Group*> groups;
  groups.reserve(plan.clusters.size());
  for (const Cluster& cluster : plan.clusters)
    groups.push_back(known[{cluster.origins, cluster.summary, cluster.name}]);
  return groups;
}

std::string formatRatio(const TimeChange& change) {
  if (change.before <= 0 || change.after <= 0) return {};
  const double ratio = change.after / change.before;
  if (ratio >= 100) return formatInteger(std::llround(ratio)) + "×";
  return formatted("{:.{}f}×", ratio, ratio >= 10 ? 1 : ratio >= 0.1 ? 2 : 3);
}

Json jsonOfDevices(const RunComparison& comparison) {
  Json groups = Json::array();
  for (const RunComparison::Group& group : comparison.groups) {
    groups.push_back({{"name", group.name},
                      {"work", group.work},
                      {"cpu_ms", group.time.before},
                      {"vulkan_ms", group.time.after},
                      {"within_noise", group.time.isNoise},
                      {"node_paths", jsonOf(group.nodes)}});
  }
  return {{"device", jsonOf(comparison.after->deviceUse.device)},
          {"cpu_ms", jsonOf(comparison.before->latency)},
          {"vulkan_ms", jsonOf(comparison.after->latency)},
          {"within_noise", comparison.latency.isNoise},
          {"groups", groups}};
}

}  // namespace fusescope
