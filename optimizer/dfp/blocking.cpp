#include "optimizer/dfp/blocking.h"

#include <algorithm>
#include <functional>

#include "optimizer/dfp/cheapest.h"
#include "optimizer/dfp/knobs.h"
#include "optimizer/dfp/panels.h"
#include "optimizer/dfp/times.h"
#include "optimizer/dfp/widening.h"
#include "optimizer/dfp/winograd.h"

namespace fusescope::dfp {
namespace {

using kernel::ceilDiv;
using kernel::roundUp;

constexpr std::int64_t wordBytes = sizeof(float);
/// Rows a multiple of 4 KiB apart all fall into one set of the L1 cache, which has this many ways.
constexpr std::int64_t mostTileRows = 8;
constexpr std::int64_t mostTileVectors = 8;
/// Less work than this is not worth handing to another thread.
constexpr std::int64_t smallestTaskMacs = 60'000;
constexpr std::int64_t tasksPerThread = 8;

/// What it takes to add a vector of products to the sums, in the form that needs the most registers.
struct StepNeeds {
  std::int64_t registersForAVector = 1;  ///< of weights
  std::int64_t otherRegisters = 1;       ///< a broadcast, and what is on its way
  double inFlight = usualInFlight;
};

StepNeeds needsOf(const Contraction& work, const Target& target) {
  if (!isByte(work.left->type)) return {};
  // Where a step is several instructions, only the last and quickest waits for the step before.
  switch (target.byteProducts) {
    case Target::ByteProducts::None: return {4, 3, 2};
    case Target::ByteProducts::Pairs: return {2, 4, 2};
    default: return {};
  }
}

/// {rows, columns}, the likeliest first.
std::vector<Extents> registerTiles(const Contraction& work, const Target& target) {
  if (work.winograd) return winogradTiles(work, target);
  const StepNeeds needs = needsOf(work, target);
  const std::int64_t steps = Panel(work).pieceSteps;
  Cheapest tiles;
  for (std::int64_t vectors = 1; vectors <= mostTileVectors; ++vectors) {
    for (std::int64_t rows = 1; rows <= std::min(mostTileRows, work.row.extent); ++rows) {
      const std::int64_t weights = (rows == 1 ? 1 : vectors) * needs.registersForAVector;
      if ((rows * vectors) + weights + needs.otherRegisters > target.vectorRegisters) continue;
      const std::int64_t columns = vectors * target.vectorLanes;
      const bool isFar = steps * columns * wordBytes > target.l2Bytes / 4;
      const double step = registerTileStep(rows, vectors, needs.inFlight, isFar);
      tiles.add({rows, columns},
                step * static_cast<double>(ceilDiv(work.row.extent, rows) * ceilDiv(work.column.extent, columns)));
    }
  }
  return tiles.inOrder();
}

std::int64_t likeliestRowBlocks(const Contraction& work, const Target& target) {
  const std::int64_t weightBytes = panelBytesOf(work);
  const std::int64_t rowBytes = rowBytesOf(work);
  if (work.packedAhead && !Panel(work).isSlowToUnpack && weightBytes <= target.l2Bytes / 2) {
    // All the weights stay in L2: take a few rows, which stay in L1, through every panel.
    const std::int64_t rows = target.l1Bytes / 2 / (rowBytes + (work.column.extent * wordBytes / work.group()));
    return ceilDiv(ceilDiv(work.row.extent, work.tileRows), std::max<std::int64_t>(rows / work.tileRows, 2));
  }
  if (work.row.extent * rowBytes <= std::min(weightBytes, 4 * target.l2Bytes)) return 1;
  // The weights pass by once for each block of rows that fits in L2. Each thread has its own rows.
  const std::int64_t blocks = ceilDiv(work.row.extent * rowBytes, target.l2Bytes / 2);
  return work.batch.extent < target.threads ? roundUp(blocks, target.threads) : blocks;
}

/// Each block of rows writes every piece of a panel again, so there are as few as fit the cache and suit the threads.
std::int64_t rowBlocksForPieces(const Contraction& work, const Target& target) {
  const std::int64_t others = work.batch.extent * work.panels();
  std::int64_t blocks = ceilDiv(work.row.extent * work.tileColumns * wordBytes, target.l2Bytes / 4);
  while (blocks * others % target.threads != 0 && blocks * others < tasksPerThread * target.threads) ++blocks;
  return blocks;
}

/// {rows, panels} of a task, the likeliest first.
std::vector<Extents> taskBlocks(const Contraction& work, const Target& target) {
  if (work.winograd) return winogradBlocks(work, target);
  const std::int64_t macs = work.batch.extent * work.row.extent * work.column.extent * Panel(work).steps;
  const std::int64_t wantedTasks =
      std::clamp<std::int64_t>(macs / smallestTaskMacs, 1, tasksPerThread * target.threads);
  const std::int64_t rowTiles = ceilDiv(work.row.extent, work.tileRows);
  std::vector<Extents> blocks;
  const auto add = [&](std::int64_t rowBlocks, std::int64_t tasks) {
    rowBlocks =
        std::clamp<std::int64_t>(std::max(rowBlocks, ceilDiv(tasks, work.batch.extent * work.panels())), 1, rowTiles);
    const std::int64_t rows = ceilDiv(rowTiles, rowBlocks) * work.tileRows;
    const std::int64_t panelBlocks = ceilDiv(tasks, work.batch.extent * ceilDiv(work.row.extent, rows));
    const Extents block{rows, std::max<std::int64_t>(1, work.panels() / panelBlocks)};
    if (!std::ranges::contains(blocks, block)) blocks.push_back(block);
  };
  const bool isInPieces = Panel(work).pieceAxes > 0;
  const std::int64_t likeliest = (isInPieces ? rowBlocksForPieces : likeliestRowBlocks)(work, target);
  add(likeliest, isInPieces ? likeliest * work.batch.extent * work.panels() : wantedTasks);
  if (wantedTasks == 1) return blocks;
  add(target.threads, target.threads);  // each thread has its own rows,
  add(1, target.threads);               // or its own columns
  add(roundUp(ceilDiv(likeliest, 4), target.threads), wantedTasks);
  add(roundUp(likeliest * 2, target.threads), wantedTasks);
  return blocks;
}

void setBlocking(Kernel& launch, const Target& target,
                 const std::function<Extents(std::string, const std::vector<Extents>&)>& pick) {
  auto& work = std::get<Contraction>(launch.work);
  const Extents tile = pick("register-tile", registerTiles(work, target));
  work.tileRows = tile[0];
  work.tileColumns = tile[1];
  work.prefetches = work.packedAhead && panelBytesOf(work) > target.l2Bytes / 2;
  const Extents block = pick("block:" + sizesText(tile), taskBlocks(work, target));
  setBlocks(launch, block[0], block[1]);
}

}  // namespace

void chooseBlocking(Kernel& launch, const Target& target) {
  setBlocking(launch, target, [](const std::string& /*name*/, const std::vector<Extents>& sizes) { return sizes[0]; });
}

void chooseBlocking(Draft& draft, Kernel& launch) {
  const std::string shape = shapeKey(draft, launch);
  setBlocking(launch, draft.target, [&](const std::string& name, const std::vector<Extents>& sizes) {
    return chooseSizes(draft, Knob::Kind::Blocking, formatted("{}:{}", name, shape), sizes, launch.node);
  });
}

void setBlocks(Kernel& launch, std::int64_t rows, std::int64_t panels) {
  auto& work = std::get<Contraction>(launch.work);
  work.blockRows = rows;
  work.blockPanels = panels;
  launch.tasks = work.batch.extent * work.rowBlocks() * work.panelBlocks();
  launch.scratchBytes = work.winograd ? WinogradScratch(work).bytes : Panel(work).scratchBytes;
}

std::int64_t panelBytesOf(const Contraction& work) {
  if (work.winograd) return winogradPanelBytes(work) * work.column.extent / work.tileColumns;
  const Panel panel(work);
  const std::int64_t pieces = panel.pieceAxes > 0 ? panel.steps / panel.pieceSteps : 1;
  return (work.packedAhead ? panel.packedBytes : panel.sumsOffset * pieces) * work.column.extent / work.tileColumns;
}

// Neighbouring pixels' windows overlap, so a row brings little more than one run of the depth.
std::int64_t rowBytesOf(const Contraction& work) {
  return byteSize(work.left->type, work.left->op == kernel::Op::Guard ? work.depth.back().extent : work.depthSize());
}

}  // namespace fusescope::dfp
