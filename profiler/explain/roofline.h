#pragma once

#include <vector>

#include "profiler/explain/roof.h"

namespace fusescope {

/// Each cluster against the least time that its arithmetic and its bytes could take.
struct Roofline {
  struct Point {
    int cluster = none;
    /// Two for each multiply-add that is both needed and done. With none, one for each element that it computes, or
    /// of its largest input if that is more, as in a reduction.
    double operations = 0;
    double bytes = 0;  ///< read and written outside its tiles
    double milliseconds = 0;
    double computeFloor = 0;  ///< milliseconds, at the peak
    double memoryFloor = 0;   ///< likewise, at the bandwidth
    double weightFloor = 0;   ///< the weights' part of that

    [[nodiscard]] double intensity() const { return operations / bytes; }
    [[nodiscard]] double gigaflops() const { return 1e-6 * operations / milliseconds; }
    [[nodiscard]] bool isMemoryBound() const { return memoryFloor > computeFloor; }
    [[nodiscard]] const char* bound() const { return isMemoryBound() ? "memory" : "compute"; }
    /// Of its roof. Noise, or a cache that holds more than was assumed, could take it past 1, where it is cut.
    [[nodiscard]] double share() const { return std::min(1.0, std::max(computeFloor, memoryFloor) / milliseconds); }
  };

  Roof roof;
  /// In the Plan's order. Clusters that ran elsewhere than on the roof's back end have none.
  std::vector<Point> points;

  static Roofline of(const Profile& profile, Roof roof);

  /// Null if the cluster has none.
  [[nodiscard]] const Point* pointOf(int cluster) const;
  /// The mean over the points' time.
  [[nodiscard]] double share() const;
  /// Of the points' time.
  [[nodiscard]] double memoryBoundShare() const;
  /// "The clusters reach 61% of their roofs, and 12% of their time is memory-bound."
  [[nodiscard]] std::string summary() const;
};

}  // namespace fusescope
