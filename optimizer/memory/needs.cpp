#include "optimizer/memory/needs.h"

#include <algorithm>

#include "optimizer/draft.h"

namespace fusescope::memory {

bool usesGpu(const Schedule& schedule) { return std::ranges::any_of(schedule.kernels, &Kernel::onGpu); }

std::int64_t bytesOfStages(const Schedule& schedule, std::span<const StageId> stages) {
  std::int64_t bytes = 0;
  for (const StageId id : stages) bytes += wholeBytesOf(schedule.program.stages[id]);
  return bytes;
}

std::int64_t scratchStrideOf(const Kernel& launch) {
  return launch.onGpu ? 0 : kernel::roundUp(launch.scratchBytes, memoryAlignment);
}

std::int64_t scratchBytesOf(const Kernel& launch, const Target& target) {
  return scratchStrideOf(launch) * (launch.tasks > 1 ? target.threads : 1);  // a lone task stays with the first thread
}

std::vector<bool> buffersThatLiveOn(const Schedule& schedule) {
  std::vector<bool> livesOn(schedule.buffers.size());
  for (const Buffer& buffer : schedule.buffers) {
    if (buffer.swapOf != none) livesOn[buffer.swapOf] = true;
  }
  for (const StageId output : schedule.program.outputs) livesOn[schedule.bufferOf(output)] = true;
  return livesOn;
}

std::vector<bool> buffersThatStayWhole(const Schedule& schedule) {
  std::vector<bool> staysWhole = buffersThatLiveOn(schedule);
  for (std::size_t id = 0; id < staysWhole.size(); ++id) {
    if (schedule.buffers[id].swapOf != none) staysWhole[id] = true;
  }
  return staysWhole;
}

}  // namespace fusescope::memory
