#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/vulkan/model_memory.h"

namespace fusescope::vulkan {

/// A Plan's kernels, ready for the device.
struct DeviceKernels {
  struct Launch {
    /// One, or one for each patch, where it may have no workgroups. None on the CPU, or if its result is empty.
    std::vector<Dispatch> dispatches;
    std::vector<Copy> fetches;   ///< of its weights, if they are streamed
    std::optional<Range> fault;  ///< see Operand::Kind::Fault
    std::shared_ptr<const std::string> source;
    int threads = 0;
  };

  std::shared_ptr<Memory> arena;       ///< the planned one, and after it the inputs and the faults
  std::vector<std::int64_t> offsets;   ///< in it, by buffer
  std::vector<Launch> launches;        ///< by kernel
  std::vector<bool> onDevice;          ///< likewise
  std::vector<std::string> fallbacks;  ///< by cluster: why the device cannot run it
};

/// Generates and compiles the shaders, and uploads their weights.
DeviceKernels compileKernels(const Plan& plan, const CompileOptions& options, ModelMemory& memory);

}  // namespace fusescope::vulkan
