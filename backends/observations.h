#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

// What a back end tells of its devices, its runs and its code. Plain data, which clients use without linking one.

namespace fusescope {

struct DeviceInfo {
  std::string backend;
  int number = 0;  ///< among those of its back end, the best first; `--device` takes it
  std::string name;
  std::string kind;              ///< "discrete GPU", "integrated GPU", "software"
  bool isSoftware = false;       ///< a processor stands in for a GPU, so its times say nothing of one
  std::int64_t memoryBytes = 0;  ///< 0 if it is not known
  /// Its driver, features and limits, for people: {"Subgroup size", "32"}.
  std::vector<std::pair<std::string, std::string>> properties;

  /// "llvmpipe (software device)", or the name alone.
  [[nodiscard]] std::string label() const { return isSoftware ? name + " (software device)" : name; }
};

struct DeviceList {
  std::vector<DeviceInfo> devices;
  std::vector<std::string> problems;  ///< why a back end has none, or a device is left out
};

/// The device that an Executable runs on, and the memory that it really took there.
struct DeviceUse {
  DeviceInfo device;  ///< with no name if the back end does not say
  std::int64_t activationBytes = 0;
  std::int64_t weightBytes = 0;
  std::int64_t stagingBytes = 0;  ///< host memory that transfers go through
};

/// A copy of one or more tensors between the host and the device.
struct Transfer {
  bool isUpload = true;
  std::string tensors;  ///< "input_ids, attention_mask"
  std::int64_t bytes = 0;
  int cluster = 0;  ///< an upload comes before it, and a download after it
  double milliseconds = 0;
};

/// A stretch of time in one run.
struct TimeSpan {
  enum class Kind : std::uint8_t { Cluster, Upload, Download, Host };

  Kind kind = Kind::Cluster;
  std::string lane;  ///< "Thread 0", "Vulkan queue", "Transfers", "Host"
  int cluster = -1;  ///< that it computes or that it transfers for; -1 for none
  double start = 0;  ///< in milliseconds from the start of the run
  double duration = 0;
};

/// What an instrumented run saw, beside its clusters' times.
struct RunTrace {
  std::vector<TimeSpan> spans;
  std::vector<Transfer> transfers;  ///< in order, and the same ones in each run on the same inputs
  double hostMilliseconds = 0;      ///< in neither clusters nor transfers: staging, submitting and waking up
};

/// One kernel of a cluster, in one language.
struct Listing {
  std::string language;  ///< "GLSL", "LLVM IR", "Assembly"
  std::string dispatch;  ///< "49 workgroups of 128 threads"
  std::string text;
};

}  // namespace fusescope
