#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "profiler/samples.h"
#include "profiler/tuning/report.h"
#include "profiler/worker.h"

namespace fusescope {

constexpr double usualTuningSeconds = 60;

struct TuningRequest {
  std::filesystem::path file;
  Model model;  ///< what `file` holds
  Recipe recipe;
  /// The first is run or, for each of the Recipe's shape profiles, the first that has its shapes. Else inputs are made.
  std::vector<Sample> samples;
  double seconds = usualTuningSeconds;  ///< of wall time, for everything
  bool resumes = false;                 ///< goes on from where the last search like it ended
  std::stop_token finish;               ///< ends the search early; the best so far is still confirmed
};

struct TuningResult {
  /// One for each shape profile, and again for each smaller number of threads.
  std::vector<KnobReport> searches;
  KnobChoices choices;
  std::vector<std::string> warnings;
  std::string lostLink;  ///< the message, if that ended it early

  /// False if choices were kept from a search that was cancelled before its race.
  [[nodiscard]] bool isConfirmed() const;
  /// The Recipe with the choices. It no longer asks for tuning or for the knowledge base, as they have had their say.
  [[nodiscard]] Recipe appliedTo(Recipe recipe) const;
  /// As KnobReport::describe().
  [[nodiscard]] std::string describe() const;
};

/// Searches for the knobs' fastest values, starting from the knowledge base, and adds to that what it confirms.
/// `onNews` gets the result so far after each step. If the monitor cancels it, it returns the best so far.
TuningResult tuneModel(Worker& worker, const TuningRequest& request, const Monitor& monitor = {},
                       const std::function<void(const TuningResult&)>& onNews = {});

}  // namespace fusescope
