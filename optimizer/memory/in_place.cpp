// A kernel may write its result over an operand that dies with it, if it reads each element of that only to compute
// the element that goes to the same place.
#include <algorithm>
#include <ranges>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/bands.h"
#include "optimizer/memory/passes.h"

namespace fusescope::memory {
namespace {

bool readsInStep(const Schedule& schedule, const Kernel& launch, int buffer) {
  const StageId result = launch.writes[0];
  const auto* work = std::get_if<Contraction>(&launch.work);
  const kernel::Expr store =
      schedule.program.load(result, work ? work->destination : kernel::axesOf(schedule.program.stages[result].extents));
  const auto placeOf = [&](const kernel::Expr& access) {
    return schedule.addressOf(access) + schedule.placements[access->stage].offset;
  };
  // Only the last expression, an epilogue or a nest's result, is computed just before each store.
  const std::vector<kernel::Expr> values = launch.expressions();
  for (const kernel::Expr& value : values) {
    for (const kernel::Expr& load : loadsOf(value)) {
      if (schedule.bufferOf(load->stage) != buffer) continue;
      if (&value != &values.back() || byteSize(load->type) != byteSize(store->type) || placeOf(load) != placeOf(store))
        return false;
    }
  }
  return true;
}

}  // namespace

void workInPlace(Schedule& schedule) {
  std::vector<bool> isSwappedOut(schedule.buffers.size());
  for (const Buffer& buffer : schedule.buffers) {
    if (buffer.swapOf != none) isSwappedOut[buffer.swapOf] = true;
  }
  std::vector<bool> isOutput(schedule.buffers.size());
  for (const StageId output : schedule.program.outputs) isOutput[schedule.bufferOf(output)] = true;

  for (const KernelSpan span : schedule.spans()) {
    const Kernel& launch = schedule.kernels[span.first];
    if (span.last > span.first || !dfp::hasTasks(launch)) continue;
    Buffer& result = schedule.buffers[schedule.bufferOf(launch.writes[0])];
    if (result.firstKernel != span.first || result.swapOf != none) continue;
    for (const StageId stage : launch.reads()) {
      const int id = schedule.bufferOf(stage);
      const Buffer& operand = schedule.buffers[id];
      const bool diesHere =
          operand.isPlaced() && operand.lastKernel == span.first && !isOutput[id] && !isSwappedOut[id];
      if (!diesHere || &operand == &result || operand.bytes != result.bytes || !readsInStep(schedule, launch, id))
        continue;
      result.inPlaceOf = id;
      break;
    }
  }
}

}  // namespace fusescope::memory
