#include <algorithm>

#include "backends/vulkan/driver/handles.h"
#include "model/system/shared_library.h"

namespace fusescope::vulkan {
namespace {

constexpr const char* validationLayer = "VK_LAYER_KHRONOS_validation";

PFN_vkGetInstanceProcAddr entryPointOf(const VulkanSettings& settings) {
  if (settings.entryPoint) return reinterpret_cast<PFN_vkGetInstanceProcAddr>(settings.entryPoint);
  const auto entry = entryOfLibrary(settings.loader, "vkGetInstanceProcAddr");
  if (entry) return reinterpret_cast<PFN_vkGetInstanceProcAddr>(*entry);
  throw badInput("Vulkan is not available, as its loader cannot be loaded ({}). Install it, or run on the CPU",
                 entry.error());
}

vk::Bool32 passOn(vk::DebugUtilsMessageSeverityFlagBitsEXT /*severity*/, vk::DebugUtilsMessageTypeFlagsEXT /*types*/,
                  const vk::DebugUtilsMessengerCallbackDataEXT* data, void* settings) {
  static_cast<const VulkanSettings*>(settings)->onValidation(data->pMessage);
  return vk::False;
}

void createInstance(Instance& instance) {
  const vk::ApplicationInfo application{.pApplicationName = "Fusescope", .apiVersion = VK_API_VERSION_1_1};
  vk::InstanceCreateInfo info{.pApplicationInfo = &application};
  if (!instance.settings.onValidation) {
    instance.handle = vk::raii::Instance(instance.context, info);
    return;
  }
  static constexpr vk::Bool32 yes = vk::True;
  std::vector<vk::LayerSettingEXT> switches;
  for (const char* name : {"validate_sync", "syncval_shader_accesses_heuristic"})
    switches.push_back({validationLayer, name, vk::LayerSettingTypeEXT::eBool32, 1, &yes});
  const vk::LayerSettingsCreateInfoEXT layerSettings{.settingCount = static_cast<std::uint32_t>(switches.size()),
                                                     .pSettings = switches.data()};
  const std::array extensions{VK_EXT_DEBUG_UTILS_EXTENSION_NAME, VK_EXT_LAYER_SETTINGS_EXTENSION_NAME};
  info.pNext = &layerSettings;
  info.enabledLayerCount = 1;
  info.ppEnabledLayerNames = &validationLayer;
  info.enabledExtensionCount = extensions.size();
  info.ppEnabledExtensionNames = extensions.data();
  instance.handle = vk::raii::Instance(instance.context, info);
  using Severity = vk::DebugUtilsMessageSeverityFlagBitsEXT;
  using Type = vk::DebugUtilsMessageTypeFlagBitsEXT;
  instance.messenger =
      instance.handle.createDebugUtilsMessengerEXT({.messageSeverity = Severity::eWarning | Severity::eError,
                                                    .messageType = Type::eValidation | Type::ePerformance,
                                                    .pfnUserCallback = passOn,
                                                    .pUserData = &instance.settings});
}

/// GPUs of one kind keep the loader's order, which the user can set. Of software devices, the newest comes first.
std::pair<std::ptrdiff_t, std::int64_t> rankOf(const Candidate& candidate) {
  using enum vk::PhysicalDeviceType;
  constexpr std::array order{eDiscreteGpu, eIntegratedGpu, eVirtualGpu, eOther, eCpu};
  return {std::ranges::find(order, candidate.properties.deviceType) - order.begin(),
          candidate.info.isSoftware ? -std::int64_t{candidate.properties.apiVersion} : 0};
}

class LoadedDrivers : public Drivers {
 public:
  explicit LoadedDrivers(const VulkanSettings& settings)
      : m_instance(std::make_shared<Instance>(settings, entryPointOf(settings))) {
    createInstance(*m_instance);
    for (vk::raii::PhysicalDevice& physical : m_instance->handle.enumeratePhysicalDevices()) {
      try {
        m_candidates.push_back(examine(std::move(physical), settings));
      } catch (const Error& error) {
        m_list.problems.emplace_back(error.what());
      }
    }
    std::ranges::stable_sort(m_candidates, {}, rankOf);
    for (Candidate& candidate : m_candidates) {
      candidate.info.number = static_cast<int>(m_list.devices.size());
      m_list.devices.push_back(candidate.info);
    }
  }

  [[nodiscard]] const DeviceList& list() const override { return m_list; }

  std::shared_ptr<Device> open(int number) override {
    try {
      return std::make_shared<OpenDevice>(m_instance, m_candidates.at(number));
    } catch (const vk::SystemError& error) {
      throw badInput("the Vulkan device '{}' cannot be opened: {}", m_list.devices[number].name,
                     error.code().message());
    }
  }

 private:
  std::shared_ptr<Instance> m_instance;
  std::vector<Candidate> m_candidates;
  DeviceList m_list;
};

}  // namespace

std::shared_ptr<Drivers> loadDrivers(const VulkanSettings& settings) {
  addToSearchPath("VK_ADD_DRIVER_FILES", FUSESCOPE_PREFIX "-lavapipe/share/vulkan/icd.d");
  if (settings.onValidation) addToSearchPath("VK_ADD_LAYER_PATH", FUSESCOPE_PREFIX "/share/vulkan/explicit_layer.d");
  try {
    return std::make_shared<LoadedDrivers>(settings);
  } catch (const vk::LayerNotPresentError&) {
    throw badInput("Vulkan's validation layers are not installed");
  } catch (const vk::SystemError& error) {
    throw badInput(
        "there is no Vulkan device, as no driver for Vulkan 1.1 could be started ({}). Install your GPU's driver, or "
        "run on the CPU",
        error.code().message());
  }
}

}  // namespace fusescope::vulkan
