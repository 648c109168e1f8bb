#include "profiler/devices.h"

#include "app/cli/command.h"
#include "app/cli/console.h"
#include "app/cli/reports.h"
#include "model/units.h"
#include "optimizer/remote_address.h"
#include "profiler/remote/installation.h"
#include "profiler/runs/device_json.h"

namespace fusescope::cli {
namespace {

std::string flagsFor(const DeviceInfo& device) {
  if (device.backend == "vulkan") return formatted("--backend vulkan --device {}", device.number);
  return "--backend " + device.backend + (device.backend == "onnxruntime" ? " --provider " + device.name : "");
}

void printDevice(const DeviceInfo& device, const std::string& address) {
  printHeading(device.backend == "onnxruntime" ? "ONNX Runtime: " + device.name : device.label());
  Table table{"", ""};
  table.add({"Choose it with", (address.empty() ? "" : "--remote " + address + " ") + flagsFor(device)});
  table.add({"Kind", describeKind(device)});
  if (device.memoryBytes > 0) table.add({"Memory", formatBytes(static_cast<double>(device.memoryBytes))});
  for (const auto& [name, value] : device.properties) table.add({name, value});
  table.print();
}

Json reportDevices(const Arguments& arguments) {
  const std::string address = readFlag(arguments, "--remote", [](const std::string& text) {
                                return RemoteAddress::from(text).text();
                              }).value_or("");
  if (arguments.has("--copy-worker")) {
    if (address.empty()) throw badInput("--copy-worker needs --remote");
    remote::copyWorkerTo(address, terminalMonitor());
    printLine("Copied the worker to " + address);
  }
  const DeviceList list = listDevices(address);
  Json entries = Json::array();
  for (const DeviceInfo& device : list.devices) {
    printDevice(device, address);
    Json& properties = entries.emplace_back(jsonOf(device))["properties"] = Json::object();
    for (const auto& [name, value] : device.properties) properties[name] = value;
  }
  if (!list.problems.empty()) printHeading("Not available");
  for (const std::string& problem : list.problems) printLine("  " + problem);
  return {{"devices", entries}, {"problems", list.problems}};
}

}  // namespace

Command devicesCommand() {
  return {"devices",
          "Lists the devices that a model can run on, and their features.",
          {jsonFlag,
           {"--remote", "[USER@]HOST[:PORT]", "Lists those of that machine, through your own ssh."},
           {"--copy-worker", "", "First copies this machine's worker there, which needs the same architecture."}},
          reportDevices,
          false};
}

}  // namespace fusescope::cli
