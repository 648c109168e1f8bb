#include "app/cli/reports.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "app/cli/console.h"
#include "model/units.h"
#include "optimizer/onnxruntime/traced_plan.h"
#include "profiler/runs/device_json.h"

namespace fusescope::cli {

std::string describe(const Timing& timing) {
  return formatted("{} ± {}", formatMilliseconds(timing.median), formatMilliseconds(timing.spread()));
}

std::string describe(const std::map<std::string, Extents>& shapes) {
  return joined(shapes, ", ",
                [](const auto& input) { return formatted("{} {}", input.first, toString(input.second)); });
}

std::string describeKind(const DeviceInfo& device) {
  return device.isSoftware ? "software: it runs on the CPU, so its times say nothing of a GPU" : device.kind;
}

std::string describeActivations(const Plan& plan) {
  return ort::runsWhole(plan) ? "not known" : formatBytes(static_cast<double>(plan.activationBytes));
}

std::string onDevice(const std::string& device) { return device.empty() ? "" : " on " + device; }

Json jsonOfClusters(const Profile& profile, const Model& original) {
  const NodeOutline outline = outlineOf(original);
  return fusescope::jsonOf(measuredClustersOf(profile), &outline);
}

Json jsonOf(const Job& job, const Profile& profile, const Model& original) {
  const Plan& plan = *profile.plan;
  Json keys{{"model", job.file.string()},
            {"backend", job.recipe.running.backend},
            {"input_shapes", job.recipe.inputShapes},
            {"threads", plan.target.threads},
            {"compile_ms", profile.compileMilliseconds},
            {"activation_bytes", ort::runsWhole(plan) ? Json() : Json(plan.activationBytes)},
            {"weight_bytes", plan.weightBytes},
            {"clusters", jsonOfClusters(profile, original)}};
  keys.update(jsonOf(profile.deviceUse, profile.trace));
  return keys;
}

void printClusters(const Plan& plan, const Profile& profile, std::size_t limit) {
  std::vector<std::size_t> order(plan.clusters.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return profile.clusters.at(i).milliseconds; });
  const double total = profile.clusterMilliseconds();
  const auto shareOf = [&](double milliseconds) { return formatPercent(total > 0 ? milliseconds / total : 0); };

  Table table{">#", ">Time", ">Share", ">GFLOPS", ">Own memory", "Cluster", "Work", "Precision", "Runs as"};
  std::set<std::string> emulations;
  const std::string device = profile.device();
  double rest = total;
  for (const std::size_t i : order | std::views::take(limit)) {
    const Cluster& cluster = plan.clusters[i];
    const double milliseconds = profile.clusters[i].milliseconds;
    const bool hasRate = cluster.macs > 0 && milliseconds > 0;
    std::string runsAs = cluster.implementation;
    if (profile.clusters[i].backend == "cpu" && !device.empty())
      runsAs =
          profile.clusters[i].fallback.empty() ? formatted("on the CPU: {}", runsAs) : "on the CPU, in place of GLSL";
    table.add({std::to_string(i + 1), formatMilliseconds(milliseconds), shareOf(milliseconds),
               hasRate ? formatNumber(2e-6 * static_cast<double>(cluster.macs) / milliseconds) : "",
               cluster.ownBytes > 0 ? formatBytes(static_cast<double>(cluster.ownBytes)) : "", elided(cluster.name, 36),
               elided(cluster.summary, 32), cluster.precision + (cluster.emulation.empty() ? "" : " *"),
               elided(runsAs, 48)});
    if (!cluster.emulation.empty()) emulations.insert(cluster.emulation);
    rest -= milliseconds;
  }
  if (order.size() > limit) {
    table.add({"", formatMilliseconds(rest), shareOf(rest), "", "", formatted("{} more", order.size() - limit)});
  }
  printHeading(formatted("Clusters{}, the slowest first", onDevice(device)));
  table.print();
  if (!emulations.empty()) printLine(formatted("* Emulated: {}.", joined(emulations, "; ", std::identity())));
}

void printTransfers(const Profile& profile, std::size_t limit) {
  std::vector<Transfer> transfers = profile.trace.transfers;
  std::ranges::stable_sort(transfers, std::greater(), &Transfer::milliseconds);
  Table table{">Time", ">Size", "Way", "Tensors", "When"};
  for (const Transfer& transfer : transfers | std::views::take(limit)) {
    table.add(
        {formatMilliseconds(transfer.milliseconds), formatBytes(static_cast<double>(transfer.bytes)),
         transfer.isUpload ? "upload" : "download", elided(transfer.tensors, 48),
         (transfer.isUpload ? "before " : "after ") + elided(profile.plan->clusters.at(transfer.cluster).name, 36)});
  }
  if (transfers.size() > limit) table.add({"", "", "", formatted("{} more", transfers.size() - limit)});
  if (!transfers.empty()) {
    printHeading("Transfers, the slowest first");
    table.print();
  }

  std::map<std::string, std::vector<std::string>> fallbacks;
  for (const auto& [cluster, measured] : std::views::zip(profile.plan->clusters, profile.clusters)) {
    if (!measured.fallback.empty()) fallbacks[measured.fallback].push_back(cluster.name);
  }
  for (const auto& [reason, names] : fallbacks) {
    log(Level::Warning, formatted("'{}'{} ran on the CPU: {}", names[0],
                                  names.size() > 1 ? formatted(" and {} more", names.size() - 1) : "", reason));
  }
}

Json jsonOf(std::span<const Decision> decisions, const Model& original) {
  return fusescope::jsonOf(decisions, outlineOf(original));
}

void logDecisions(std::span<const Decision> decisions, const Model& original) {
  if (!isLogged(Level::Debug)) return;
  const NodeOutline outline = outlineOf(original);
  const auto labelOf = [&](const NodePath& path) { return labelIn(outline, path); };
  for (const Decision& decision : decisions) {
    const std::string nodes = joined(decision.nodes, ", ", labelOf);
    log(Level::Debug, decision.applied ? formatted("{} applied to {}", decision.rule, nodes)
                                       : formatted("{} refused {}: {}", decision.rule, nodes, decision.reason));
  }
}

}  // namespace fusescope::cli
