// The costs here follow from how GPUs are built. They are not fitted to any device.
#include <algorithm>
#include <array>
#include <bit>
#include <ranges>

#include "model/kernel/traversal.h"
#include "model/units.h"
#include "optimizer/gpu/passes.h"
#include "optimizer/gpu/placement.h"

namespace fusescope::gpu {
namespace {

using kernel::ceilDiv;

/// With so few rows, nothing of the right operand is used often enough to be worth sharing.
constexpr int mostUnstagedRows = 8;

/// None has more threads or shared memory than every device does. The last are for small results with long sums.
constexpr std::array stagedTiles = std::to_array<Workgroup>({{128, 64, 8, 8, 16},
                                                             {64, 128, 8, 8, 16},
                                                             {64, 64, 4, 8, 16},
                                                             {128, 32, 8, 4, 16},
                                                             {128, 16, 4, 4, 16},
                                                             {64, 32, 4, 4, 16},
                                                             {32, 64, 4, 4, 16},
                                                             {32, 32, 4, 4, 16},
                                                             {16, 64, 4, 4, 16},
                                                             {128, 8, 4, 4, 16},
                                                             {32, 32, 4, 4, 32, 2},
                                                             {16, 32, 4, 4, 64, 4}});

std::int64_t tileCount(const Contraction& work, const Workgroup& tile) {
  return work.batch.extent * ceilDiv(work.row.extent, tile.rows) * ceilDiv(work.column.extent, tile.columns);
}

/// In multiply-adds.
double costOf(const Contraction& work, const Workgroup& tile) {
  constexpr double sharedLoad = 2;
  constexpr double globalLoad = 8;
  const int sums = tile.threadRows * tile.threadColumns;
  const double step = sums + (sharedLoad * (tile.threadRows + tile.threadColumns)) +
                      (globalLoad * (tile.rows + tile.columns) * tile.slices / tile.threads());
  const std::int64_t steps = kernel::roundUp(work.depthSize(), tile.depth) / tile.slices;
  const double ofAThread = (step * static_cast<double>(steps)) + (2 * sharedLoad * sums * (tile.slices - 1));
  return ofAThread * static_cast<double>(std::max(tileCount(work, tile) * tile.threads(), busyThreads));
}

Workgroup chooseWorkgroup(const Contraction& work) {
  if (work.row.extent > mostUnstagedRows)
    return std::ranges::min(stagedTiles, {}, [&](const Workgroup& tile) { return costOf(work, tile); });
  constexpr std::int64_t shortestSlice = 16;
  constexpr std::int64_t mostSlices = 16;  // leaves 8 threads side by side, which read 128 bytes in a run
  const int rows = static_cast<int>(std::min<std::int64_t>(work.row.extent, 4));
  const std::int64_t sums = tileCount(work, {.rows = rows});
  const std::int64_t wanted = std::min(ceilDiv(busyThreads, sums), work.depthSize() / shortestSlice);
  const auto slices = static_cast<int>(std::bit_floor<std::uint64_t>(std::clamp<std::int64_t>(wanted, 1, mostSlices)));
  return {.rows = rows, .columns = 4 * leastWorkgroupThreads / slices, .threadRows = rows, .slices = slices};
}

/// So that the largest tensor behind the left operand is read in sequence.
void orderDepth(const Draft& draft, Contraction& work) {
  std::erase_if(work.depth, [](kernel::Variable variable) { return variable.extent == 1; });
  const std::vector<kernel::Expr> loads = loadsOf(work.left);
  if (loads.empty()) return;
  const kernel::Index address = draft.schedule.addressOf(std::ranges::max(
      loads, {}, [&](const kernel::Expr& load) { return elementCount(draft.stage(load->stage).extents); }));
  std::ranges::stable_sort(work.depth, std::greater(), [&](kernel::Variable v) { return address.strideOf(v.id); });
}

void describe(const Kernel& launch, const Contraction& work, Cluster& cluster) {
  const Workgroup& tile = work.workgroup;
  cluster.implementation = formatted("GLSL, {} of {}×{}", counted(launch.tasks, "tile"), tile.rows, tile.columns);
  cluster.loops = {
      {"rows", work.row.extent, std::min<std::int64_t>(tile.rows, work.row.extent)},
      {"columns", work.column.extent, std::min<std::int64_t>(tile.columns, work.column.extent)},
      {"depth", work.depthSize(),
       std::min<std::int64_t>(tile.depth > 0 ? tile.depth : ceilDiv(work.depthSize(), tile.slices), work.depthSize())}};
  if (work.batch.extent > 1) cluster.loops.insert(cluster.loops.begin(), {"batch", work.batch.extent, 1});
}

void describe(const Kernel& launch, const LoopNest& nest, Cluster& cluster) {
  if (nest.members.size() > 1) {
    cluster.implementation = formatted("GLSL, {} in shared memory", counted(launch.tasks, "tile"));
    return;
  }
  cluster.implementation = "GLSL, element by element";
  for (Cluster::Loop& loop : cluster.loops) loop.tile = loop.extent;
}

}  // namespace

void shapeWorkgroups(Draft& draft) {
  for (Kernel& launch : draft.schedule.kernels) {
    auto* work = std::get_if<Contraction>(&launch.work);
    if (!work || !launch.onGpu) continue;
    orderDepth(draft, *work);
    work->workgroup = chooseWorkgroup(*work);
    launch.tasks = tileCount(*work, work->workgroup);
    if (work->right->op != kernel::Op::Load || !draft.stage(work->right->stage).constant) continue;
    if (work->sumType() != ElementType::Float32) continue;
    const kernel::Index address = draft.schedule.addressOf(work->right);
    work->packedAhead = address.strideOf(work->column.id) && std::ranges::all_of(work->depth, [&](kernel::Variable v) {
                          return address.strideOf(v.id).has_value();
                        });
  }
}

void describeWorkgroups(const Draft& draft, std::span<Cluster> clusters) {
  std::vector<bool> hasContraction(clusters.size());
  for (const Kernel& launch : draft.schedule.kernels) {
    if (!launch.onGpu) continue;
    if (const auto* work = std::get_if<Contraction>(&launch.work)) {
      describe(launch, *work, clusters[launch.cluster]);
      hasContraction[launch.cluster] = true;
    } else if (!hasContraction[launch.cluster]) {
      describe(launch, std::get<LoopNest>(launch.work), clusters[launch.cluster]);
    }
  }
}

}  // namespace fusescope::gpu
