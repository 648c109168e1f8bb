#pragma once

#include <span>
#include <string>
#include <vector>

#include "profiler/runs/run_comparison.h"
#include "profiler/worker.h"

namespace fusescope {

/// What one pattern is worth, given all the others.
struct PatternGain {
  std::string pattern;
  std::int64_t occurrences = 0;
  // The two took turns, in short rounds. Each of these is over the rounds' medians.
  Timing without;
  Timing with;
  Timing saving;  ///< the one less the other, round by round, so that drift cancels
  bool isNoise = true;
  std::string failure;  ///< why the model cannot be measured without it; the timings are then empty
  std::string device;   ///< as Profile::device()

  /// Sets the figures, from the median of each round without the pattern and with it.
  void setRounds(std::span<const double> off, std::span<const double> on);

  /// From the latency without it to that with it.
  [[nodiscard]] TimeChange change() const { return {without.median, without.median - gain(), isNoise}; }
  /// The milliseconds that it saves; negative if it costs time.
  [[nodiscard]] double gain() const { return saving.median; }
  /// The figure after "±".
  [[nodiscard]] double noise() const { return saving.spread(); }
};

/// Switches off, in turn, each pattern that has shaped the Job's Plan, and races the Job against that on its back end.
/// Gains come first, the largest on top; then what is within the noise, losses, and failures.
/// `model` is what the Job's file holds. The effort is for each side of each race.
std::vector<PatternGain> rankPatterns(Worker& worker, const Job& job, const Model& model, const Effort& effort,
                                      const Monitor& monitor = {});

}  // namespace fusescope
