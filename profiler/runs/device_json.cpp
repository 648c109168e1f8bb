#include "profiler/runs/device_json.h"

#include <nlohmann/json.hpp>

#include "profiler/profile.h"

namespace fusescope {

Json jsonOf(const DeviceInfo& device) {
  return {{"backend", device.backend}, {"number", device.number},       {"name", device.name},
          {"kind", device.kind},       {"software", device.isSoftware}, {"memory_bytes", device.memoryBytes}};
}

Json jsonOf(const DeviceUse& use, const RunTrace& trace) {
  Json keys{{"device", nullptr}, {"device_memory", nullptr}};
  if (!use.device.name.empty()) {
    keys["device"] = jsonOf(use.device);
    keys["device_memory"] = {{"activation_bytes", use.activationBytes},
                             {"weight_bytes", use.weightBytes},
                             {"staging_bytes", use.stagingBytes}};
  }
  const Overhead overhead = Overhead::of(trace);
  keys.update({{"upload_ms", overhead.upload},
               {"download_ms", overhead.download},
               {"host_ms", overhead.host},
               {"transfers", Json::array()}});
  for (const Transfer& transfer : trace.transfers) {
    keys["transfers"].push_back({{"direction", transfer.isUpload ? "upload" : "download"},
                                 {"tensors", transfer.tensors},
                                 {"bytes", transfer.bytes},
                                 {"cluster", transfer.cluster},
                                 {"time_ms", transfer.milliseconds}});
  }
  return keys;
}

DeviceUse deviceUseFrom(const JsonField& run) {
  const JsonField device = run["device"];
  const JsonField memory = run["device_memory"];
  const DeviceInfo info{.backend = device["backend"].text(),
                        .number = device["number"].smallCount(),
                        .name = device["name"].text(),
                        .kind = device["kind"].text(),
                        .isSoftware = device["software"].isPresent() && device["software"].dump() == "true",
                        .memoryBytes = device["memory_bytes"].count()};
  return {info, memory["activation_bytes"].count(), memory["weight_bytes"].count(), memory["staging_bytes"].count()};
}

RunTrace transfersFrom(const JsonField& run) {
  RunTrace trace{.hostMilliseconds = run["host_ms"].amount()};
  for (const JsonField& item : run["transfers"].items()) {
    Transfer& transfer = trace.transfers.emplace_back();
    transfer.isUpload = item["direction"].text() != "download";
    transfer.tensors = item["tensors"].text();
    transfer.bytes = item["bytes"].count();
    transfer.cluster = item["cluster"].smallCount();
    transfer.milliseconds = item["time_ms"].amount();
  }
  return trace;
}

}  // namespace fusescope
