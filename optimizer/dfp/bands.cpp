#include "optimizer/dfp/bands.h"

#include <algorithm>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/blocking.h"
#include "optimizer/dfp/tiling.h"
#include "optimizer/dfp/times.h"

namespace fusescope::dfp {

using kernel::ceilDiv;

std::int64_t usualBand(const Draft& draft) { return tileBytes(draft.recipe, draft.target) / 4; }

bool hasTasks(const Kernel& launch) {
  return launch.tasks > 0 && !std::holds_alternative<kernel::HeavyOp>(launch.work);
}

bool hasListableTasks(const Kernel& launch) {
  constexpr std::int64_t mostListed = 1 << 20;
  return hasTasks(launch) && launch.tasks <= mostListed;
}

Kernel inBands(const Draft& draft, Kernel launch, std::int64_t band, bool isStrict) {
  // Panels that come from far, or are made in each task, need this many rows to pay.
  constexpr std::int64_t fewestRowsForFarPanels = 48;
  constexpr std::int64_t fewestRowsForMadePanels = 128;
  constexpr std::int64_t mostBands = 1 << 16;  // each is a step of the Schedule
  band = std::max(band, resultBytes(draft, launch) / mostBands);
  const auto* work = std::get_if<Contraction>(&launch.work);
  if (!work) {
    applyTiling(draft, bandOf(draft, std::get<LoopNest>(launch.work), band), launch);
    return launch;
  }
  const std::int64_t rowBytes =
      std::max(resultBytes(draft, launch) / work->batch.extent / work->rows(), rowBytesOf(*work));
  std::int64_t rows = band / rowBytes;
  if (!isStrict && work->prefetches) rows = std::max(rows, fewestRowsForFarPanels);
  if (!isStrict && launch.scratchBytes > 0)
    rows = work->winograd ? work->blockRows : std::max(rows, fewestRowsForMadePanels);
  const std::int64_t tiles = ceilDiv(work->rows(), work->tileRows);
  const std::int64_t blocks = ceilDiv(tiles, std::max<std::int64_t>(ceilDiv(rows, work->tileRows), 1));
  setBlocks(launch, ceilDiv(tiles, blocks) * work->tileRows, work->panels());
  countAlongResult(draft.schedule, launch);
  return launch;
}

void countAlongResult(const Schedule& schedule, Kernel& launch) {
  auto& work = std::get<Contraction>(launch.work);
  const auto hasBatchInside = [&](const kernel::Expr& access) {
    const kernel::Index address = schedule.addressOf(access);
    const auto reachOf = [&](kernel::Variable moved) {
      return address.range([&](kernel::Variable v) { return kernel::Interval{0, v.id == moved.id ? v.extent - 1 : 0}; })
          .size();
    };
    return reachOf(work.batch) <= reachOf(work.row);
  };
  work.batchIsInner = work.batch.extent > 1 && work.row.extent > 1 &&
                      hasBatchInside(schedule.program.load(launch.writes[0], work.destination)) &&
                      std::ranges::all_of(loadsOf(work.left), hasBatchInside);
}

void joinClusters(Schedule& schedule) {
  int cluster = none;
  int oldCluster = none;
  for (const KernelSpan span : schedule.spans()) {
    for (int number = span.first; number <= span.last; ++number) {
      Kernel& launch = schedule.kernels[number];
      if (std::exchange(oldCluster, launch.cluster) != launch.cluster && number == span.first) ++cluster;
      launch.cluster = cluster;
    }
  }
}

}  // namespace fusescope::dfp
