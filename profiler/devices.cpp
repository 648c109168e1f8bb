#include "profiler/devices.h"

#include "model/units.h"
#include "optimizer/option_values.h"
#include "profiler/remote/hosts.h"
#include "profiler/worker.h"

namespace fusescope {
namespace {

DeviceInfo processorOf(const Host& host) {
  const auto& [machine, target] = host;
  return {
      .backend = "cpu",
      .name = machine.processor,
      .kind = "processor",
      .memoryBytes = machine.memoryBytes,
      .properties = {{"Threads", std::to_string(target.threads)},
                     {"Vectors", formatted("{} registers of {} float32", target.vectorRegisters, target.vectorLanes)},
                     {"L1 data cache", formatBytes(static_cast<double>(target.l1Bytes))},
                     {"L2 cache", formatBytes(static_cast<double>(target.l2Bytes))}}};
}

}  // namespace

DeviceList listDevices(const std::string& remote, const Monitor& monitor) {
  DeviceList all{.devices = {processorOf(remote.empty() ? Host::here() : surveyRemote(remote, monitor.stop))}};
  Worker worker;
  for (const char* backend : {"vulkan", "onnxruntime"}) {
    try {
      const DeviceList list = worker.devices({.backend = backend, .remote = remote}, monitor);
      all.devices.append_range(list.devices);
      all.problems.append_range(list.problems);
    } catch (const Error& error) {
      if (error.isInterruption()) throw;
      all.problems.emplace_back(error.what());
    }
  }
  return all;
}

bool isMeantBy(const DeviceInfo& device, std::string_view wanted) {
  const bool isNumber =
      !wanted.empty() && wanted.size() < 3 && wanted.find_first_not_of("0123456789") == std::string_view::npos;
  return isNumber ? std::stoi(std::string(wanted)) == device.number
                  : spelling::normalized(device.name).contains(spelling::normalized(wanted));
}

}  // namespace fusescope
