#include "optimizer/clusters.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>

#include "model/cost.h"
#include "model/kernel/traversal.h"
#include "model/units.h"
#include "optimizer/cluster_precision.h"
#include "optimizer/dfp/blocking.h"
#include "optimizer/dfp/footprints.h"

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

/// The bytes of the arena that are in use during each kernel.
std::vector<std::int64_t> liveBytesOf(const Schedule& schedule) {
  std::vector<std::int64_t> live(schedule.kernels.size() + 1);
  for (const Buffer& buffer : schedule.buffers) {
    if (buffer.home != Buffer::Home::Arena) continue;
    live[buffer.firstKernel] += buffer.bytes;
    live[buffer.lastKernel + 1] -= buffer.bytes;
  }
  std::partial_sum(live.begin(), live.end(), live.begin());
  return live;
}

bool isWindow(const Schedule& schedule, StageId id) {
  return schedule.buffers[schedule.placements[id].buffer].home == Buffer::Home::Window;
}

/// Null if the kernel is in none.
const Pipeline* pipelineOf(const Schedule& schedule, int kernel) {
  const auto found = std::ranges::lower_bound(schedule.pipelines, kernel, {}, &Pipeline::lastKernel);
  return found != schedule.pipelines.end() && found->firstKernel <= kernel ? &*found : nullptr;
}

std::int64_t stepsOf(const Pipeline& pipeline, int kernel) {
  return std::ranges::count(pipeline.strips | std::views::join, kernel - pipeline.firstKernel, &Pipeline::Step::kernel);
}

Cluster::Buffer bufferFor(const Draft& draft, StageId id, const Extents& stored) {
  const kernel::Stage& stage = draft.stage(id);
  const bool isInner = stage.name.empty() && stage.node != none;
  return {.name = isInner ? "inside " + draft.graph.nodes[stage.node].op : stage.name,
          .type = stage.type,
          .extents = stage.extents,
          .bytes = byteSize(stage.type, elementCount(stored)),
          .origins = stage.node == none ? std::vector<NodePath>() : draft.graph.nodes[stage.node].origins};
}

/// The part of a stored stage that a stretch of its memory holds, to the nearest slice.
Extents partIn(const Draft& draft, StageId id, std::int64_t bytes) {
  const kernel::Stage& stage = draft.stage(id);
  const std::int64_t elements = bytes / byteSize(stage.type);
  Extents part;
  for (const auto& [extent, stride] : std::views::zip(stage.extents, draft.schedule.placements[id].strides))
    part.push_back(std::clamp<std::int64_t>((elements + (stride / 2)) / std::max<std::int64_t>(stride, 1), 1, extent));
  return part;
}

Cluster::Buffer windowFor(const Draft& draft, StageId id, const Pipeline::Window& window) {
  Cluster::Buffer buffer = bufferFor(draft, id, {});
  buffer.bytes = window.bytes;
  buffer.tile = partIn(draft, id, window.bytes);
  buffer.halo.resize(buffer.tile.size());
  buffer.slides = window.overlap > 0;
  // It slides along the innermost axis that it does not hold whole.
  const std::vector<int>& order = draft.notes[id].order;
  const auto cut = std::ranges::find_last_if(order, [&](int axis) { return buffer.tile[axis] < buffer.extents[axis]; });
  if (buffer.slides && !cut.empty()) buffer.halo[cut.front()] = partIn(draft, id, window.overlap)[cut.front()];
  return buffer;
}

/// By how much neighbouring tiles of a member overlap.
Extents haloOf(const LoopNest& nest, std::size_t member) {
  Extents halo(nest.members[member].tile.size());
  for (const auto& [before, after] : nest.regions | std::views::pairwise) {
    for (auto&& [most, a, b] : std::views::zip(halo, before[member], after[member])) {
      if (b.first > a.first) most = std::max(most, a.last - b.first + 1);
    }
  }
  return halo;
}

void describeWork(const Draft& draft, const LoopNest& nest, Cluster& cluster) {
  for (std::size_t member = 0; member + 1 < nest.members.size(); ++member) {
    Cluster::Buffer& tile =
        cluster.buffers.emplace_back(bufferFor(draft, nest.members[member].stage, nest.members[member].tile));
    tile.tile = nest.members[member].tile;
    tile.halo = haloOf(nest, member);
  }
  if (cluster.kind == Cluster::Kind::Heavy || nest.regions.empty()) return;
  const LoopNest::Member& result = nest.members.back();
  const bool onlyMoves = nest.members.size() == 1 && result.body->op == kernel::Op::Load;
  if (!onlyMoves) cluster.kind = Cluster::Kind::Loops;
  cluster.implementation =
      formatted("generated, {} {}", nest.regions.size(), nest.regions.size() == 1 ? "tile" : "tiles");
  cluster.loops.clear();
  for (const int axis : result.order) {
    const std::int64_t extent = draft.stage(result.stage).extents[axis];
    if (extent > 1) cluster.loops.push_back({formatted("axis {}", axis), extent, result.tile[axis]});
  }
}

void describeWork(const Draft& /*draft*/, const Contraction& work, Cluster& cluster) {
  cluster.kind = Cluster::Kind::Heavy;
  const std::string way = work.winograd ? formatted("Winograd F({}, 3), ", work.winograd->size) : "";
  cluster.implementation = formatted("generated, {}{}×{} register tile", way, work.tileRows, work.tileColumns);
  cluster.loops = {{work.winograd ? "squares" : "rows", work.rows(), std::min(work.blockRows, work.rows())},
                   {"columns", work.column.extent, std::min(work.blockPanels * work.tileColumns, work.column.extent)},
                   {"depth", work.depthSize(), work.depthSize()}};
  if (work.batch.extent > 1) cluster.loops.insert(cluster.loops.begin(), {"batch", work.batch.extent, 1});
}

void describeWork(const Draft& /*draft*/, const kernel::HeavyOp& /*call*/, Cluster& cluster) {
  cluster.kind = Cluster::Kind::Heavy;
  cluster.implementation = "oneDNN";
  cluster.loops.clear();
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
    const Buffer& buffer = schedule.buffers[schedule.placements[id].buffer];
    if (buffer.home == Buffer::Home::Input) {
      const auto place = std::ranges::find(schedule.program.inputs, buffer.stage) - schedule.program.inputs.begin();
      add(none, static_cast<int>(place), buffer.stage);
    }
    for (const int writer : writersOf(draft, id))
      add(schedule.kernels[writer].cluster, none, schedule.kernels[writer].writes[0]);
  }
}

void describePipeline(const Draft& draft, const Pipeline& pipeline, Cluster& cluster) {
  const std::vector<Kernel>& kernels = draft.schedule.kernels;
  std::set<std::string> ways;
  for (const auto& [launch, window] :
       std::views::zip(kernels | std::views::drop(pipeline.firstKernel), pipeline.windows))
    cluster.buffers.push_back(windowFor(draft, launch.writes[0], window));
  for (const Kernel& launch : std::span(kernels).subspan(pipeline.firstKernel, pipeline.windows.size() + 1)) {
    const auto* work = std::get_if<Contraction>(&launch.work);
    if (work && work->winograd) ways.insert(formatted(", Winograd F({}, 3)", work->winograd->size));
  }
  cluster.implementation = formatted("generated, {} kernels depth first in {}{}", pipeline.windows.size() + 1,
                                     counted(std::ssize(pipeline.strips), "strip"), joined(ways, "", std::identity()));
}

/// `runs` is how many of its tasks run: in a pipeline, some do twice.
void countMacs(const Draft& draft, const Kernel& launch, std::int64_t runs, Cluster& cluster) {
  const auto* work = std::get_if<Contraction>(&launch.work);
  if (launch.onGpu || launch.tasks == 0) return;
  if (!work) {
    if (const auto* nest = std::get_if<LoopNest>(&launch.work))
      cluster.executedMacs += dfp::executedMacs(*nest) / launch.tasks * runs;
    return;
  }
  const std::int64_t macs = dfp::executedMacs(*work) / launch.tasks * runs;
  const std::int64_t lanes = kernel::roundUp(work->column.extent, draft.target.vectorLanes);
  cluster.executedMacs += macs;
  cluster.idleMacs += macs / (work->panels() * work->tileColumns) * (lanes - work->column.extent);
}

/// What it reads and writes outside its tiles. A table counts only for as much as is gathered from it.
std::int64_t movedBytesOf(const Draft& draft, const Kernel& launch) {
  const auto bytesOf = [&](StageId id) {
    return byteSize(draft.stage(id).type, elementCount(draft.stage(id).extents));
  };
  std::map<StageId, std::int64_t> moved;
  for (const auto& stages : {launch.reads(), launch.writes}) {
    for (const StageId id : stages) moved[id] = bytesOf(id);
  }
  for (const kernel::Expr& value : launch.expressions()) {
    for (const kernel::Expr& load : loadsOf(value)) {
      if (moved.contains(load->stage) && std::ranges::any_of(load->indices, &kernel::Index::readsData))
        moved[load->stage] = std::min(moved[load->stage], bytesOf(launch.writes[0]));
    }
  }
  if (const auto* work = std::get_if<Contraction>(&launch.work); work && work->winograd)
    moved[work->right->stage] = dfp::panelBytesOf(*work);
  std::int64_t sum = 0;
  for (const auto [id, bytes] : moved) sum += isWindow(draft.schedule, id) ? 0 : bytes;
  return sum;
}

Cluster describeKernels(const Draft& draft, std::span<const Kernel> kernels, std::span<const std::int64_t> live) {
  Cluster cluster{.kind = Cluster::Kind::Reorder, .weightBytes = weightBytesOf(draft.schedule, kernels)};
  std::int64_t scratch = 0;
  std::vector<Cluster::Buffer> results;
  for (const Kernel& launch : kernels) {
    std::visit([&](const auto& work) { describeWork(draft, work, cluster); }, launch.work);
    describeInputs(draft, launch, cluster);
    for (const StageId id : launch.writes) {
      if (!isWindow(draft.schedule, id))
        cluster.ownBytes += results.emplace_back(bufferFor(draft, id, draft.stage(id).extents)).bytes;
    }
    const auto number = static_cast<int>(&launch - draft.schedule.kernels.data());
    const Pipeline* pipeline = pipelineOf(draft.schedule, number);
    countMacs(draft, launch, pipeline ? stepsOf(*pipeline, number) : launch.tasks, cluster);
    cluster.movedBytes += movedBytesOf(draft, launch);
    if (pipeline && number == pipeline->lastKernel()) {
      describePipeline(draft, *pipeline, cluster);
      scratch = std::max(
          scratch, pipeline->scratchBytes * std::min<std::int64_t>(std::ssize(pipeline->strips), draft.target.threads));
    }
    scratch = std::max(scratch, launch.scratchBytes * std::min<std::int64_t>(launch.tasks, draft.target.threads));
  }
  cluster.buffers.append_range(results);
  describePrecision(draft, kernels, cluster);
  // The kernels of one node take turns with their memory, so its own bytes are at most those alive.
  cluster.liveBytes = std::ranges::max(live) + scratch;
  cluster.ownBytes = std::min(cluster.ownBytes + scratch, cluster.liveBytes);
  if (const std::string& cause = draft.notes[kernels.back().writes[0]].boundary.reason; !cause.empty()) {
    cluster.boundary = "not fused: " + cause;
  }
  if (const NodeId chief = kernels.front().node; chief != none) {
    const Node& node = draft.graph.nodes[chief];
    cluster.name = node.name.empty() ? node.label() : node.name;
  } else {
    cluster.name = draft.stage(kernels.front().writes[0]).name;
  }
  return cluster;
}

void describeNodes(const Graph& graph, int opset, Cluster& cluster) {
  for (const NodeId id : cluster.nodes) {
    cluster.origins.append_range(graph.nodes[id].origins);
    cluster.macs += costOf(graph, graph.nodes[id], opset).macs;
  }
  std::ranges::sort(cluster.origins);
  cluster.origins.erase(std::ranges::unique(cluster.origins).begin(), cluster.origins.end());
  if (cluster.macs > 0) cluster.kind = Cluster::Kind::Heavy;
}

/// "Conv + Add + Relu": the nodes that compute something, or failing those the ones that it reads through.
std::string summaryOf(const Graph& graph, std::vector<NodeId> nodes, const std::vector<bool>& computes) {
  constexpr std::size_t mostNamed = 6;
  if (std::ranges::any_of(nodes, [&](NodeId id) { return computes[id]; })) {
    std::erase_if(nodes, [&](NodeId id) { return !computes[id]; });
  }
  if (nodes.empty()) return "Copy";
  const std::string named =
      joined(nodes | std::views::take(mostNamed), " + ", [&](NodeId id) { return graph.nodes[id].op; });
  return nodes.size() > mostNamed ? formatted("{} + {} more", named, nodes.size() - mostNamed) : named;
}

}  // namespace

std::int64_t weightBytesOf(const Schedule& schedule, std::span<const Kernel> kernels) {
  std::set<int> buffers;
  for (const Kernel& launch : kernels) {
    for (const StageId id : launch.reads()) buffers.insert(schedule.placements[id].buffer);
  }
  std::int64_t bytes = 0;
  for (const int id : buffers)
    bytes += schedule.buffers[id].home == Buffer::Home::Constant ? schedule.buffers[id].bytes : 0;
  return bytes;
}

std::vector<Cluster> describeClusters(const Draft& draft, int opset) {
  const Schedule& schedule = draft.schedule;
  const std::vector<std::int64_t> live = liveBytesOf(schedule);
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
  for (Cluster& cluster : clusters) {
    describeNodes(draft.graph, opset, cluster);
    cluster.summary = summaryOf(draft.graph, cluster.nodes, computes);
  }
  return clusters;
}

}  // namespace fusescope
