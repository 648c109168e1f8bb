// Everything beyond Vulkan 1.1 is asked for as an extension, so one path serves old and new drivers.
#include <algorithm>
#include <ranges>
#include <set>

#include "backends/vulkan/driver/handles.h"
#include "model/units.h"

namespace fusescope::vulkan {
namespace {

using Extensions = std::set<std::string, std::less<>>;

/// All false if the device lacks the extension.
template <class Features>
Features featuresOf(const vk::raii::PhysicalDevice& physical, bool hasExtension = true) {
  if (!hasExtension) return {};
  return physical.getFeatures2<vk::PhysicalDeviceFeatures2, Features>().template get<Features>();
}

template <class Properties>
Properties propertiesOf(const vk::raii::PhysicalDevice& physical, bool hasExtension = true) {
  if (!hasExtension) return {};
  return physical.getProperties2<vk::PhysicalDeviceProperties2, Properties>().template get<Properties>();
}

std::optional<MatrixShape> matricesOf(const vk::raii::PhysicalDevice& physical, const Extensions& has) {
  const auto matrices = featuresOf<vk::PhysicalDeviceCooperativeMatrixFeaturesKHR>(
      physical, has.contains(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME));
  const auto memory = featuresOf<vk::PhysicalDeviceVulkanMemoryModelFeatures>(
      physical, has.contains(VK_KHR_VULKAN_MEMORY_MODEL_EXTENSION_NAME));
  if (!matrices.cooperativeMatrix || !memory.vulkanMemoryModel) return {};
  using enum vk::ComponentTypeKHR;
  for (const vk::CooperativeMatrixPropertiesKHR& each : physical.getCooperativeMatrixPropertiesKHR()) {
    // Rows of float16 must start at multiples of 16 bytes.
    if (each.scope != vk::ScopeKHR::eSubgroup || each.NSize % 8 != 0 || each.KSize % 8 != 0) continue;
    if (each.AType == eFloat16 && each.BType == eFloat16 && each.CType == eFloat32 && each.ResultType == eFloat32)
      return MatrixShape{static_cast<int>(each.MSize), static_cast<int>(each.NSize), static_cast<int>(each.KSize)};
  }
  return {};
}

Capabilities capabilitiesOf(const Candidate& candidate, const Extensions& has) {
  constexpr std::uint64_t largestBinding = 1U << 30U;  // so that its elements are counted in an int
  const vk::raii::PhysicalDevice& physical = candidate.physical;
  const vk::PhysicalDeviceLimits& limits = candidate.properties.limits;
  const auto subgroups = propertiesOf<vk::PhysicalDeviceSubgroupProperties>(physical);
  const auto capped = [](std::uint64_t value, std::uint64_t most) {
    return static_cast<std::int64_t>(std::min(value, most));
  };
  const bool float16 = featuresOf<vk::PhysicalDeviceShaderFloat16Int8Features>(
                           physical, has.contains(VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME))
                           .shaderFloat16 != 0;
  // Otherwise a driver may leave lanes of a subgroup idle, and threads cannot tell who their neighbours are.
  const bool fillsSubgroups = featuresOf<vk::PhysicalDeviceSubgroupSizeControlFeatures>(
                                  physical, has.contains(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME))
                                  .computeFullSubgroups != 0;
  Capabilities found{
      .int64 = physical.getFeatures().shaderInt64 != 0,
      .float64 = physical.getFeatures().shaderFloat64 != 0,
      .float16 = float16,
      .storage16 = featuresOf<vk::PhysicalDevice16BitStorageFeatures>(physical).storageBuffer16BitAccess != 0,
      .storage8 =
          featuresOf<vk::PhysicalDevice8BitStorageFeatures>(physical, has.contains(VK_KHR_8BIT_STORAGE_EXTENSION_NAME))
              .storageBuffer8BitAccess != 0,
      .keepsNans = propertiesOf<vk::PhysicalDeviceFloatControlsProperties>(
                       physical, has.contains(VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME))
                       .shaderSignedZeroInfNanPreserveFloat32 != 0,
      .shuffles = fillsSubgroups && (subgroups.supportedOperations & vk::SubgroupFeatureFlagBits::eShuffle) &&
                  (subgroups.supportedStages & vk::ShaderStageFlagBits::eCompute),
      .byteDots = featuresOf<vk::PhysicalDeviceShaderIntegerDotProductFeatures>(
                      physical, has.contains(VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME))
                      .shaderIntegerDotProduct != 0,
      .matrices = float16 && fillsSubgroups ? matricesOf(physical, has) : std::nullopt,
      .subgroupSize = static_cast<int>(subgroups.subgroupSize),
      .storageBuffers = static_cast<int>(
          std::min({limits.maxPerStageDescriptorStorageBuffers, limits.maxDescriptorSetStorageBuffers, 64U})),
      .sharedBytes = limits.maxComputeSharedMemorySize,
      .workgroupsAcross = capped(limits.maxComputeWorkGroupCount[0], INT32_MAX),
      .bindingBytes = capped(limits.maxStorageBufferRange, largestBinding),
      .bindingAlignment = capped(limits.minStorageBufferOffsetAlignment, 256),
      .allocationBytes =
          capped(propertiesOf<vk::PhysicalDeviceMaintenance3Properties>(physical).maxMemoryAllocationSize, INT64_MAX),
      .timestampBits = static_cast<int>(physical.getQueueFamilyProperties()[candidate.queueFamily].timestampValidBits),
      .isSoftware = candidate.info.isSoftware};
  if (candidate.info.name.starts_with("llvmpipe")) found.loopTurns = 60'000;
  return found;
}

std::string kindOf(vk::PhysicalDeviceType type) {
  switch (type) {
    case vk::PhysicalDeviceType::eDiscreteGpu: return "discrete GPU";
    case vk::PhysicalDeviceType::eIntegratedGpu: return "integrated GPU";
    case vk::PhysicalDeviceType::eVirtualGpu: return "virtual GPU";
    case vk::PhysicalDeviceType::eCpu: return "software";
    default: return "other";
  }
}

void describe(Candidate& candidate, const Extensions& has) {
  const Capabilities& can = candidate.capabilities;
  const auto driver = propertiesOf<vk::PhysicalDeviceDriverProperties>(
      candidate.physical, has.contains(VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME));
  const auto yesOrNo = [](bool yes) { return std::string(yes ? "yes" : "no"); };
  const auto size = [](std::int64_t bytes) { return formatBytes(static_cast<double>(bytes)); };
  const std::uint32_t version = candidate.properties.apiVersion;
  candidate.info.properties = {
      {"Driver", driver.driverName[0] == 0 ? "not stated"
                                           : formatted("{} {}", driver.driverName.data(), driver.driverInfo.data())},
      {"Vulkan",
       formatted("{}.{}.{}", vk::apiVersionMajor(version), vk::apiVersionMinor(version), vk::apiVersionPatch(version))},
      {"Subgroup size", std::to_string(can.subgroupSize)},
      {"Subgroup shuffles", yesOrNo(can.shuffles)},
      {"Shared memory", size(can.sharedBytes)},
      {"Largest binding", size(can.bindingBytes)},
      {"Largest allocation", size(can.allocationBytes)},
      {"Timestamps", can.timestampBits == 0 ? "no"
                                            : formatted("{} bits, of {} ns", can.timestampBits,
                                                        candidate.properties.limits.timestampPeriod)},
      {"float16 arithmetic", yesOrNo(can.float16)},
      {"16-bit storage", yesOrNo(can.storage16)},
      {"8-bit storage", yesOrNo(can.storage8)},
      {"int8 dot products", yesOrNo(can.byteDots)},
      {"int64", yesOrNo(can.int64)},
      {"float64", yesOrNo(can.float64)},
      {"Keeps NaN and infinity", can.keepsNans ? "yes" : "not promised"},
      {"Cooperative matrices",
       can.matrices ? formatted("{}×{}×{} in float16", can.matrices->rows, can.matrices->columns, can.matrices->depth)
                    : "no"}};
  const vk::PhysicalDeviceMemoryProperties memory = candidate.physical.getMemoryProperties();
  for (const vk::MemoryHeap& heap : memory.memoryHeaps | std::views::take(memory.memoryHeapCount)) {
    if (heap.flags & vk::MemoryHeapFlagBits::eDeviceLocal)
      candidate.info.memoryBytes = std::max(candidate.info.memoryBytes, static_cast<std::int64_t>(heap.size));
  }
}

}  // namespace

Candidate examine(vk::raii::PhysicalDevice physical, const VulkanSettings& settings) {
  Candidate candidate{.properties = physical.getProperties()};
  candidate.info = {.backend = "vulkan",
                    .name = candidate.properties.deviceName.data(),
                    .kind = kindOf(candidate.properties.deviceType),
                    .isSoftware = candidate.properties.deviceType == vk::PhysicalDeviceType::eCpu};
  // The name stands beside every time, and its label has a parenthesis already: "llvmpipe (LLVM 20.1.8, 256 bits)".
  if (candidate.info.isSoftware) candidate.info.name = candidate.info.name.substr(0, candidate.info.name.find(" ("));
  if (candidate.properties.apiVersion < VK_API_VERSION_1_1)
    throw badInput("'{}' has only Vulkan 1.0", candidate.info.name);
  // A queue with timestamps, if there is one.
  const std::vector<vk::QueueFamilyProperties> families = physical.getQueueFamilyProperties();
  const auto merit = [](const vk::QueueFamilyProperties& family) {
    return std::pair(static_cast<bool>(family.queueFlags & vk::QueueFlagBits::eCompute), family.timestampValidBits > 0);
  };
  const auto family = std::ranges::max_element(families, {}, merit);
  if (family == families.end() || !merit(*family).first)
    throw badInput("'{}' has no queue for computing", candidate.info.name);
  candidate.queueFamily = static_cast<std::uint32_t>(family - families.begin());

  Extensions extensions;
  for (const vk::ExtensionProperties& each : physical.enumerateDeviceExtensionProperties())
    extensions.emplace(each.extensionName.data());
  candidate.physical = std::move(physical);
  candidate.capabilities = capabilitiesOf(candidate, extensions);
  if (settings.restrict) settings.restrict(candidate.capabilities);
  describe(candidate, extensions);
  return candidate;
}

vk::raii::Device createDevice(const Candidate& candidate) {
  const Capabilities& can = candidate.capabilities;
  vk::PhysicalDeviceFeatures2 features{.features = {.shaderFloat64 = static_cast<vk::Bool32>(can.float64),
                                                    .shaderInt64 = static_cast<vk::Bool32>(can.int64)}};
  vk::PhysicalDevice16BitStorageFeatures storage16{.storageBuffer16BitAccess = vk::True};
  vk::PhysicalDevice8BitStorageFeatures storage8{.storageBuffer8BitAccess = vk::True};
  vk::PhysicalDeviceShaderFloat16Int8Features float16{.shaderFloat16 = vk::True};
  vk::PhysicalDeviceShaderIntegerDotProductFeatures dots{.shaderIntegerDotProduct = vk::True};
  vk::PhysicalDeviceCooperativeMatrixFeaturesKHR matrices{.cooperativeMatrix = vk::True};
  vk::PhysicalDeviceVulkanMemoryModelFeatures memoryModel{.vulkanMemoryModel = vk::True};
  vk::PhysicalDeviceSubgroupSizeControlFeatures control{.computeFullSubgroups = vk::True};
  std::vector<const char*> extensions;
  const auto enable = [&](bool isWanted, auto& feature, const char* extension) {
    if (!isWanted) return;
    feature.pNext = std::exchange(features.pNext, &feature);
    if (extension) extensions.push_back(extension);
  };
  enable(can.storage16, storage16, nullptr);
  enable(can.storage8, storage8, VK_KHR_8BIT_STORAGE_EXTENSION_NAME);
  enable(can.float16, float16, VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME);
  enable(can.byteDots, dots, VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME);
  enable(can.matrices.has_value(), matrices, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME);
  enable(can.matrices.has_value(), memoryModel, VK_KHR_VULKAN_MEMORY_MODEL_EXTENSION_NAME);
  enable(can.shuffles || can.matrices, control, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
  if (can.keepsNans) extensions.push_back(VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME);

  const float priority = 1;
  const vk::DeviceQueueCreateInfo queue{
      .queueFamilyIndex = candidate.queueFamily, .queueCount = 1, .pQueuePriorities = &priority};
  return candidate.physical.createDevice({.pNext = &features,
                                          .queueCreateInfoCount = 1,
                                          .pQueueCreateInfos = &queue,
                                          .enabledExtensionCount = static_cast<std::uint32_t>(extensions.size()),
                                          .ppEnabledExtensionNames = extensions.data()});
}

}  // namespace fusescope::vulkan
