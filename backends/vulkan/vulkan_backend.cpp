#include "backends/vulkan/vulkan_backend.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>

#include "backends/stepped_executable.h"
#include "backends/vulkan/vulkan_executable.h"
#include "model/letter_case.h"

namespace fusescope {
namespace vulkan {
namespace {

int numberOf(const DeviceList& list, const std::string& wanted) {
  if (list.devices.empty()) {
    throw badInput("there is no Vulkan device{}. Install your GPU's driver, or run on the CPU",
                   joined(list.problems, "", [](const std::string& problem) { return "; " + problem; }));
  }
  const bool isNumber = !wanted.empty() && wanted.size() < 3 &&
                        std::ranges::all_of(wanted, [](unsigned char c) { return std::isdigit(c) != 0; });
  for (const DeviceInfo& device : list.devices) {
    if (isNumber ? std::stoi(wanted) == device.number : lowerCased(device.name).contains(lowerCased(wanted)))
      return device.number;
  }
  throw badInput("there is no Vulkan device '{}'; there is {}", wanted,
                 joined(list.devices, ", ",
                        [](const DeviceInfo& device) { return formatted("{} '{}'", device.number, device.name); }));
}

class VulkanBackend : public Backend {
 public:
  VulkanBackend(VulkanSettings settings, Backend& cpu) : m_settings(std::move(settings)), m_cpu(cpu) {}

  std::unique_ptr<Executable> compile(const PlanPtr& plan, const CompileOptions& options) override {
    const int number = numberOf(drivers().list(), options.device);
    std::shared_ptr<Device>& device = m_devices[number];
    if (!device || device->isLost()) device = drivers().open(number);
    const auto memory = std::make_shared<ModelMemory>(device);
    if (!plan->steps) return std::make_unique<VulkanExecutable>(plan, options, memory, m_cpu);
    return makeSteppedExecutable(plan, [this, options, memory, count = 0](const PlanPtr& region) mutable {
      CompileOptions forRegion = options;
      if (!options.sourceFolder.empty()) forRegion.sourceFolder /= formatted("region_{:04}", count++);
      return std::make_unique<VulkanExecutable>(region, forRegion, memory, m_cpu);
    });
  }

  DeviceList devices() override {
    try {
      DeviceList list = drivers().list();
      if (list.devices.empty()) list.problems.emplace_back("there is no Vulkan device");
      return list;
    } catch (const Error& error) {
      return {.problems = {error.what()}};
    }
  }

 private:
  Drivers& drivers() {
    if (!m_drivers) m_drivers = loadDrivers(m_settings);
    return *m_drivers;
  }

  VulkanSettings m_settings;
  Backend& m_cpu;
  std::shared_ptr<Drivers> m_drivers;
  std::map<int, std::shared_ptr<Device>> m_devices;
};

}  // namespace
}  // namespace vulkan

VulkanSettings VulkanSettings::fromEnvironment(std::filesystem::path cacheFolder) {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no other thread changes the environment
    return std::string(value && std::string_view(value) != "0" ? value : "");
  };
  VulkanSettings settings{.cacheFolder = std::move(cacheFolder)};
  if (const std::string loader = variable("FUSESCOPE_VULKAN_LOADER"); !loader.empty()) settings.loader = loader;
  if (!variable("FUSESCOPE_VULKAN_VALIDATE").empty())
    settings.onValidation = [](std::string_view message) {
      std::fputs(formatted("Vulkan validation: {}\n", message).c_str(), stderr);
    };
  if (!variable("FUSESCOPE_VULKAN_MINIMAL").empty()) settings.restrict = vulkan::toTheMinimum;
  const std::string timeout = variable("FUSESCOPE_VULKAN_TIMEOUT");
  std::from_chars(timeout.data(), timeout.data() + timeout.size(), settings.timeoutSeconds);
  return settings;
}

std::unique_ptr<Backend> makeVulkanBackend(VulkanSettings settings, Backend& cpu) {
  return std::make_unique<vulkan::VulkanBackend>(std::move(settings), cpu);
}

}  // namespace fusescope
