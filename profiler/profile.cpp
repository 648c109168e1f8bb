#include "profiler/profile.h"

#include <algorithm>
#include <cmath>

#include "optimizer/onnxruntime/traced_plan.h"
#include "profiler/quantile.h"

namespace fusescope {

Timing Timing::of(std::span<const double> milliseconds) {
  if (milliseconds.empty()) return {};
  std::vector<double> times(milliseconds.begin(), milliseconds.end());
  const auto [least, most] = std::ranges::minmax(milliseconds);
  return {quantileOf(times, 0.5),        quantileOf(times, 0.25), quantileOf(times, 0.75), least, most,
          static_cast<int>(times.size())};
}

// Runs are not independent, as a busy machine slows many in a row, so more of them must not shrink the noise away: the
// middle halves have to be apart. Below 1%, the placement of code and data decides.
bool Timing::differsFrom(const Timing& other) const {
  constexpr int fewestRuns = 3;
  const bool apart = upperQuartile < other.lowerQuartile || other.upperQuartile < lowerQuartile;
  return std::min(runs, other.runs) >= fewestRuns && apart &&
         std::abs(median - other.median) > 0.01 * std::max(median, other.median);
}

double Profile::clusterMilliseconds() const {
  double sum = 0;
  for (const ClusterProfile& cluster : clusters) sum += cluster.milliseconds;
  return sum;
}

std::string Profile::device() const {
  const std::string name = plan && ort::runsWhole(*plan) ? "ONNX Runtime" : deviceUse.device.label();
  return machine.empty() ? name : formatted("{} at {}", name.empty() ? "the CPU" : name, machine);
}

Overhead Overhead::of(const RunTrace& trace) {
  Overhead overhead{.host = trace.hostMilliseconds};
  for (const Transfer& transfer : trace.transfers)
    (transfer.isUpload ? overhead.upload : overhead.download) += transfer.milliseconds;
  return overhead;
}

std::string backendLabel(const std::string& backend, const DeviceInfo& device) {
  return device.isSoftware && backend == device.backend ? backend + " (software)" : backend;
}

}  // namespace fusescope
