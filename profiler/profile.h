#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/observations.h"

namespace fusescope {

struct Plan;

/// Repeated measurements of one thing, in milliseconds.
struct Timing {
  double median = 0;
  double lowerQuartile = 0;
  double upperQuartile = 0;
  double minimum = 0;
  double maximum = 0;
  int runs = 0;

  static Timing of(std::span<const double> milliseconds);

  /// Half the distance between the quartiles: the figure after "±".
  [[nodiscard]] double spread() const { return (upperQuartile - lowerQuartile) / 2; }
  /// False if the difference between the two medians is inside the noise.
  [[nodiscard]] bool differsFrom(const Timing& other) const;
};

struct ClusterProfile {
  double milliseconds = 0;  ///< the median of the instrumented runs
  std::string backend;      ///< where it really ran
  std::string fallback;     ///< why that is the CPU, if it was planned for a device
};

/// What was measured of a Plan. Its memory figures are in the Plan itself.
struct Profile {
  Timing latency;                        ///< of runs without instrumentation, after warm-up
  double compileMilliseconds = 0;        ///< from the Plan to something that runs, with the run that settles it
  std::vector<ClusterProfile> clusters;  ///< in the Plan's order
  /// The Plan that was asked for or, if that was provisional, the one that the run settled on.
  std::shared_ptr<const Plan> plan;
  /// The spans are those of one instrumented run. The transfers' and the host's times are medians, like the clusters'.
  RunTrace trace;
  DeviceUse deviceUse;
  /// By how much the worker's resident memory grew for this Plan, its own code aside; 0 if that was not measured.
  std::int64_t residentBytes = 0;
  std::string machine;  ///< the name of the remote one that it ran on; empty for this one

  /// The sum of the clusters' times: the other total, to show beside the latency.
  [[nodiscard]] double clusterMilliseconds() const;
  /// What to name beside its times: "ONNX Runtime", "llvmpipe (software device)", "the CPU at board", or nothing
  /// for our code on this CPU.
  [[nodiscard]] std::string device() const;
};

/// Where a run on a device spends its time outside the clusters, in milliseconds.
struct Overhead {
  double upload = 0;
  double download = 0;
  double host = 0;

  static Overhead of(const RunTrace& trace);

  [[nodiscard]] double sum() const { return upload + download + host; }
};

/// A cluster's back end, for people: "cpu", "vulkan", or "vulkan (software)".
std::string backendLabel(const std::string& backend, const DeviceInfo& device);

}  // namespace fusescope
