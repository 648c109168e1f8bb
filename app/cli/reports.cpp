#include "app/cli/reports.h"

#include <algorithm>
#include <numeric>

#include "app/cli/console.h"
#include "model/units.h"
#include "optimizer/onnxruntime/traced_plan.h"

namespace fusescope::cli {

std::string describe(const Timing& timing) {
  return formatted("{} ± {}", formatMilliseconds(timing.median), formatMilliseconds(timing.spread()));
}

std::string describe(const std::map<std::string, Extents>& shapes) {
  return joined(shapes, ", ",
                [](const auto& input) { return formatted("{} {}", input.first, toString(input.second)); });
}

std::string describeActivations(const Plan& plan) {
  return ort::runsWhole(plan) ? "not known" : formatBytes(static_cast<double>(plan.activationBytes));
}

Json jsonOfClusters(const Profile& profile, const Model& original) {
  const NodeOutline outline = outlineOf(original);
  return fusescope::jsonOf(measuredClustersOf(profile), &outline);
}

Json jsonOf(const Job& job, const Profile& profile, const Model& original) {
  const Plan& plan = *profile.plan;
  return {{"model", job.file.string()},
          {"backend", job.recipe.running.backend},
          {"input_shapes", job.recipe.inputShapes},
          {"threads", plan.target.threads},
          {"compile_ms", profile.compileMilliseconds},
          {"activation_bytes", ort::runsWhole(plan) ? Json() : Json(plan.activationBytes)},
          {"weight_bytes", plan.weightBytes},
          {"clusters", jsonOfClusters(profile, original)}};
}

void printClusters(const Plan& plan, const Profile& profile, std::size_t limit) {
  std::vector<std::size_t> order(plan.clusters.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return profile.clusters.at(i).milliseconds; });
  const double total = profile.clusterMilliseconds();
  const auto shareOf = [&](double milliseconds) { return formatPercent(total > 0 ? milliseconds / total : 0); };

  Table table{">#", ">Time", ">Share", ">GFLOPS", ">Own memory", "Cluster", "Work", "Runs as"};
  double rest = total;
  for (const std::size_t i : order | std::views::take(limit)) {
    const Cluster& cluster = plan.clusters[i];
    const double milliseconds = profile.clusters[i].milliseconds;
    const bool hasRate = cluster.macs > 0 && milliseconds > 0;
    table.add({std::to_string(i), formatMilliseconds(milliseconds), shareOf(milliseconds),
               hasRate ? formatNumber(2e-6 * static_cast<double>(cluster.macs) / milliseconds) : "",
               cluster.ownBytes > 0 ? formatBytes(static_cast<double>(cluster.ownBytes)) : "", elided(cluster.name, 36),
               elided(cluster.summary, 32), elided(cluster.implementation, 40)});
    rest -= milliseconds;
  }
  if (order.size() > limit) {
    table.add({"", formatMilliseconds(rest), shareOf(rest), "", "", formatted("{} more", order.size() - limit)});
  }
  printHeading("Clusters, the slowest first");
  table.print();
}

Json jsonOf(std::span<const Decision> decisions, const Model& original) {
  return fusescope::jsonOf(decisions, outlineOf(original));
}

void logDecisions(std::span<const Decision> decisions, const Model& original) {
  if (!isLogged(Level::Debug)) return;
  const NodeOutline outline = outlineOf(original);
  const auto labelOf = [&](const NodePath& path) {
    const OutlinedNode& node = outline.at(path);
    return node.name.empty() ? nameIn(outline, path) : formatted("{} '{}'", node.op, node.name);
  };
  for (const Decision& decision : decisions) {
    const std::string nodes = joined(decision.nodes, ", ", labelOf);
    log(Level::Debug, decision.applied ? formatted("{} applied to {}", decision.rule, nodes)
                                       : formatted("{} refused {}: {}", decision.rule, nodes, decision.reason));
  }
}

}  // namespace fusescope::cli
