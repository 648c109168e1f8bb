#include "backends/vulkan/model_memory.h"

#include <algorithm>

namespace fusescope::vulkan {

std::shared_ptr<Memory> ModelMemory::atLeast(std::int64_t bytes, Device::Use use) {
  std::vector<std::shared_ptr<Memory>>& given = m_given[use];
  std::erase_if(given, [&](const std::shared_ptr<Memory>& old) { return old.use_count() == 1 && old->bytes < bytes; });
  if (given.empty() || given.back()->bytes < bytes) {
    // Doubling keeps the sum small in a loop whose state grows.
    const std::int64_t doubled =
        given.empty() ? 0 : std::min(2 * given.back()->bytes, device->capabilities().allocationBytes);
    given.push_back(device->allocate(std::max(bytes, doubled), use,
                                     use == Device::Use::Storage ? "the activations" : "the transfers"));
  }
  return given.back();
}

const Memory* ModelMemory::weightRoom(std::int64_t bytes) {
  if (m_rooms.empty() || m_rooms.back()->bytes < bytes)
    m_rooms.push_back(device->allocate(bytes, Device::Use::Storage, "the streamed weights"));
  return m_rooms.back().get();
}

DeviceUse ModelMemory::deviceUse() const {
  DeviceUse sum{.device = device->info(), .weightBytes = weights.bytes(), .stagingBytes = streamedWeights.bytes()};
  for (const std::shared_ptr<Memory>& room : m_rooms) sum.weightBytes += room->bytes;
  for (const auto& [use, given] : m_given) {
    for (const std::shared_ptr<Memory>& memory : given)
      (use == Device::Use::Storage ? sum.activationBytes : sum.stagingBytes) += memory->bytes;
  }
  return sum;
}

}  // namespace fusescope::vulkan
