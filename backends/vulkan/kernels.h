#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/vulkan/weights.h"

namespace fusescope::vulkan {

/// What the regions of one model share. They run one at a time.
class ModelMemory {
 public:
  explicit ModelMemory(std::shared_ptr<Device> owner)
      : device(std::move(owner)),
        weights(*device, Device::Use::Storage),
        streamedWeights(*device, Device::Use::Staging) {}

  /// The buffer that was given last, if it is large enough. Those before it stay with the regions that have them.
  std::shared_ptr<Memory> atLeast(std::int64_t bytes, Device::Use use);
  /// For streamed weights to pass through.
  const Memory* weightRoom(std::int64_t bytes);
  [[nodiscard]] DeviceUse deviceUse() const;

  std::shared_ptr<Device> device;
  WeightStore weights;
  WeightStore streamedWeights;

 private:
  std::vector<std::shared_ptr<Memory>> m_rooms;
  std::map<Device::Use, std::vector<std::shared_ptr<Memory>>> m_given;
};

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
