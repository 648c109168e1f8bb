#include "optimizer/dfp/blocking.h"

#include <algorithm>
#include <limits>

namespace fusescope::dfp {
namespace {

using kernel::ceilDiv;
using kernel::roundUp;

constexpr std::int64_t floatBytes = sizeof(float);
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

void chooseRegisterTile(Contraction& work, const Target& target) {
  double best = std::numeric_limits<double>::infinity();
  for (std::int64_t vectors = 1; vectors <= mostTileVectors; ++vectors) {
    for (std::int64_t rows = 1; rows <= std::min(mostTileRows, work.row.extent); ++rows) {
      // Beside the sums stand a row of weights and one broadcast.
      if ((rows * vectors) + (rows == 1 ? 1 : vectors) + 1 > target.vectorRegisters) continue;
      const std::int64_t columns = vectors * target.vectorLanes;
      const bool isFar = work.depthSize() * columns * floatBytes > target.l2Bytes / 4;
      const double step = std::max(static_cast<double>(rows * vectors), pipelineDepth) +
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

}  // namespace

void chooseBlocking(Contraction& work, const Target& target) {
  chooseRegisterTile(work, target);
  const std::int64_t depth = work.depthSize();
  const std::int64_t weightBytes = depth * work.column.extent * floatBytes;
  // Neighbouring pixels' windows overlap, so a row brings little more than one run of the depth into the cache.
  const std::int64_t rowBytes = (work.left->op == kernel::Op::Guard ? work.depth.back().extent : depth) * floatBytes;
  const std::int64_t macs = work.batch.extent * work.row.extent * work.column.extent * depth;
  const std::int64_t wantedTasks =
      std::clamp<std::int64_t>(macs / smallestTaskMacs, 1, tasksPerThread * target.threads);
  const std::int64_t rowTiles = ceilDiv(work.row.extent, work.tileRows);

  std::int64_t rowBlocks = 1;
  if (work.packedAhead && weightBytes <= target.l2Bytes / 2) {
    // All the weights stay in L2: take a few rows, which stay in L1, through every panel.
    const std::int64_t rows = target.l1Bytes / 2 / (rowBytes + (work.column.extent * floatBytes));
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

}  // namespace fusescope::dfp
