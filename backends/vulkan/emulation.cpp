#include "backends/vulkan/emulation.h"

#include <map>
#include <ranges>

#include "backends/vulkan/glsl/template_choice.h"

namespace fusescope::vulkan {
namespace {

/// Empty if the kernel computes in its cluster's precision.
std::string_view emulationIn(const Kernel& kernel, std::string_view precision, const Capabilities& device) {
  const auto* work = std::get_if<Contraction>(&kernel.work);
  const auto uses = [&](ProductTemplate kind) { return chooseTemplate(*work, device).kind == kind; };
  if (precision.starts_with("fp16") && !(work ? uses(ProductTemplate::Cooperative) : device.float16))
    return "fp16 is computed in fp32 and rounded";
  if (precision.starts_with("int8") && work && !uses(ProductTemplate::Bytes)) return "int8 is widened to int32";
  return {};
}

}  // namespace

PlanPtr withEmulationsOn(const Capabilities& device, const PlanPtr& plan, const std::vector<bool>& onDevice) {
  std::map<int, std::string_view> emulations;
  for (const auto& [kernel, isOnDevice] : std::views::zip(plan->schedule->kernels, onDevice)) {
    if (!kernel.onGpu) continue;
    // What falls back to the CPU keeps the wide operands that were planned for a GPU.
    const std::string_view emulation =
        emulationIn(kernel, plan->clusters[kernel.cluster].precision, isOnDevice ? device : Capabilities());
    if (!emulation.empty()) emulations[kernel.cluster] = emulation;
  }
  if (emulations.empty()) return plan;
  Plan labelled = *plan;
  for (const auto& [cluster, emulation] : emulations) labelled.clusters[cluster].emulation = emulation;
  return std::make_shared<const Plan>(std::move(labelled));
}

}  // namespace fusescope::vulkan
