#pragma once

#include <map>
#include <memory>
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

}  // namespace fusescope::vulkan
