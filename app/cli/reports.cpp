#include "app/cli/reports.h"

#include <algorithm>
#include <numeric>

#include "app/cli/console.h"
#include "model/units.h"
#include "optimizer/onnxruntime/traced_plan.h"

namespace fusescope::cli {
namespace {

/// The nodes of an original model, by their paths.
class NodeIndex {
 public:
  explicit NodeIndex(const Model& original) { add(*original.graph); }

  /// A node without a name goes by its label.
  [[nodiscard]] Json names(std::span<const NodePath> paths) const {
    Json names = Json::array();
    for (const NodePath& path : paths) {
      const Node& node = *m_nodes.at(path);
      names.push_back(node.name.empty() ? node.label() : node.name);
    }
    return names;
  }

  [[nodiscard]] std::string labels(std::span<const NodePath> paths) const {
    return joined(paths, ", ", [&](const NodePath& path) { return m_nodes.at(path)->label(); });
  }

 private:
  void add(const Graph& graph) {
    for (const Node& node : graph.nodes) {
      m_nodes.emplace(node.origins.at(0), &node);
      for (const GraphPtr& body : node.bodies()) add(*body);
    }
  }

  std::map<NodePath, const Node*> m_nodes;
};

Json pathsAsJson(std::span<const NodePath> paths) {
  Json texts = Json::array();
  for (const NodePath& path : paths) texts.push_back(path.toString());
  return texts;
}

}  // namespace

std::string describe(const Timing& timing) {
  return formatted("{} ± {}", formatMilliseconds(timing.median), formatMilliseconds(timing.spread()));
}

std::string describe(const std::map<std::string, Extents>& shapes) {
  return joined(shapes, ", ",
                [](const auto& input) { return formatted("{} {}", input.first, toString(input.second)); });
}

Json jsonOf(const Timing& timing) {
  return {{"median", timing.median}, {"p25", timing.lowerQuartile}, {"p75", timing.upperQuartile},
          {"min", timing.minimum},   {"max", timing.maximum},       {"runs", timing.runs}};
}

std::string describeActivations(const Plan& plan) {
  return ort::runsWhole(plan) ? "not known" : formatBytes(static_cast<double>(plan.activationBytes));
}

Json jsonOfClusters(const Profile& profile, const Model& original) {
  const Plan& plan = *profile.plan;
  const NodeIndex index(original);
  Json clusters = Json::array();
  for (std::size_t i = 0; i < plan.clusters.size(); ++i) {
    const Cluster& cluster = plan.clusters[i];
    clusters.push_back({{"name", cluster.name},
                        {"summary", cluster.summary},
                        {"nodes", index.names(cluster.origins)},
                        {"node_paths", pathsAsJson(cluster.origins)},
                        {"backend", profile.clusters.at(i).backend},
                        {"implementation", cluster.implementation},
                        {"time_ms", profile.clusters.at(i).milliseconds},
                        {"repeats", cluster.repeats},
                        {"macs", cluster.macs},
                        {"weight_bytes", cluster.weightBytes},
                        {"own_bytes", cluster.ownBytes},
                        {"live_bytes", ort::runsWhole(plan) ? Json() : Json(cluster.liveBytes)},
                        {"boundary", cluster.boundary}});
  }
  return clusters;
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
  const NodeIndex index(original);
  Json list = Json::array();
  for (const Decision& decision : decisions) {
    list.push_back({{"rule", decision.rule},
                    {"applied", decision.applied},
                    {"nodes", index.names(decision.nodes)},
                    {"node_paths", pathsAsJson(decision.nodes)},
                    {"reason", decision.reason}});
  }
  return list;
}

void logDecisions(std::span<const Decision> decisions, const Model& original) {
  if (!isLogged(Level::Debug)) return;
  const NodeIndex index(original);
  for (const Decision& decision : decisions) {
    const std::string nodes = index.labels(decision.nodes);
    log(Level::Debug, decision.applied ? formatted("{} applied to {}", decision.rule, nodes)
                                       : formatted("{} refused {}: {}", decision.rule, nodes, decision.reason));
  }
}

}  // namespace fusescope::cli
