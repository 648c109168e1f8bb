#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "profiler/ranking.h"
#include "profiler/tuning/sites.h"

namespace fusescope {

/// A knob that a search has turned.
struct TunedKnob {
  Knob knob;        ///< with its new value, and the nodes of all its places
  std::string old;  ///< the value that it had
  /// In milliseconds, as its clusters measured. Knobs that were judged together share theirs equally.
  double saving = 0;
  bool wasKnown = false;  ///< it came from the knowledge base, or from the search that was resumed
};

/// What a search has found so far, for one set of shapes and one number of threads.
struct KnobReport {
  enum class Ending : std::uint8_t {
    Searching,
    NoKnobs,
    Exhausted,  ///< nothing is left to try
    OutOfTime,
    Stopped,
    Cancelled,  ///< so there was no race
    LostLink,   ///< likewise
  };

  struct Point {
    double seconds = 0;   ///< since the search began
    double estimate = 0;  ///< the first latency, less the share that the kept choices saved in their clusters
    double measured = 0;  ///< the latency of the best choices at that time, drift and all
    int candidates = 0;
  };

  std::string label;  ///< "batch=8, 2 threads"
  int threads = 0;
  bool isForRecipe = true;  ///< false for fewer threads, whose choices go only to the knowledge base
  std::string device;       ///< as Profile::device()
  double timeLimit = 0;

  Ending ending = Ending::Searching;
  double seconds = 0;
  int knobs = 0;       ///< of the first Plan that may be turned
  int candidates = 0;  ///< values that were timed
  std::vector<Point> curve;
  std::vector<std::string> faults;  ///< why values were refused
  std::vector<TunedKnob> kept;      ///< the largest saving first
  KnobChoices choices;              ///< all that the Recipe should have
  /// Of the whole model, without the kept choices and with them. If they lost it, they are no longer kept.
  std::optional<PatternGain> race;

  /// "kept 12 choices: 27.1 ms, from 30.4 ms (1.12× as fast)"
  [[nodiscard]] std::string describe() const;
  /// "out of time"
  [[nodiscard]] std::string_view describeEnding() const;
};

}  // namespace fusescope
