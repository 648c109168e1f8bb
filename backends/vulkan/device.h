#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/vulkan/commands.h"
#include "backends/vulkan/vulkan_backend.h"

// All that the back end does with Vulkan. Its headers are slow to compile, and stay in the folder `driver`.

namespace fusescope::vulkan {

/// A buffer and its allocation.
class Memory {
 public:
  virtual ~Memory() = default;

  std::int64_t bytes = 0;
  std::byte* mapped = nullptr;  ///< of staging memory
};

/// Commands that were recorded once, and may run many times. What they use must outlive it.
class Recording {
 public:
  virtual ~Recording() = default;

  /// Submits them and waits. Throws if the device is lost or they hang.
  virtual void run() = 0;
  /// The milliseconds from each Timestamp of the last run to the next.
  [[nodiscard]] virtual std::vector<double> intervals() const = 0;
};

struct PipelineSource {
  std::string text;  ///< GLSL
  std::vector<std::int32_t> constants;
  std::size_t bindings = 0;
  bool needsFullSubgroups = false;
};

/// What it makes must not outlive it.
class Device {
 public:
  enum class Use : std::uint8_t { Storage, Staging };

  virtual ~Device() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  [[nodiscard]] virtual const Capabilities& capabilities() const = 0;
  /// Once it has been lost or has hung, it runs nothing more.
  [[nodiscard]] virtual bool isLost() const = 0;

  /// `what` is for the message if there is no room: "the weights".
  virtual std::shared_ptr<Memory> allocate(std::int64_t bytes, Use use, std::string_view what) = 0;
  /// Compiles each source once. Several threads may call it.
  virtual const Pipeline* pipelineFor(const PipelineSource& source) = 0;
  /// Writes the driver's pipeline cache to the disk, if there are new pipelines.
  virtual void savePipelines() = 0;
  /// Puts barriers where there are hazards, and ends by making the copies visible to the host.
  virtual std::unique_ptr<Recording> record(std::span<const Command> commands) = 0;
};

/// Vulkan's loader and the drivers that it finds.
class Drivers {
 public:
  virtual ~Drivers() = default;

  /// The best first: discrete, integrated, virtual, software.
  [[nodiscard]] virtual const DeviceList& list() const = 0;
  /// The result keeps the drivers loaded.
  virtual std::shared_ptr<Device> open(int number) = 0;
};

/// Throws if there is no loader or no driver.
std::shared_ptr<Drivers> loadDrivers(const VulkanSettings& settings);

}  // namespace fusescope::vulkan
