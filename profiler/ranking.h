#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profiler/runs/run_comparison.h"
#include "profiler/worker.h"

namespace fusescope {

/// What one pattern is worth, given all the others.
struct PatternGain {
  std::string pattern;
  std::int64_t occurrences = 0;
  Timing without;  ///< the two took turns
  Timing with;
  std::string failure;  ///< why the model cannot be measured without it; the timings are then empty
  std::string device;   ///< as Profile::device()

  /// From the latency without it to that with it. A gain that is smaller than noise() is noise too.
  [[nodiscard]] TimeChange change() const;
  /// The milliseconds that it saves; negative if it costs time.
  [[nodiscard]] double gain() const { return without.median - with.median; }
  /// The figure after "±": the spreads of both.
  [[nodiscard]] double noise() const { return without.spread() + with.spread(); }
};

/// Switches off, in turn, each pattern that has shaped the Job's Plan, and races the Job against that on its back end.
/// Gains come first, the largest on top; then what is within the noise, losses, and failures.
/// `model` is what the Job's file holds. The effort is for each side of each race.
std::vector<PatternGain> rankPatterns(Worker& worker, const Job& job, const Model& model, const Effort& effort,
                                      const Monitor& monitor = {});

}  // namespace fusescope
