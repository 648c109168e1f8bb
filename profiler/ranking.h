#pragma once

#include <string>
#include <vector>

#include "profiler/race.h"

namespace fusescope {

/// What one pattern is worth, given all the others.
struct PatternGain : Race {
  std::string pattern;
  std::int64_t occurrences = 0;
  std::string failure;  ///< why the model cannot be measured without it; the timings are then empty
  std::string device;   ///< as Profile::device()
};

/// Switches off, in turn, each pattern that has shaped the Job's Plan, and races the Job against that on its back end.
/// Gains come first, the largest on top; then what is within the noise, losses, and failures.
/// `model` is what the Job's file holds. The effort is for each side of each race.
std::vector<PatternGain> rankPatterns(Worker& worker, const Job& job, const Model& model, const Effort& effort,
                                      const Monitor& monitor = {});

}  // namespace fusescope
