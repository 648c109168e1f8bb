#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "optimizer/memory/map.h"
#include "profiler/race.h"

namespace fusescope {

/// What less memory costs in time.
struct Tradeoff {
  struct Point {
    std::int64_t budget = 0;  ///< that gives this Plan; 0 for none
    std::int64_t bytes = 0;   ///< that the Plan takes, as the budget counts them
    Timing latency;
    std::vector<MemoryMap::Saving> savings;

    /// The titles of its strategies: "Reuse buffers, Patch by patch".
    [[nodiscard]] std::string strategies() const;
  };

  std::vector<Point> points;  ///< from the Plan with no budget down to the least; never empty
  bool countsTotal = false;
  std::string device;  ///< as Profile::device()

  /// From the latency with no budget to this point's.
  [[nodiscard]] TimeChange changeOf(const Point& point) const {
    return TimeChange::between(points.front().latency, point.latency);
  }
};

/// Times the Job in alternation with no budget and under ever smaller ones, its own among them, down to the least that
/// can be met. The effort is for each. `model` is what the Job's file holds. Throws if the Job has no map.
Tradeoff measureTradeoff(Worker& worker, const Job& job, const Model& model, const Effort& effort,
                         const Monitor& monitor = {});

}  // namespace fusescope
