#include "optimizer/cluster_work.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "model/kernel/traversal.h"
#include "model/units.h"
#include "optimizer/dfp/blocking.h"
#include "optimizer/dfp/footprints.h"
#include "optimizer/dfp/regions.h"

namespace fusescope {
namespace {

bool isWindow(const Schedule& schedule, StageId id) {
  const Buffer& buffer = schedule.buffers[schedule.bufferOf(id)];
  return buffer.home == Buffer::Home::Window || buffer.role == Buffer::Role::Patch;
}

/// The window that a kernel writes into, if it does.
std::optional<Pipeline::Window> windowOf(const Schedule& schedule, int kernel) {
  if (!isWindow(schedule, schedule.kernels[kernel].writes[0])) return std::nullopt;
  if (const Pipeline* pipeline = schedule.pipelineOf(kernel)) return pipeline->windows[kernel - pipeline->firstKernel];
  const PatchRun& run = *schedule.patchRunOf(kernel);
  const int buffer = schedule.bufferOf(schedule.kernels[kernel].writes[0]);
  Pipeline::Window window{.buffer = buffer, .bytes = schedule.buffers[buffer].bytes};
  const std::size_t place = std::ranges::find(run.windows, buffer) - run.windows.begin();
  for (const PatchRun::Patch& patch : run.patches)
    window.overlap = std::max(window.overlap, patch.slides[place].keptBytes);
  return window;
}

std::int64_t stepsOf(const Pipeline& pipeline, int kernel) {
  return std::ranges::count(pipeline.strips | std::views::join, kernel - pipeline.firstKernel, &Pipeline::Step::kernel);
}

/// A buffer, and the stage that it holds.
using StagedBuffers = std::vector<std::pair<StageId, Cluster::Buffer>>;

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

/// The kernel's own tiles, and then its result if that is a window.
void addTiles(const Draft& draft, const Kernel& launch, const std::optional<Pipeline::Window>& window,
              StagedBuffers& tiles) {
  const auto* nest = std::get_if<LoopNest>(&launch.work);
  for (std::size_t member = 0; nest && member + 1 < nest->members.size(); ++member) {
    const LoopNest::Member& inner = nest->members[member];
    Cluster::Buffer& tile = tiles.emplace_back(inner.stage, bufferFor(draft, inner.stage, inner.tile)).second;
    tile.tile = inner.tile;
    tile.halo = haloOf(*nest, member);
  }
  if (window) tiles.emplace_back(launch.writes[0], windowFor(draft, launch.writes[0], *window));
}

void addRegions(const Draft& draft, const Kernel& last, StagedBuffers& buffers) {
  if (last.tasks == 0 || std::holds_alternative<kernel::HeavyOp>(last.work)) return;
  if (const auto* nest = std::get_if<LoopNest>(&last.work); nest && std::ssize(nest->regions) != last.tasks) return;
  if (last.onGpu && std::holds_alternative<Contraction>(last.work)) return;
  auto regions = dfp::regionsOfOneTile(draft, last);
  for (auto& [id, buffer] : buffers) {
    for (const kernel::Interval side : regions[id].value_or(Box())) {
      buffer.regionStart.push_back(side.first);
      buffer.region.push_back(side.size());
    }
  }
}

void describeLoops(const Draft& draft, const LoopNest& nest, Cluster& cluster) {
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

void describeLoops(const Draft& /*draft*/, const Contraction& work, Cluster& cluster) {
  cluster.kind = Cluster::Kind::Heavy;
  const std::string way = work.winograd ? formatted("Winograd F({}, 3), ", work.winograd->size) : "";
  cluster.implementation = formatted("generated, {}{}×{} register tile", way, work.tileRows, work.tileColumns);
  cluster.loops = {{work.winograd ? "squares" : "rows", work.rows(), std::min(work.blockRows, work.rows())},
                   {"columns", work.column.extent, std::min(work.blockPanels * work.tileColumns, work.column.extent)},
                   {"depth", work.depthSize(), work.depthSize()}};
  if (work.batch.extent > 1) cluster.loops.insert(cluster.loops.begin(), {"batch", work.batch.extent, 1});
}

void describeLoops(const Draft& /*draft*/, const kernel::HeavyOp& /*call*/, Cluster& cluster) {
  cluster.kind = Cluster::Kind::Heavy;
  cluster.implementation = "oneDNN";
  cluster.loops.clear();
}

void describePipeline(const Draft& draft, const Pipeline& pipeline, Cluster& cluster) {
  const std::vector<Kernel>& kernels = draft.schedule.kernels;
  std::set<std::string> ways;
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
  const std::int64_t idle = macs / (work->panels() * work->tileColumns) * (lanes - work->column.extent);
  if (idle > cluster.idleMacs) cluster.oddChannels = work->column.extent;
  cluster.executedMacs += macs;
  cluster.idleMacs += idle;
}

/// What it reads and writes outside its tiles. A table counts only for as much as is gathered from it.
void countMovedBytes(const Draft& draft, const Kernel& launch, Cluster& cluster) {
  std::map<StageId, std::int64_t> moved;
  for (const auto& stages : {launch.reads(), launch.writes}) {
    for (const StageId id : stages) moved[id] = wholeBytesOf(draft.stage(id));
  }
  for (const kernel::Expr& value : launch.expressions()) {
    for (const kernel::Expr& load : loadsOf(value)) {
      if (moved.contains(load->stage) && std::ranges::any_of(load->indices, &kernel::Index::readsData))
        moved[load->stage] = std::min(moved[load->stage], wholeBytesOf(draft.stage(launch.writes[0])));
    }
  }
  if (const auto* work = std::get_if<Contraction>(&launch.work); work && work->winograd)
    moved[work->right->stage] = dfp::panelBytesOf(*work);
  for (const auto [id, bytes] : moved) {
    if (!isWindow(draft.schedule, id)) cluster.movedBytes += bytes;
    if (draft.schedule.buffers[draft.schedule.bufferOf(id)].home == Buffer::Home::Constant)
      cluster.movedWeightBytes += bytes;
  }
}

}  // namespace

std::int64_t describeWork(const Draft& draft, std::span<const Kernel> kernels, Cluster& cluster) {
  std::int64_t scratch = 0;
  const auto needScratch = [&](std::int64_t bytes, std::int64_t tasks) {
    scratch = std::max(scratch, bytes * std::min<std::int64_t>(tasks, draft.target.threads));
  };
  StagedBuffers buffers;
  StagedBuffers results;
  for (const Kernel& launch : kernels) {
    std::visit([&](const auto& work) { describeLoops(draft, work, cluster); }, launch.work);
    for (const StageId id : launch.writes) {
      if (isWindow(draft.schedule, id)) continue;
      cluster.ownBytes += results.emplace_back(id, bufferFor(draft, id, draft.stage(id).extents)).second.bytes;
    }
    const auto number = static_cast<int>(&launch - draft.schedule.kernels.data());
    const Pipeline* pipeline = draft.schedule.pipelineOf(number);
    countMacs(draft, launch, pipeline ? stepsOf(*pipeline, number) : launch.tasks, cluster);
    countMovedBytes(draft, launch, cluster);
    addTiles(draft, launch, windowOf(draft.schedule, number), buffers);
    needScratch(launch.scratchBytes, launch.tasks);
    if (const PatchRun* run = draft.schedule.patchRunOf(number); run && number == run->lastKernel) {
      cluster.implementation = formatted("{}, {} in {} patches", launch.onGpu ? "GLSL" : "generated",
                                         counted(number - run->firstKernel + 1, "kernel"), run->patches.size());
      for (const int window : run->windows) cluster.ownBytes += draft.schedule.buffers[window].bytes;
    }
    if (pipeline && number == pipeline->lastKernel()) {
      describePipeline(draft, *pipeline, cluster);
      needScratch(pipeline->scratchBytes, std::ssize(pipeline->strips));
    }
  }
  const bool hasTiles = !buffers.empty();
  buffers.append_range(results);
  if (hasTiles) addRegions(draft, kernels.back(), buffers);
  cluster.buffers.assign_range(buffers | std::views::values);
  return scratch;
}

}  // namespace fusescope
