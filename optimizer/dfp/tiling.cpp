#include "optimizer/dfp/tiling.h"

#include <algorithm>
#include <ranges>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/expressions.h"
#include "optimizer/dfp/footprints.h"
#include "optimizer/dfp/sweeps.h"
#include "optimizer/gpu/placement.h"

namespace fusescope::dfp {
namespace {

using kernel::Expr;
using kernel::Interval;

constexpr double mostRepeatedWork = 1.3;
/// Operations, counted on single elements, that are worth a task of their own.
constexpr double smallestTaskWork = 40'000;
constexpr std::int64_t tilesPerThread = 8;
/// Each tile's regions are listed, so a tensor of many gigabytes gets larger tiles and not more of them.
constexpr std::int64_t mostTiles = 1 << 16;
/// The innermost axis is cut only into runs of this many vectors.
constexpr std::int64_t vectorsInARun = 4;

Extents extentsOf(const Box& box) {
  Extents extents;
  for (const Interval interval : box) extents.push_back(std::max<std::int64_t>(interval.size(), 0));
  return extents;
}

/// Finds what a tile of the result needs of each member, by walking backwards through the index maps.
class RegionFinder {
 public:
  RegionFinder(const Draft& draft, const LoopNest& nest) : m_draft(draft), m_nest(nest) {
    for (const auto& [reader, member] : std::views::enumerate(nest.members) | std::views::reverse) {
      for (const Expr& load : loadsOf(member.body)) {
        const auto source = std::ranges::find(nest.members, load->stage, &LoopNest::Member::stage);
        if (source != nest.members.end()) m_reads.push_back({reader, source - nest.members.begin(), load});
      }
    }
  }

  [[nodiscard]] const Extents& resultExtents() const { return m_draft.stage(m_nest.members.back().stage).extents; }

  [[nodiscard]] std::vector<Box> regions(const Box& tile) const {
    std::vector<std::optional<Box>> needed(m_nest.members.size());
    needed.back() = tile;
    for (const Read& read : m_reads) {
      if (!needed[read.reader]) continue;
      takeInLoad(needed[read.source], read.load, m_draft.stage(read.load->stage).extents, *needed[read.reader]);
    }
    std::vector<Box> boxes;
    for (const auto& [box, member] : std::views::zip(needed, m_nest.members)) {
      boxes.push_back(box.value_or(Box(member.order.size(), Interval{0, -1})));
    }
    return boxes;
  }

 private:
  struct Read {
    std::ptrdiff_t reader = 0;
    std::ptrdiff_t source = 0;
    Expr load;
  };

  const Draft& m_draft;
  const LoopNest& m_nest;
  std::vector<Read> m_reads;  ///< the last reader's first
};

/// Whether a reduction reads its data in sequence along this axis of its result, as a mean over an image's pixels does.
bool reducesAcross(const Draft& draft, const LoopNest::Member& member, int axis) {
  return contains(member.body, kernel::Op::Reduce) && std::ranges::any_of(loadsOf(member.body), [&](const Expr& load) {
           const std::vector<int>& order = draft.notes[load->stage].order;
           return !draft.stage(load->stage).constant && !order.empty() &&
                  load->indices[order.back()].strideOf(axis) == 1;
         });
}

std::int64_t tileCount(const Extents& extents, const Extents& tile) {
  std::int64_t count = 1;
  for (const auto& [extent, size] : std::views::zip(extents, tile)) count *= kernel::ceilDiv(extent, size);
  return count;
}

/// The tile with this number, where tiles are counted along `order`.
Box tileAt(std::int64_t number, const Extents& extents, const Extents& tile, const std::vector<int>& order) {
  Box box(extents.size());
  for (const int axis : order | std::views::reverse) {
    const std::int64_t count = kernel::ceilDiv(extents[axis], tile[axis]);
    const std::int64_t first = number % count * tile[axis];
    box[axis] = {first, std::min(first + tile[axis], extents[axis]) - 1};
    number /= count;
  }
  return box;
}

/// Judges a tile size by a tile from the middle, which has a halo on every side.
Tiling estimate(const Draft& draft, const LoopNest& nest, const RegionFinder& finder, const Extents& tile) {
  const Extents& extents = finder.resultExtents();
  Box middle;
  for (const auto& [extent, size] : std::views::zip(extents, tile)) {
    const std::int64_t first = (extent / size - 1) / 2 * size;
    middle.push_back({first, first + size - 1});
  }
  Tiling tiling{.tile = tile, .tiles = tileCount(extents, tile)};
  const double repeats = static_cast<double>(elementCount(extents)) / static_cast<double>(elementCount(tile));
  for (const auto& [member, box] : std::views::zip(nest.members, finder.regions(middle))) {
    const std::int64_t elements = elementCount(extentsOf(box));
    tiling.work += repeats * static_cast<double>(elements) * operationsOf(member.body);
    if (&member != &nest.members.back()) tiling.scratchBytes += byteSize(draft.stage(member.stage).type, elements);
  }
  return tiling;
}

}  // namespace

double operationsOf(const Expr& body) {
  constexpr double slowFunction = 12;
  double work = 0;
  forEachNode(body, [&](const Expr& node) {
    if (node->op == kernel::Op::Reduce)
      work += static_cast<double>(termCount(node->variables)) * operationsOf(node->operands[0]);
    work += isSlowFunction(node->op) ? slowFunction : 1;
  });
  return work;
}

double totalWork(const LoopNest& nest) {
  double work = 0;
  for (const auto& [place, member] : std::views::enumerate(nest.members)) {
    std::int64_t elements = 0;
    for (const std::vector<Box>& boxes : nest.regions) elements += elementCount(extentsOf(boxes[place]));
    work += static_cast<double>(elements) * operationsOf(member.body);
  }
  return work;
}

Extents bandOf(const Draft& draft, const LoopNest& nest, std::int64_t bytes) {
  const RegionFinder finder(draft, nest);
  const LoopNest::Member& result = nest.members.back();
  Extents tile = finder.resultExtents();
  const double leastWork = estimate(draft, nest, finder, tile).work;
  std::vector<int> axes = result.order;
  std::erase_if(axes, [&](int axis) { return tile[axis] == 1; });
  // The last axis stays whole for the vectors, and one that a window slides along for its sweeps.
  if (!axes.empty()) axes.pop_back();
  const auto isSwept = [&](int axis) {
    return std::ranges::any_of(
        nest.members, [&](const LoopNest::Member& member) { return static_cast<bool>(sweptReduce(member, axis)); });
  };
  if (axes.size() > 1 && isSwept(axes.back())) axes.pop_back();
  for (const int axis : axes) {
    const std::int64_t extent = tile[axis];
    const std::int64_t slice = byteSize(result.body->type, elementCount(tile) / extent);
    tile[axis] = std::clamp<std::int64_t>(bytes / slice, 1, extent);
    while (tile[axis] < extent && estimate(draft, nest, finder, tile).work > mostRepeatedWork * leastWork)
      tile[axis] = std::min(2 * tile[axis], extent);
    if (tile[axis] > 1) break;
  }
  return tile;
}

std::vector<Extents> tilesNear(const Draft& draft, const LoopNest& nest, const Extents& tile) {
  const LoopNest::Member& result = nest.members.back();
  const Extents& extents = draft.stage(result.stage).extents;
  std::vector<Extents> tiles{tile};
  const auto cut = std::ranges::find_last_if(result.order, [&](int axis) { return tile[axis] < extents[axis]; });
  if (cut.empty()) return tiles;
  const int axis = cut.front();
  for (const std::int64_t size :
       {kernel::ceilDiv(extents[axis], draft.target.threads), 2 * tile[axis], tile[axis] / 2}) {
    Extents other = tile;
    other[axis] = std::clamp<std::int64_t>(size, 1, extents[axis]);
    if (!std::ranges::contains(tiles, other)) tiles.push_back(std::move(other));
  }
  return tiles;
}

std::int64_t tileBytes(const Recipe& recipe, const Target& target) {
  return std::min(target.l2Bytes / 8, recipe.memory.tileCache == "l1" ? target.l1Bytes / 2 : INT64_MAX);
}

Tiling chooseTiling(const Draft& draft, const LoopNest& nest) {
  const RegionFinder finder(draft, nest);
  const LoopNest::Member& result = nest.members.back();
  const Target target = gpu::targetFor(draft, result.stage);
  Tiling best = estimate(draft, nest, finder, finder.resultExtents());
  const double leastWork = best.work;
  const auto wantedTiles = static_cast<std::int64_t>(
      std::clamp(leastWork / smallestTaskWork, 1.0, static_cast<double>(tilesPerThread * target.threads)));
  const auto overflowsCache = [&] {
    // What a tile reads is about the size of its result, and is read again by each member.
    return nest.members.size() > 1 && best.tiles < mostTiles &&
           best.scratchBytes + byteSize(result.body->type, elementCount(best.tile)) > tileBytes(draft.recipe, target);
  };

  std::vector<int> axes = result.order;
  std::erase_if(axes, [&](int axis) { return best.tile[axis] == 1; });
  const std::int64_t run = vectorsInARun * target.vectorLanes;
  for (const int axis : axes) {
    const bool carriesVectors = axis == axes.back() && best.tile[axis] > run;
    const bool needsLanes = axis == axes.back() && reducesAcross(draft, result, axis);
    while (best.tiles < wantedTiles || overflowsCache()) {
      Extents tile = best.tile;
      tile[axis] = kernel::roundUp(kernel::ceilDiv(tile[axis], 2), carriesVectors ? run
                                                                   : needsLanes   ? target.vectorLanes
                                                                                  : 1);
      if (tile[axis] >= best.tile[axis]) break;
      const Tiling smaller = estimate(draft, nest, finder, tile);
      if (smaller.work > mostRepeatedWork * leastWork) break;
      best = smaller;
    }
  }
  best.sharesWell = best.tiles >= std::min<std::int64_t>(wantedTiles, target.threads);
  return best;
}

void applyTiling(const Draft& draft, const Extents& tile, Kernel& kernel) {
  auto& nest = std::get<LoopNest>(kernel.work);
  const RegionFinder finder(draft, nest);
  kernel.tasks = tileCount(finder.resultExtents(), tile);
  kernel.scratchBytes = 0;
  nest.regions.clear();
  for (LoopNest::Member& member : nest.members) member.tile.assign(member.order.size(), 0);
  for (std::int64_t task = 0; task < kernel.tasks; ++task) {
    nest.regions.push_back(finder.regions(tileAt(task, finder.resultExtents(), tile, nest.members.back().order)));
    for (auto&& [member, box] : std::views::zip(nest.members, nest.regions.back())) {
      for (auto&& [most, interval] : std::views::zip(member.tile, box)) most = std::max(most, interval.size());
    }
  }
  for (LoopNest::Member& member : nest.members | std::views::take(nest.members.size() - 1)) {
    member.scratchOffset = kernel.scratchBytes;
    kernel.scratchBytes += kernel::roundUp(byteSize(member.body->type, elementCount(member.tile)), memoryAlignment);
  }
}

}  // namespace fusescope::dfp
