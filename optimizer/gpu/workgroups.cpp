// The costs here follow from how GPUs are built. They are not fitted to any device.
#include <algorithm>
#include <array>
#include <bit>
#include <ranges>

#include "model/kernel/traversal.h"
#include "model/text.h"
#include "optimizer/dfp/knobs.h"
#include "optimizer/gpu/narrow_operands.h"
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

/// The likeliest first. Their tiles all differ, as some templates take nothing else from a Workgroup.
std::vector<Workgroup> workgroupsForManyRows(const Contraction& work) {
  constexpr std::size_t mostStaged = 5;
  std::array ranked = stagedTiles;
  std::ranges::stable_sort(ranked, {}, [&](const Workgroup& tile) { return costOf(work, tile); });
  std::vector<Workgroup> found;
  for (const Workgroup& tile : ranked) {
    const auto isAlike = [&](const Workgroup& other) {
      return other.rows == tile.rows && other.columns == tile.columns;
    };
    if (found.size() < mostStaged && std::ranges::none_of(found, isAlike)) found.push_back(tile);
  }
  found.push_back({.rows = 64, .columns = 32, .threadRows = 4});  // has no barriers, and trusts the device's caches
  return found;
}

/// Likewise. They differ in how many threads share a sum.
std::vector<Workgroup> workgroupsForFewRows(const Contraction& work) {
  constexpr std::int64_t shortestSlice = 16;
  constexpr std::int64_t mostSlices = 16;  // leaves 8 threads side by side, which read 128 bytes in a run
  const int rows = static_cast<int>(std::min<std::int64_t>(work.row.extent, 4));
  const std::int64_t sums = tileCount(work, {.rows = rows});
  const std::int64_t wanted = std::min(ceilDiv(busyThreads, sums), work.depthSize() / shortestSlice);
  const auto best = static_cast<int>(std::bit_floor<std::uint64_t>(std::clamp<std::int64_t>(wanted, 1, mostSlices)));
  std::vector<Workgroup> found;
  for (const int slices : {best, best / 2, best * 2, best / 4, best * 4, best / 8, best / 16}) {
    if (slices < 1 || slices > std::clamp<std::int64_t>(work.depthSize() / 4, 1, mostSlices)) continue;
    found.push_back(
        {.rows = rows, .columns = 4 * leastWorkgroupThreads / slices, .threadRows = rows, .slices = slices});
  }
  return found;
}

/// A knob's value: the tile, a thread's share of it, the staged depth and the slices, as in "64x32-4x4-16-1".
std::string knobValueOf(const Workgroup& tile) {
  return formatted("{}x{}-{}x{}-{}-{}", tile.rows, tile.columns, tile.threadRows, tile.threadColumns, tile.depth,
                   tile.slices);
}

/// Narrow operands have templates of their own.
std::string gpuShapeKey(const Draft& draft, const Kernel& launch, const Contraction& work) {
  return dfp::shapeKey(draft, launch) + (isWidenedHalf(work.left) ? "-half" : shiftToBytes(work.left) ? "-bytes" : "");
}

void chooseWorkgroup(Draft& draft, const Kernel& launch, Contraction& work) {
  const std::vector<Workgroup> tiles =
      work.row.extent > mostUnstagedRows ? workgroupsForManyRows(work) : workgroupsForFewRows(work);
  const std::vector<std::string> values(std::from_range, tiles | std::views::transform(knobValueOf));
  work.workgroup =
      tiles[draft.choose(Knob::Kind::Blocking, "workgroup:" + gpuShapeKey(draft, launch, work), values, launch.node)];
}

/// Float32 weights are packed by tile. Where their columns are side by side already, they may stay as they are.
void choosePacking(Draft& draft, const Kernel& launch, Contraction& work) {
  if (work.right->op != kernel::Op::Load || !draft.stage(work.right->stage).constant) return;
  if (work.sumType() != ElementType::Float32) return;
  const kernel::Index address = draft.schedule.addressOf(work.right);
  const auto isAffine = [&](kernel::Variable v) { return address.strideOf(v.id).has_value(); };
  work.packedAhead = isAffine(work.column) && std::ranges::all_of(work.depth, isAffine);
  if (!work.packedAhead || address.strideOf(work.column.id) != 1) return;
  work.packedAhead = draft.choose(Knob::Kind::Layout, "layout:weights-" + gpuShapeKey(draft, launch, work),
                                  {"panels", "plain"}, launch.node) == 0;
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

}  // namespace

void shapeWorkgroups(Draft& draft) {
  for (Kernel& launch : draft.schedule.kernels) {
    auto* work = std::get_if<Contraction>(&launch.work);
    if (!work || !launch.onGpu) continue;
    orderDepth(draft, *work);
    choosePacking(draft, launch, *work);
    chooseWorkgroup(draft, launch, *work);
    work->blockRows = work->workgroup.rows;
    work->tileColumns = work->workgroup.columns;
    launch.tasks = tileCount(*work, work->workgroup);
  }
}

}  // namespace fusescope::gpu
