#pragma once

#include <string>
#include <vector>

#include "profiler/runs/run.h"

namespace fusescope {

/// A time, before and after.
struct TimeChange {
  double before = 0;
  double after = 0;
  bool isNoise = false;

  static TimeChange between(const Timing& before, const Timing& after);

  /// Positive for a loss.
  [[nodiscard]] double difference() const { return after - before; }
  /// Of the longer time: from -1 to 1, and 0 for noise.
  [[nodiscard]] double share() const { return isNoise ? 0 : difference() / std::max(before, after); }
  /// "31% less", "4.2% more", "within noise", "gone" or "new"
  [[nodiscard]] std::string verdict() const;
};

/// "+1.20 ms", "−48.0 µs"
std::string formatDifference(double milliseconds);

/// Two runs whose nodes are those of the same export, cluster by cluster.
struct RunComparison {
  /// The clusters of both runs that share original nodes, and so do the same work.
  struct Group {
    std::vector<int> before;  ///< places in Run::clusters; either list may be empty
    std::vector<int> after;
    std::vector<NodePath> nodes;  ///< sorted
    std::string name;             ///< of its slowest cluster
    std::string work;             ///< "Conv + Relu", or "Conv, Relu → Conv + Relu"
    TimeChange time;
  };

  RunPtr before;
  RunPtr after;
  TimeChange latency;
  std::vector<Group> groups;  ///< the largest difference first, and those inside the noise last
  /// What besides the Recipe sets the runs apart: "different machines: ...".
  std::vector<std::string> caveats;
};

RunComparison compareRuns(const RunPtr& before, const RunPtr& after);
std::vector<std::string> caveatsBetween(const Run& before, const Run& after);

}  // namespace fusescope
