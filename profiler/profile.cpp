#include "profiler/profile.h"

#include <algorithm>
#include <cmath>

#include "optimizer/onnxruntime/traced_plan.h"

namespace fusescope {

Timing Timing::of(std::span<const double> milliseconds) {
  if (milliseconds.empty()) return {};
  std::vector<double> sorted(milliseconds.begin(), milliseconds.end());
  std::ranges::sort(sorted);
  const auto quantile = [&](double share) {
    const double place = share * static_cast<double>(sorted.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], place - std::floor(place));
  };
  return {quantile(0.5),  quantile(0.25), quantile(0.75),
          sorted.front(), sorted.back(),  static_cast<int>(sorted.size())};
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
