#include "profiler/explain/roofline.h"

#include <algorithm>
#include <ranges>

#include "model/units.h"

namespace fusescope {
namespace {

double operationsIn(const Cluster& cluster) {
  const std::int64_t done = (cluster.executedMacs - cluster.idleMacs) * cluster.repeats;
  if (cluster.macs > 0) return 2 * static_cast<double>(done > 0 ? std::min(done, cluster.macs) : cluster.macs);
  std::int64_t elements = 0;
  for (const Cluster::Buffer& buffer : cluster.buffers) elements += elementCount(buffer.extents);
  for (const Cluster::Input& input : cluster.inputs) elements = std::max(elements, elementCount(input.extents));
  return static_cast<double>(elements * cluster.repeats);
}

/// A peak that was measured while other programs took the cores is too low, as a cluster that beats it shows.
void raisePeaks(const Profile& profile, Roof& roof) {
  constexpr double shortestMilliseconds = 0.05;
  for (const auto& [cluster, measured] : std::views::zip(profile.plan->clusters, profile.clusters)) {
    const auto peak = roof.peaks.find(cluster.precision);
    if (peak != roof.peaks.end() && cluster.executedMacs > 0 && measured.backend == roof.running.backend &&
        measured.milliseconds >= shortestMilliseconds)
      peak->second = std::max(peak->second, 1e-6 * operationsIn(cluster) / measured.milliseconds);
  }
}

double meanOverTime(std::span<const Roofline::Point> points,
                    const std::function<double(const Roofline::Point&)>& figure) {
  double sum = 0;
  double time = 0;
  for (const Roofline::Point& point : points) {
    sum += figure(point) * point.milliseconds;
    time += point.milliseconds;
  }
  return time > 0 ? sum / time : 0;
}

}  // namespace

Roofline Roofline::of(const Profile& profile, Roof roof) {
  const Plan& plan = *profile.plan;
  raisePeaks(profile, roof);
  // A weight is next read after all others have been, but in a loop, and an activation soon after it was written.
  std::int64_t allWeights = 0;
  for (const Cluster& cluster : plan.clusters) allWeights += cluster.movedWeightBytes;
  std::vector<Point> points;
  for (int place = 0; const auto& [cluster, measured] : std::views::zip(plan.clusters, profile.clusters)) {
    const auto floorOf = [&](std::int64_t bytes, std::int64_t inUse) {
      return 1e-6 * static_cast<double>(bytes * cluster.repeats) / roof.bandwidthFor(inUse);
    };
    const std::int64_t activations = cluster.movedBytes - cluster.movedWeightBytes;
    Point point{.cluster = place++,
                .operations = operationsIn(cluster),
                .bytes = static_cast<double>(cluster.movedBytes * cluster.repeats),
                .milliseconds = measured.milliseconds};
    if (measured.backend != roof.running.backend || point.operations <= 0 || point.bytes <= 0 ||
        point.milliseconds <= 0)
      continue;
    point.computeFloor = 1e-6 * point.operations / roof.peakFor(cluster.precision);
    point.weightFloor = floorOf(cluster.movedWeightBytes, cluster.repeats > 1 ? cluster.movedBytes : allWeights);
    point.memoryFloor = point.weightFloor + floorOf(activations, activations);
    points.push_back(point);
  }
  return {std::move(roof), std::move(points)};
}

const Roofline::Point* Roofline::pointOf(int cluster) const {
  const auto found = std::ranges::lower_bound(points, cluster, {}, &Point::cluster);
  return found != points.end() && found->cluster == cluster ? &*found : nullptr;
}

double Roofline::share() const { return meanOverTime(points, &Point::share); }

double Roofline::memoryBoundShare() const { return meanOverTime(points, &Point::isMemoryBound); }

std::string Roofline::summary() const {
  if (points.empty()) return "No cluster ran in kernels on this device.";
  return formatted("The clusters reach {} of their roofs, and {} of their time is memory-bound.",
                   formatPercent(share()), formatPercent(memoryBoundShare()));
}

}  // namespace fusescope
