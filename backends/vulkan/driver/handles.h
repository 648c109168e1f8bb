#pragma once

#include <map>
#include <mutex>

#include "backends/vulkan/device.h"
#include "backends/vulkan/driver/allocator.h"
#include "model/error.h"

#define VULKAN_HPP_ENABLE_DYNAMIC_LOADER_TOOL 0
#define VULKAN_HPP_NO_CONSTRUCTORS
#define VULKAN_HPP_NO_SETTERS
#define VULKAN_HPP_NO_SMART_HANDLE
#define VULKAN_HPP_NO_SPACESHIP_OPERATOR
#include <vulkan/vulkan_raii.hpp>

namespace fusescope::vulkan {

struct Instance {
  VulkanSettings settings;
  PFN_vkGetInstanceProcAddr entryPoint = nullptr;
  vk::raii::Context context{entryPoint};
  vk::raii::Instance handle = nullptr;
  vk::raii::DebugUtilsMessengerEXT messenger = nullptr;
};

/// A device that can be opened.
struct Candidate {
  vk::raii::PhysicalDevice physical = nullptr;
  vk::PhysicalDeviceProperties properties;
  std::uint32_t queueFamily = 0;

  DeviceInfo info;
  Capabilities capabilities;
};

/// Throws, saying why, if it is of no use.
Candidate examine(vk::raii::PhysicalDevice physical, const VulkanSettings& settings);
/// With the features that the Candidate's capabilities name, and no others.
vk::raii::Device createDevice(const Candidate& candidate);

/// For as many storage buffers.
struct Layout {
  vk::raii::DescriptorSetLayout set = nullptr;
  vk::raii::PipelineLayout pipeline = nullptr;
};

struct Pipeline {
  std::mutex compiling;
  const Layout* layout = nullptr;
  vk::raii::Pipeline handle = nullptr;
};

class OpenDevice : public Device, public std::enable_shared_from_this<OpenDevice> {
 public:
  OpenDevice(std::shared_ptr<const Instance> instance, Candidate candidate);

  [[nodiscard]] const DeviceInfo& info() const override { return m_candidate.info; }
  [[nodiscard]] const Capabilities& capabilities() const override { return m_candidate.capabilities; }
  [[nodiscard]] bool isLost() const override { return m_isLost; }
  std::shared_ptr<Memory> allocate(std::int64_t bytes, Use use, std::string_view what) override;
  const Pipeline* pipelineFor(const PipelineSource& source) override;
  void savePipelines() override;
  std::unique_ptr<Recording> record(std::span<const Command> commands) override;

  [[nodiscard]] const vk::raii::Device& handle() const { return m_handle; }
  [[nodiscard]] const Candidate& candidate() const { return m_candidate; }
  [[nodiscard]] VmaAllocator allocator() const { return m_allocator.get(); }
  /// Vulkan cannot stop a kernel, and nothing may be freed under one. So from then on, nothing of this device is.
  [[nodiscard]] bool hasHung() const { return m_forever != nullptr; }
  /// Submits and waits.
  void execute(vk::CommandBuffer commands, vk::Fence fence);
  /// The error for the user. Notes a lost device.
  Error explain(const vk::SystemError& error, std::string_view doing);

 private:
  const Layout& layoutFor(std::size_t bindings);
  [[nodiscard]] std::filesystem::path pipelineCacheFile() const;

  std::shared_ptr<const Instance> m_instance;
  Candidate m_candidate;
  vk::raii::Device m_handle;
  vk::raii::Queue m_queue;
  std::unique_ptr<VmaAllocator_T, decltype(&vmaDestroyAllocator)> m_allocator{nullptr, vmaDestroyAllocator};
  vk::raii::PipelineCache m_cache = nullptr;
  std::mutex m_mutex;  ///< for the two maps
  std::map<std::size_t, Layout> m_layouts;
  std::map<std::string, Pipeline> m_pipelines;
  std::size_t m_pipelinesSaved = 0;
  bool m_isLost = false;
  std::shared_ptr<OpenDevice> m_forever;  ///< itself, once it has hung
};

class Allocation : public Memory {
 public:
  explicit Allocation(const OpenDevice& device) : m_device(device) {}
  ~Allocation() override {
    if (!m_device.hasHung()) vmaDestroyBuffer(m_device.allocator(), buffer, allocation);
  }
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;

  VkBuffer buffer = VK_NULL_HANDLE;
  VmaAllocation allocation = VK_NULL_HANDLE;

 private:
  const OpenDevice& m_device;
};

}  // namespace fusescope::vulkan
