#include "optimizer/dfp/times.h"

#include <algorithm>

#include "optimizer/dfp/blocking.h"
#include "optimizer/dfp/footprints.h"
#include "optimizer/dfp/tiling.h"

namespace fusescope::dfp {

double registerTileStep(std::int64_t rows, std::int64_t vectors, double inFlight, bool isFar) {
  // The share of a multiply-add's time that a tile loses for each vector of weights and each broadcast that it loads.
  constexpr double vectorLoadCost = 0.35;
  constexpr double farVectorLoadCost = 0.8;
  constexpr double broadcastCost = 0.12;
  return std::max(real(rows * vectors), inFlight) + ((isFar ? farVectorLoadCost : vectorLoadCost) * real(vectors)) +
         (broadcastCost * real(rows));
}

std::int64_t resultBytes(const Draft& draft, const Kernel& launch) {
  return wholeBytesOf(draft.stage(launch.writes[0]));
}

double workOf(const Draft& draft, const Kernel& launch) {
  const int lanes = draft.target.vectorLanes;
  if (const auto* nest = std::get_if<LoopNest>(&launch.work)) return totalWork(*nest) / lanes;
  if (const auto* call = std::get_if<kernel::HeavyOp>(&launch.work)) {
    // Each element of the result takes about as many weights as one slice of them has.
    const Extents& weights = draft.stage(call->inputs[1]).extents;
    return real(elementCount(draft.stage(call->outputs[0]).extents)) * real(elementCount(weights)) /
           real(std::max<std::int64_t>(weights.empty() ? 1 : weights[0], 1) * lanes);
  }
  const auto& work = std::get<Contraction>(launch.work);
  const double epilogue = real(elementCount(draft.stage(work.product).extents)) * operationsOf(work.epilogue);
  return (real(executedMacs(work) / work.group()) + epilogue) / lanes;
}

double shareThatSpills(const Target& target, std::int64_t bytes) {
  return std::clamp((2 * real(bytes) / real(target.l2Bytes)) - 1, 0.0, 1.0);
}

std::int64_t bytesInUse(const Kernel& launch) {
  const auto* work = std::get_if<Contraction>(&launch.work);
  return work && !launch.onGpu ? panelBytesOf(*work) : 0;
}

double weightTraffic(const Target& target, const Kernel& launch, std::int64_t inUse) {
  constexpr double fetchedByteCost = 0.02;  // of a weight that comes back, in good time
  const auto* work = std::get_if<Contraction>(&launch.work);
  if (!work) return 0;
  return real(bytesInUse(launch) * work->batch.extent * work->rowBlocks()) * fetchedByteCost *
         shareThatSpills(target, inUse);
}

double resultTraffic(const Draft& draft, const Kernel& launch) {
  const std::int64_t bytes = resultBytes(draft, launch);
  return real(bytes) * spilledByteCost * shareThatSpills(draft.target, bytes * 3 / 2 / draft.target.threads);
}

double timeAlone(const Draft& draft, const Kernel& launch) {
  return workOf(draft, launch) + weightTraffic(draft.target, launch, bytesInUse(launch) + launch.scratchBytes);
}

}  // namespace fusescope::dfp
