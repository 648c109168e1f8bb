#pragma once

#include <array>
#include <span>

#include "profiler/runs/run_comparison.h"
#include "profiler/worker.h"

namespace fusescope {

/// What one choice is worth: the latency without it and with it.
struct Race {
  // The two took turns, in short rounds. Each of these is over the rounds' medians.
  Timing without;
  Timing with;
  Timing saving;  ///< the one less the other, round by round, so that drift cancels
  bool isNoise = true;

  /// Sets the figures, from the median of each round without the choice and with it.
  void setRounds(std::span<const double> off, std::span<const double> on);

  /// From the latency without it to that with it.
  [[nodiscard]] TimeChange change() const { return {without.median, without.median - gain(), isNoise}; }
  /// The milliseconds that it saves; negative if it costs time.
  [[nodiscard]] double gain() const { return saving.median; }
  /// The figure after "±".
  [[nodiscard]] double noise() const { return saving.spread(); }
};

/// `jobs` are without the choice, and with it. The effort is for each.
Race raceInRounds(Worker& worker, const std::array<Job, 2>& jobs, const Effort& effort, const std::stop_token& stop);

/// As Profile::device(), for figures that come from races. Which device Vulkan takes shows only in a run.
std::string deviceOfRaces(Worker& worker, const Job& job, const Monitor& monitor);

}  // namespace fusescope
