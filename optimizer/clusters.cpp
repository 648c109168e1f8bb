#include "optimizer/clusters.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "model/cost.h"
#include "model/distinct.h"
#include "model/kernel/traversal.h"
#include "optimizer/cluster_names.h"
#include "optimizer/cluster_precision.h"
#include "optimizer/cluster_work.h"
#include "optimizer/memory/passes.h"

namespace fusescope {
namespace {

/// Gives each node to one cluster: the one that it leads, or else the first that computes a stage of it, or else,
/// for a node that computes nothing, the first that reads through it.
std::vector<int> clusterOfEachNode(const Draft& draft) {
  const std::vector<Kernel>& kernels = draft.schedule.kernels;
  std::vector<int> clusters(draft.graph.nodes.size(), none);
  const auto claim = [&](NodeId node, int cluster) {
    if (node != none && clusters[node] == none) clusters[node] = cluster;
  };
  std::vector<std::vector<StageId>> computed(kernels.size());
  for (const Kernel& launch : kernels) claim(launch.node, launch.cluster);
  for (StageId id = 0; id < draft.stageCount(); ++id) {
    if (const int owner = draft.notes[id].kernel; owner != none) {
      claim(draft.stage(id).node, kernels[owner].cluster);
      computed[owner].push_back(id);
    }
  }
  // An output that is concatenated in place has no reader, so it goes to its last writer.
  for (const StageId output : draft.schedule.program.outputs) {
    computed[std::ranges::max(writersOf(draft, output))].push_back(output);
  }
  std::vector<bool> seen(draft.notes.size());
  for (auto&& [launch, pending] : std::views::zip(kernels, computed)) {
    const auto reach = [&](StageId source) {
      if (draft.notes[source].kernel == none && !seen[source]) pending.push_back(source);
      seen[source] = true;
    };
    if (const auto* call = std::get_if<kernel::HeavyOp>(&launch.work)) std::ranges::for_each(call->inputs, reach);
    while (!pending.empty()) {
      const Draft::Notes& notes = draft.notes[pending.back()];
      claim(draft.stage(pending.back()).node, launch.cluster);
      pending.pop_back();
      if (!notes.lowered || notes.libraryCall != none) continue;
      for (const kernel::Expr& load : loadsOf(notes.lowered)) reach(load->stage);
    }
  }
  return clusters;
}

void describeInputs(const Draft& draft, const Kernel& launch, Cluster& cluster) {
  const Schedule& schedule = draft.schedule;
  const auto add = [&](int writer, int graphInput, StageId id) {
    const auto same = [&](const Cluster::Input& known) {
      return known.cluster == writer && known.graphInput == graphInput;
    };
    if (writer == launch.cluster || std::ranges::any_of(cluster.inputs, same)) return;
    cluster.inputs.push_back(
        {writer, graphInput, draft.stage(id).type, draft.stage(id).extents, draft.notes[id].boundary});
  };
  for (const StageId id : launch.reads()) {
    const Buffer& buffer = schedule.buffers[schedule.bufferOf(id)];
    if (buffer.home == Buffer::Home::Input) {
      const auto place = std::ranges::find(schedule.program.inputs, buffer.stage) - schedule.program.inputs.begin();
      add(none, static_cast<int>(place), buffer.stage);
    }
    for (const int writer : writersOf(draft, id))
      add(schedule.kernels[writer].cluster, none, schedule.kernels[writer].writes[0]);
  }
}

Cluster describeKernels(const Draft& draft, std::span<const Kernel> kernels, std::span<const std::int64_t> live) {
  Cluster cluster{.kind = Cluster::Kind::Reorder, .weightBytes = weightBytesOf(draft.schedule, kernels)};
  for (const Kernel& launch : kernels) describeInputs(draft, launch, cluster);
  const std::int64_t scratch = describeWork(draft, kernels, cluster);
  describePrecision(draft, kernels, cluster);
  // The kernels of one node take turns with their memory, so its own bytes are at most those alive.
  cluster.liveBytes = std::ranges::max(live);
  cluster.ownBytes = std::min(cluster.ownBytes + scratch, cluster.liveBytes);
  if (const std::string& cause = draft.notes[kernels.back().writes[0]].boundary.reason; !cause.empty()) {
    cluster.boundary = "not fused: " + cause;
  }
  if (const NodeId chief = kernels.front().node; chief != none) {
    cluster.name = clusterNameOf(draft.graph.nodes[chief]);
  } else {
    cluster.name = draft.stage(kernels.front().writes[0]).name;
  }
  if (std::ranges::none_of(kernels, [](const Kernel& launch) { return launch.repeats == none; })) {
    cluster.phase = Cluster::Phase::Recomputation;
    cluster.name += " (again)";
  }
  return cluster;
}

/// For each cluster, the nodes that it computes again. They belong to the cluster that computes them first.
std::vector<std::vector<NodeId>> repeatedNodes(const Draft& draft, std::size_t clusters) {
  std::vector<std::vector<NodeId>> repeated(clusters);
  const std::vector<Kernel>& kernels = draft.schedule.kernels;
  if (std::ranges::all_of(kernels, [](const Kernel& launch) { return launch.repeats == none; })) return repeated;
  std::vector<std::set<NodeId>> computed(kernels.size());
  for (const auto& [stage, notes] : std::views::zip(draft.schedule.program.stages, draft.notes)) {
    if (notes.kernel != none && stage.node != none) computed[notes.kernel].insert(stage.node);
  }
  for (const Kernel& launch : kernels) {
    if (launch.repeats == none) continue;
    for (const NodeId node : computed[draft.notes[launch.repeats].kernel]) {
      if (!std::ranges::contains(repeated[launch.cluster], node)) repeated[launch.cluster].push_back(node);
    }
  }
  return repeated;
}

void describeNodes(const Graph& graph, int opset, std::span<const NodeId> nodes, Cluster& cluster) {
  for (const NodeId id : nodes) {
    cluster.origins.append_range(graph.nodes[id].origins);
    cluster.macs += costOf(graph, graph.nodes[id], opset).macs;
  }
  sortWithoutRepeats(cluster.origins);
  if (cluster.macs > 0) cluster.kind = Cluster::Kind::Heavy;
}

/// "Conv + Add + Relu": the nodes that compute something, or failing those the ones that it reads through.
std::string summaryOf(const Graph& graph, std::vector<NodeId> nodes, const std::vector<bool>& computes) {
  if (std::ranges::any_of(nodes, [&](NodeId id) { return computes[id]; })) {
    std::erase_if(nodes, [&](NodeId id) { return !computes[id]; });
  }
  if (nodes.empty()) return "Copy";
  return clusterSummaryOf(nodes, [&](NodeId id) { return graph.nodes[id].op; });
}

}  // namespace

std::int64_t weightBytesOf(const Schedule& schedule, std::span<const Kernel> kernels) {
  std::set<int> buffers;
  for (const Kernel& launch : kernels) {
    for (const StageId id : launch.reads()) buffers.insert(schedule.bufferOf(id));
  }
  std::int64_t bytes = 0;
  for (const int id : buffers)
    bytes += schedule.buffers[id].home == Buffer::Home::Constant ? schedule.buffers[id].bytes : 0;
  return bytes;
}

std::vector<Cluster> describeClusters(const Draft& draft, int opset) {
  const Schedule& schedule = draft.schedule;
  const std::vector<std::int64_t> live = memory::liveBytesOf(schedule);
  std::vector<Cluster> clusters;
  const auto together = [](const Kernel& a, const Kernel& b) { return a.cluster == b.cluster; };
  for (const std::span<const Kernel> kernels : schedule.kernels | std::views::chunk_by(together)) {
    const auto during = std::span(live).subspan(kernels.data() - schedule.kernels.data(), kernels.size());
    clusters.push_back(describeKernels(draft, kernels, during));
  }
  for (const auto& [place, output] : std::views::enumerate(schedule.program.outputs)) {
    for (const int writer : writersOf(draft, output)) {
      std::vector<int>& outputs = clusters[schedule.kernels[writer].cluster].graphOutputs;
      if (!std::ranges::contains(outputs, place)) outputs.push_back(static_cast<int>(place));
    }
  }

  for (const auto& [node, cluster] : std::views::enumerate(clusterOfEachNode(draft))) {
    if (cluster != none) clusters[cluster].nodes.push_back(static_cast<NodeId>(node));
  }
  std::vector<bool> computes(draft.graph.nodes.size());
  for (const auto& [stage, notes] : std::views::zip(schedule.program.stages, draft.notes)) {
    if (notes.kernel != none && stage.node != none) computes[stage.node] = true;
  }
  std::vector<std::vector<NodeId>> repeated = repeatedNodes(draft, clusters.size());
  for (auto&& [cluster, nodes] : std::views::zip(clusters, repeated)) {
    nodes.append_range(cluster.nodes);
    describeNodes(draft.graph, opset, nodes, cluster);
    cluster.summary = summaryOf(draft.graph, nodes, computes);
  }
  return clusters;
}

}  // namespace fusescope
