#pragma once

#include <map>
#include <string>
#include <vector>

#include "profiler/worker.h"

namespace fusescope {

/// The most that a device does on a number of threads, as measured with small models on our own back end.
struct Roof {
  struct Level {
    std::int64_t bytes = 0;  ///< that were read over and over
    double gigabytesPerSecond = 0;
  };

  Running running;  ///< only what chooses the device
  int threads = 0;
  std::string device;  ///< "AMD EPYC 7763, 2 threads", or the GPU's name

  /// In GFLOP/s, for "fp32" and for those of "fp16", "bf16" and "int8" that were needed.
  std::map<std::string, double, std::less<>> peaks;
  std::vector<Level> levels;     ///< the smallest first; none is faster than the one before it
  double subnormalSlowdown = 1;  ///< of a product in which every input is subnormal

  /// For a Cluster's `precision`.
  [[nodiscard]] double peakFor(std::string_view precision) const;
  /// That of the largest level that is no larger than what is in use.
  [[nodiscard]] double bandwidthFor(std::int64_t bytesInUse) const;
};

/// For the Job's back end and threads, and the precisions of the Plan. What `known` has for the same is not measured
/// again.
Roof measureRoof(Worker& worker, const Job& job, const Plan& plan, Roof known = {}, const Monitor& monitor = {});

}  // namespace fusescope
