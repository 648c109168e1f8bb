#include "optimizer/onnxruntime/traced_plan.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "model/cost.h"
#include "model/distinct.h"
#include "model/inference.h"
#include "optimizer/cluster_names.h"
#include "optimizer/rewrite/rewrite.h"

namespace fusescope::ort {
namespace {

void addSite(const FlatGraph::Site& site, const Model& model, Cluster& cluster) {
  const Node& node = site.node();
  if (site.graph == model.graph.get()) cluster.nodes.push_back(site.id);
  cluster.origins.append_range(node.origins);
  const bool hasSize =
      !node.outputs.empty() && node.outputs[0] != none && site.graph->values[node.outputs[0]].type.extents();
  if (hasSize && node.bodies().empty()) cluster.macs += cluster.repeats * costOf(*site.graph, node, model.opset()).macs;
}

/// The earlier steps that a step reads: by the optimized graph, or else by the model's.
std::vector<int> stepsReadBy(int step, const std::vector<int>& sites, const FlatGraph& flat,
                             const Placement& placement) {
  std::vector<int> reads = placement.steps[step].reads;
  if (reads.empty()) {
    for (const int site : sites) {
      for (const int producer : flat.sites[site].producers) reads.push_back(placement.stepOfSite[producer]);
    }
  }
  std::erase_if(reads, [&](int read) { return read == none || read >= step; });
  sortWithoutRepeats(reads);
  return reads;
}

void markOutputs(const Graph& graph, const FlatGraph& flat, const Placement& placement,
                 std::vector<Cluster>& clusters) {
  for (int place = 0; place < std::ssize(graph.outputs); ++place) {
    const auto writers = flat.byOutput.find(graph.values[graph.outputs[place]].name);
    const int step = writers == flat.byOutput.end() ? none : placement.stepOfSite[writers->second.back()];
    if (step != none) clusters[step].graphOutputs.push_back(place);
  }
}

}  // namespace

PlanPtr provisionalPlan(const Model& original, const Recipe& recipe, const Target& target,
                        const std::stop_token& stop) {
  Rewritten rewritten = rewriteForExport(original, recipe, stop);
  Plan plan{.model = specialize(rewritten.model, recipe.inputShapes),
            .target = target,
            .decisions = std::move(rewritten.decisions),
            .isProvisional = true,
            .precisions = std::move(rewritten.precisions)};
  // Shapes that conflict are refused here, as our message names the node and ONNX Runtime's may not.
  Model checked = plan.model;
  std::erase_if(checked.problems,
                [](const Problem& problem) { return problem.severity != Problem::Severity::Invalid; });
  requireRunnable(checked);

  const Cost cost = costOf(plan.model);
  Cluster& whole = plan.clusters.emplace_back(Cluster{.kind = Cluster::Kind::Pending,
                                                      .name = "The whole model",
                                                      .summary = "ONNX Runtime",
                                                      .implementation = "a run shows how it fuses the nodes",
                                                      .macs = cost.macs,
                                                      .weightBytes = cost.weightBytes});
  const Graph& graph = *plan.model.graph;
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    whole.nodes.push_back(id);
    whole.origins.append_range(graph.nodes[id].origins);
  }
  sortWithoutRepeats(whole.origins);
  whole.graphOutputs.resize(graph.outputs.size());
  std::ranges::iota(whole.graphOutputs, 0);
  plan.weightBytes = cost.weightBytes;
  return std::make_shared<const Plan>(std::move(plan));
}

TracedClusters clustersOf(const Trace& trace, const Model& model, const Graph* optimized) {
  const FlatGraph flat(*model.graph);
  const Placement placement = place(trace, flat, optimized);
  std::vector<std::vector<int>> sitesOfStep(trace.steps.size());
  for (int site = 0; site < std::ssize(flat.sites); ++site) {
    if (const int step = placement.stepOfSite[site]; step != none) sitesOfStep[step].push_back(site);
  }

  const auto operatorOf = [&](int site) { return flat.sites[site].node().op; };
  TracedClusters traced;
  for (int id = 0; id < std::ssize(trace.steps); ++id) {
    const Trace::Step& step = trace.steps[id];
    const std::vector<int>& sites = sitesOfStep[id];
    Cluster cluster{.kind = Cluster::Kind::Foreign,
                    .name = step.name,
                    .summary = sites.empty() ? step.op : clusterSummaryOf(sites, operatorOf),
                    .implementation =
                        formatted("ONNX Runtime's {}{}", step.op, step.provider.empty() ? "" : " on " + step.provider),
                    .repeats = step.repeats,
                    .weightBytes = step.weightBytes,
                    .ownBytes = step.outputBytes};
    for (const int site : sites) addSite(flat.sites[site], model, cluster);
    if (const int chief = placement.steps[id].chief; chief != none) {
      const Node& node = flat.sites[chief].node();
      cluster.name = clusterNameOf(node);
      cluster.origins.append_range(node.origins);
    }
    sortWithoutRepeats(cluster.origins);
    for (const int read : stepsReadBy(id, sites, flat, placement)) {
      cluster.inputs.push_back({.cluster = read, .extents = trace.steps[read].extents.value_or(Extents())});
    }
    traced.clusters.push_back(std::move(cluster));
    traced.evidence.push_back(placement.steps[id].evidence);
  }
  markOutputs(*model.graph, flat, placement, traced.clusters);
  return traced;
}

}  // namespace fusescope::ort
