#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

#include "backends/backend.h"
#include "backends/vulkan/capabilities.h"

namespace fusescope {

struct VulkanSettings {
  std::filesystem::path cacheFolder;  ///< for SPIR-V and pipelines; empty for none
  std::string loader = "libvulkan.so.1";
  /// A vkGetInstanceProcAddr to use in place of the loader's.
  void* entryPoint = nullptr;
  /// If set, the validation layers run, synchronization included, and this gets their warnings and errors.
  std::function<void(std::string_view)> onValidation;
  /// May take features and lower limits. What it takes is not enabled on the device.
  std::function<void(vulkan::Capabilities&)> restrict;
  /// After which a run counts as hung; 0 for a minute on a GPU, and ten on a software device.
  double timeoutSeconds = 0;

  /// With what the variables FUSESCOPE_VULKAN_LOADER, _VALIDATE, _MINIMAL and _TIMEOUT ask for.
  static VulkanSettings fromEnvironment(std::filesystem::path cacheFolder);
};

/// Loads nothing of Vulkan until it is first used. `cpu` runs what the device cannot, and must outlive it.
std::unique_ptr<Backend> makeVulkanBackend(VulkanSettings settings, Backend& cpu);

}  // namespace fusescope
