#include "optimizer/dfp/blocking.h"

#include <algorithm>
#include <limits>

#include "optimizer/dfp/panels.h"
#include "optimizer/dfp/widening.h"

namespace fusescope::dfp {
namespace {

using kernel::ceilDiv;
using kernel::roundUp;

constexpr std::int64_t wordBytes = sizeof(float);
/// Rows a multiple of 4 KiB apart all fall into one set of the L1 cache, which has this many ways.
constexpr std::int64_t mostTileRows = 8;
constexpr std::int64_t mostTileVectors = 8;
/// Multiply-adds in flight that keep two pipes of latency four busy.
constexpr double pipelineDepth = 9;
/// The share of a multiply-add's time that a tile loses for each vector of weights and each broadcast that it loads.
constexpr double vectorLoadCost = 0.35;
constexpr double farVectorLoadCost = 0.8;  ///< where two panels and the rows do not fit in L2 together
constexpr double broadcastCost = 0.12;
/// Less work than this is not worth handing to another thread.
constexpr std::int64_t smallestTaskMacs = 60'000;
constexpr std::int64_t tasksPerThread = 8;

/// What it takes to add a vector of products to the sums, in the form that needs the most registers.
struct StepNeeds {
  std::int64_t registersForAVector = 1;  ///< of weights
  std::int64_t otherRegisters = 1;       ///< a broadcast, and what is on its way
  double inFlight = pipelineDepth;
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

void chooseRegisterTile(Contraction& work, const Target& target) {
  const StepNeeds needs = needsOf(work, target);
  const std::int64_t steps = Panel(work).steps;
  double best = std::numeric_limits<double>::infinity();
  for (std::int64_t vectors = 1; vectors <= mostTileVectors; ++vectors) {
    for (std::int64_t rows = 1; rows <= std::min(mostTileRows, work.row.extent); ++rows) {
      const std::int64_t weights = (rows == 1 ? 1 : vectors) * needs.registersForAVector;
      if ((rows * vectors) + weights + needs.otherRegisters > target.vectorRegisters) continue;
      const std::int64_t columns = vectors * target.vectorLanes;
      const bool isFar = steps * columns * wordBytes > target.l2Bytes / 4;
      const double step = std::max(static_cast<double>(rows * vectors), needs.inFlight) +
                          ((isFar ? farVectorLoadCost : vectorLoadCost) * static_cast<double>(vectors)) +
                          (broadcastCost * static_cast<double>(rows));

      const double time =
          step * static_cast<double>(ceilDiv(work.row.extent, rows) * ceilDiv(work.column.extent, columns));
      if (time >= best) continue;
      best = time;
      work.tileRows = rows;
      work.tileColumns = columns;
    }
  }
}

void chooseBlocks(Contraction& work, const Target& target) {
  const Panel panel(work);
  const std::int64_t weightBytes =
      (work.packedAhead ? panel.packedBytes : panel.scratchBytes) * work.column.extent / work.tileColumns;
  // Neighbouring pixels' windows overlap, so a row brings little more than one run of the depth into the cache.
  const std::int64_t rowBytes =
      byteSize(work.left->type, work.left->op == kernel::Op::Guard ? work.depth.back().extent : work.depthSize());
  const std::int64_t macs = work.batch.extent * work.row.extent * work.column.extent * panel.steps;
  const std::int64_t wantedTasks =
      std::clamp<std::int64_t>(macs / smallestTaskMacs, 1, tasksPerThread * target.threads);
  const std::int64_t rowTiles = ceilDiv(work.row.extent, work.tileRows);

  std::int64_t rowBlocks = 1;
  if (work.packedAhead && !panel.isSlowToUnpack && weightBytes <= target.l2Bytes / 2) {
    // All the weights stay in L2: take a few rows, which stay in L1, through every panel.
    const std::int64_t rows = target.l1Bytes / 2 / (rowBytes + (work.column.extent * wordBytes / work.group()));
    rowBlocks = ceilDiv(rowTiles, std::max<std::int64_t>(rows / work.tileRows, 2));
  } else if (work.row.extent * rowBytes > weightBytes || work.row.extent * rowBytes > 4 * target.l2Bytes) {
    // The weights pass by once for each block of rows that fits in L2. Each thread has its own rows.
    rowBlocks = ceilDiv(work.row.extent * rowBytes, target.l2Bytes / 2);
    if (work.batch.extent < target.threads) rowBlocks = roundUp(rowBlocks, target.threads);
  }
  rowBlocks = std::max(rowBlocks, ceilDiv(wantedTasks, work.batch.extent * work.panels()));
  work.blockRows = ceilDiv(rowTiles, std::min(rowBlocks, rowTiles)) * work.tileRows;
  work.blockPanels =
      std::max<std::int64_t>(1, work.panels() / ceilDiv(wantedTasks, work.batch.extent * work.rowBlocks()));
  work.prefetches = work.packedAhead && weightBytes > target.l2Bytes / 2;
}

}  // namespace

void chooseBlocking(Kernel& launch, const Target& target) {
  auto& work = std::get<Contraction>(launch.work);
  chooseRegisterTile(work, target);
  chooseBlocks(work, target);
  launch.tasks = work.batch.extent * work.rowBlocks() * work.panelBlocks();
  launch.scratchBytes = Panel(work).scratchBytes;
}

}  // namespace fusescope::dfp
