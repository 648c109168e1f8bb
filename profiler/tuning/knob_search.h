#pragma once

#include <functional>
#include <stop_token>

#include "profiler/runs/machine.h"
#include "profiler/tuning/agenda.h"
#include "profiler/tuning/bench.h"
#include "profiler/tuning/report.h"

namespace fusescope {

/// How far a search has come: all that another needs to go on from there.
struct KnobProgress {
  KnobChoices choices;
  KnobRecords records;

  bool operator==(const KnobProgress&) const = default;
};

struct KnobSearchRequest {
  KnobScope scope;  ///< the search starts from its `tuning.choices`
  /// Choices that won elsewhere or earlier. They are tried first, all at once, and need no margin.
  KnobChoices known;
  KnobRecords records;  ///< what is not to be tried again
  double seconds = 60;
  double tolerance = 1e-3;                                 ///< the Recipe's
  std::stop_token finish;                                  ///< ends the search early, as the time limit does
  std::int64_t memoryBytes = Machine::host().memoryBytes;  ///< of the machine that runs it
  /// After each step.
  std::function<void(const KnobReport&, const KnobProgress&)> onStep;
};

struct KnobSearchResult {
  KnobReport report;
  KnobProgress progress;
  KnobChoices refuted;   ///< those of the known choices that were wrong, or clearly slower
  KnobSites sites;       ///< of the Plan that it ends with
  std::string lostLink;  ///< the message, if that ended it
};

/// Each step screens a few candidates against the best so far, each of which changes many knobs at once. The winners
/// are timed again together, and their outputs are checked. At the end, the best races the start on the whole model. If
/// the monitor cancels it, it returns the best so far with no race.
KnobSearchResult searchKnobs(TuningBench& bench, const KnobSearchRequest& request, const Monitor& monitor = {});

}  // namespace fusescope
