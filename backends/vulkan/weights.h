#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backends/vulkan/bindings.h"

namespace fusescope::vulkan {

/// The constants of one model on the device. Each goes up once, however many kernels and regions read it.
class WeightStore {
 public:
  /// In staging memory, they wait to be streamed.
  WeightStore(Device& device, Device::Use use) : m_device(device), m_use(use) {}

  /// Where a constant, panels or a table will lie after upload(). The reference lasts as long as the store.
  const Pages& add(const Schedule& schedule, const Kernel& kernel, const Shader& shader, const Operand& operand);
  /// Places and uploads what has been added since the last time.
  void upload();
  [[nodiscard]] std::int64_t bytes() const;

 private:
  struct Pending {
    Pages* pages = nullptr;
    std::int64_t bytes = 0;
    std::function<Tensor()> contents;
  };

  void place(const std::vector<Pending>& weights);

  Device& m_device;
  Device::Use m_use;
  std::map<std::string, Pages> m_placed;
  std::vector<Tensor> m_sources;  ///< kept alive, as their identities are keys
  std::vector<Pending> m_pending;
  std::vector<std::shared_ptr<Memory>> m_blocks;
};

}  // namespace fusescope::vulkan
