// A kernel may write its result over an operand that dies with it, if it reads each element of that only to compute
// the element that goes to the same place.
#include <algorithm>
#include <ranges>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/bands.h"
#include "optimizer/dfp/footprints.h"
#include "optimizer/memory/needs.h"
#include "optimizer/memory/passes.h"

namespace fusescope::memory {
namespace {

bool readsInStep(const Schedule& schedule, const Kernel& launch, int buffer) {
  const kernel::Expr store = dfp::elementWritten(schedule, launch);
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

int operandToOverwrite(const Schedule& schedule, const Kernel& launch, const std::function<bool(int)>& diesWithIt) {
  if (!dfp::hasTasks(launch)) return none;
  const int result = schedule.bufferOf(launch.writes[0]);
  if (schedule.buffers[result].swapOf != none) return none;
  for (const StageId stage : launch.reads()) {
    const int id = schedule.bufferOf(stage);
    const Buffer& operand = schedule.buffers[id];
    const bool isAlike = operand.home == Buffer::Home::Arena && operand.bytes == schedule.buffers[result].bytes;
    if (id != result && isAlike && diesWithIt(id) && readsInStep(schedule, launch, id)) return id;
  }
  return none;
}

void workInPlace(Schedule& schedule) {
  const std::vector<bool> livesOn = buffersThatLiveOn(schedule);
  for (const KernelSpan span : schedule.spans()) {
    const Kernel& launch = schedule.kernels[span.first];
    Buffer& result = schedule.buffers[schedule.bufferOf(launch.writes[0])];
    if (span.last > span.first || result.firstKernel != span.first) continue;
    result.inPlaceOf = operandToOverwrite(
        schedule, launch, [&](int id) { return !livesOn[id] && schedule.buffers[id].lastKernel == span.first; });
  }
}

}  // namespace fusescope::memory
