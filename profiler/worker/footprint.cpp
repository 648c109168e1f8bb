#include "profiler/worker/footprint.h"

#include "model/system/memory.h"
#include "model/system/resident.h"
#include "optimizer/schedule.h"

namespace fusescope {
namespace {

std::int64_t residentWhenIdle() {
  releaseIdleMemory();
  return residentBytes();
}

}  // namespace

Footprint::Footprint() : m_before(residentWhenIdle()) {}

void Footprint::settle(const Plan& plan) {
  releaseIdleMemory();
  if (!plan.schedule || plan.weightBytes > availableMemory().value_or(AvailableMemory()).bytes) return;
  for (const Kernel& kernel : plan.schedule->kernels) {
    if (kernel.onGpu || std::holds_alternative<kernel::HeavyOp>(kernel.work)) continue;
    for (const StageId id : kernel.readsUnpacked()) {
      if (const auto& constant = plan.schedule->program.stages[id].constant) makeResident(constant->bytes());
    }
  }
}

std::int64_t Footprint::bytes(std::span<const Tensor> given) const {
  std::int64_t growth = residentBytes() - m_before;
  for (const Tensor& input : given) growth += input.byteSize();
  return m_before > 0 ? std::max<std::int64_t>(growth, 0) : 0;
}

}  // namespace fusescope
