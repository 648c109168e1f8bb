#include <algorithm>

#include "backends/sealed_file.h"
#include "backends/vulkan/driver/handles.h"
#include "backends/vulkan/spirv.h"
#include "model/content_hash.h"
#include "model/system/files.h"
#include "model/system/memory.h"
#include "model/units.h"

namespace fusescope::vulkan {

OpenDevice::OpenDevice(std::shared_ptr<const Instance> instance, Candidate candidate)
    : m_instance(std::move(instance)),
      m_candidate(std::move(candidate)),
      m_handle(createDevice(m_candidate)),
      m_queue(m_handle.getQueue(m_candidate.queueFamily, 0)) {
  const VmaVulkanFunctions functions{.vkGetInstanceProcAddr = m_instance->entryPoint,
                                     .vkGetDeviceProcAddr = m_instance->handle.getDispatcher()->vkGetDeviceProcAddr};
  // Small blocks, so that what is taken of the device is close to what is used.
  const VmaAllocatorCreateInfo allocating{.physicalDevice = *m_candidate.physical,
                                          .device = *m_handle,
                                          .preferredLargeHeapBlockSize = 4U << 20U,
                                          .pVulkanFunctions = &functions,
                                          .instance = *m_instance->handle,
                                          .vulkanApiVersion = VK_API_VERSION_1_1};
  VmaAllocator allocator = nullptr;
  if (vmaCreateAllocator(&allocating, &allocator) != VK_SUCCESS) throw std::bad_alloc();
  m_allocator.reset(allocator);

  const std::string stored =
      m_instance->settings.cacheFolder.empty() ? "" : readSealed(pipelineCacheFile()).value_or("");
  m_cache = m_handle.createPipelineCache({.initialDataSize = stored.size(), .pInitialData = stored.data()});
}

std::filesystem::path OpenDevice::pipelineCacheFile() const {
  const vk::PhysicalDeviceProperties& device = m_candidate.properties;
  const std::string driver = formatted("{} {} {} {}", device.vendorID, device.deviceID, device.driverVersion,
                                       asText(std::as_bytes(std::span(device.pipelineCacheUUID.data(), vk::UuidSize))));
  return m_instance->settings.cacheFolder / (contentHash(driver) + ".pipelines");
}

void OpenDevice::savePipelines() {
  constexpr std::size_t mostBytes = 64U << 20U;  // beyond which it starts afresh, as all of it is read in each run
  if (m_instance->settings.cacheFolder.empty() ||
      std::exchange(m_pipelinesSaved, m_pipelines.size()) == m_pipelines.size())
    return;
  const std::vector<std::uint8_t> data = m_cache.getData();
  writeSealed(pipelineCacheFile(), data.size() > mostBytes ? "" : std::string(data.begin(), data.end()));
}

Error OpenDevice::explain(const vk::SystemError& error, std::string_view doing) {
  switch (static_cast<vk::Result>(error.code().value())) {
    case vk::Result::eErrorDeviceLost:
      m_isLost = true;
      return internalError(
          "the Vulkan device '{}' was lost while {}; its driver may have reset it. The next run opens it again",
          info().name, doing);
    case vk::Result::eErrorOutOfDeviceMemory:
    case vk::Result::eErrorOutOfHostMemory:
      return badInput("the Vulkan device '{}' ran out of memory while {}", info().name, doing);
    default: return internalError("the Vulkan device '{}' failed while {}: {}", info().name, doing, error.what());
  }
}

std::shared_ptr<Memory> OpenDevice::allocate(std::int64_t bytes, Use use, std::string_view what) {
  const auto size = [](std::int64_t count) { return formatBytes(static_cast<double>(count)); };
  if (bytes > capabilities().allocationBytes) {
    throw badInput("the Vulkan device '{}' is out of memory: {} need {} in one piece, and it gives at most {}",
                   info().name, what, size(bytes), size(capabilities().allocationBytes));
  }
  if (info().isSoftware || use == Use::Staging) requireMemory(bytes, "running the model on Vulkan");
  VkBufferCreateInfo buffer{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                            .size = static_cast<VkDeviceSize>(std::max<std::int64_t>(bytes, 1)),
                            .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  // Storage never spills into the host's memory, which would pass for a slow device.
  VmaAllocationCreateInfo wanted{.usage = VMA_MEMORY_USAGE_AUTO_PREFER_DEVICE,
                                 .requiredFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
  if (use == Use::Storage) {
    buffer.usage |= VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
  } else {
    wanted = {.flags = VMA_ALLOCATION_CREATE_HOST_ACCESS_RANDOM_BIT | VMA_ALLOCATION_CREATE_MAPPED_BIT,
              .usage = VMA_MEMORY_USAGE_AUTO_PREFER_HOST,
              .requiredFlags = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT};
  }
  auto memory = std::make_shared<Allocation>(*this);
  VmaAllocationInfo given{};
  if (vmaCreateBuffer(m_allocator.get(), &buffer, &wanted, &memory->buffer, &memory->allocation, &given) !=
      VK_SUCCESS) {
    throw badInput("the Vulkan device '{}' is out of memory: there is no room for {} of {} in its {}", info().name,
                   size(bytes), what, size(info().memoryBytes));
  }
  memory->bytes = bytes;
  memory->mapped = static_cast<std::byte*>(given.pMappedData);
  return memory;
}

const Layout& OpenDevice::layoutFor(std::size_t bindings) {
  const std::scoped_lock lock(m_mutex);
  Layout& layout = m_layouts[bindings];
  if (*layout.pipeline) return layout;
  std::vector<vk::DescriptorSetLayoutBinding> slots;
  slots.reserve(bindings);
  for (std::uint32_t slot = 0; slot < bindings; ++slot)
    slots.push_back({slot, vk::DescriptorType::eStorageBuffer, 1, vk::ShaderStageFlagBits::eCompute});
  layout.set = m_handle.createDescriptorSetLayout(
      {.bindingCount = static_cast<std::uint32_t>(bindings), .pBindings = slots.data()});
  const vk::PushConstantRange offsets{vk::ShaderStageFlagBits::eCompute, 0, pushedOffsets * sizeof(std::int32_t)};
  layout.pipeline = m_handle.createPipelineLayout(
      {.setLayoutCount = 1, .pSetLayouts = &*layout.set, .pushConstantRangeCount = 1, .pPushConstantRanges = &offsets});
  return layout;
}

const Pipeline* OpenDevice::pipelineFor(const PipelineSource& source) try {
  const std::string key = contentHash(source.text + std::string(asText(std::as_bytes(std::span(source.constants)))));
  Pipeline& pipeline = [&]() -> Pipeline& {
    const std::scoped_lock lock(m_mutex);
    return m_pipelines[key];
  }();
  const std::scoped_lock lock(pipeline.compiling);
  if (*pipeline.handle) return &pipeline;

  const std::vector<std::uint32_t> code = spirvOf(source.text, m_instance->settings.cacheFolder);
  const vk::raii::ShaderModule module =
      m_handle.createShaderModule({.codeSize = std::span(code).size_bytes(), .pCode = code.data()});
  std::vector<vk::SpecializationMapEntry> entries;
  entries.reserve(source.constants.size());
  for (std::uint32_t id = 0; id < source.constants.size(); ++id) entries.push_back({id, 4 * id, sizeof(std::int32_t)});
  const vk::SpecializationInfo constants{static_cast<std::uint32_t>(entries.size()), entries.data(),
                                         std::span(source.constants).size_bytes(), source.constants.data()};
  vk::PipelineShaderStageCreateInfo stage{.stage = vk::ShaderStageFlagBits::eCompute,
                                          .module = *module,
                                          .pName = "main",
                                          .pSpecializationInfo = &constants};
  if (source.needsFullSubgroups) stage.flags = vk::PipelineShaderStageCreateFlagBits::eRequireFullSubgroups;
  pipeline.layout = &layoutFor(source.bindings);
  pipeline.handle = m_handle.createComputePipeline(m_cache, {.stage = stage, .layout = *pipeline.layout->pipeline});
  return &pipeline;
} catch (const vk::SystemError& error) {
  throw explain(error, "compiling a shader");
}

void OpenDevice::execute(vk::CommandBuffer commands, vk::Fence fence) try {
  if (m_isLost) throw internalError("the Vulkan device '{}' was lost in an earlier run", info().name);
  const double usualSeconds = info().isSoftware ? 600 : 60;
  const double seconds = m_instance->settings.timeoutSeconds > 0 ? m_instance->settings.timeoutSeconds : usualSeconds;
  m_handle.resetFences(fence);
  m_queue.submit(vk::SubmitInfo{.commandBufferCount = 1, .pCommandBuffers = &commands}, fence);
  const auto nanoseconds = static_cast<std::uint64_t>(std::min(seconds, 1e9) * 1e9);
  if (m_handle.waitForFences(fence, vk::True, nanoseconds) != vk::Result::eTimeout) return;
  m_isLost = true;
  m_forever = shared_from_this();
  throw internalError(
      "the Vulkan device '{}' did not finish a run in {}, so a kernel may have hung. FUSESCOPE_VULKAN_TIMEOUT sets the "
      "seconds to wait",
      info().name, formatMilliseconds(1000 * seconds));
} catch (const vk::SystemError& error) {
  throw explain(error, "running the model");
}

}  // namespace fusescope::vulkan
