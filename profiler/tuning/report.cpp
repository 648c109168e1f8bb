#include "profiler/tuning/report.h"

#include <algorithm>

#include "model/text.h"
#include "model/units.h"

namespace fusescope {
namespace {

bool wasDisturbed(const KnobReport& search) {
  if (search.curve.empty()) return false;
  std::vector<double> drifts{search.race->change().before / search.curve.front().estimate};
  for (const KnobReport::Point& point : search.curve) drifts.push_back(point.measured / point.estimate);
  const auto [least, most] = std::ranges::minmax(drifts);
  return most > 2 * least;
}

}  // namespace

std::string KnobReport::describe() const {
  const std::string count = counted(std::ssize(kept), "choice");
  if (ending == Ending::NoKnobs) return "there is nothing to tune";
  if (ending == Ending::Searching) return count + " so far";
  if (kept.empty()) {
    if (race) return "what its clusters gained did not show in the whole model, so nothing was kept";
    if (ending == Ending::Cancelled) return "it was cancelled before anything faster was found";
    if (ending == Ending::LostLink) return "the link was lost before anything faster was found";
    return candidates == 0 && ending != Ending::Exhausted ? "there was no time to try anything"
                                                          : "nothing faster was found";
  }
  if (!race) return formatted("found {}, not confirmed on the whole model", count);
  const TimeChange change = race->change();
  return formatted(
      "kept {}: {}, from {} ({:.2f}× as fast{}){}{}", count, formatMilliseconds(change.after),
      formatMilliseconds(change.before), change.before / change.after,
      race->isNoise ? ", which is inside the noise" : "", device.empty() ? "" : " on " + device,
      wasDisturbed(*this) ? "; other programs seem to have taken the cores, so tune again when it is idle" : "");
}

std::string_view KnobReport::describeEnding() const {
  switch (ending) {
    case Ending::Searching: return "searching";
    case Ending::NoKnobs: return "no knobs";
    case Ending::Exhausted: return "complete";
    case Ending::OutOfTime: return "out of time";
    case Ending::Stopped: return "stopped";
    case Ending::Cancelled: return "cancelled";
    case Ending::LostLink: return "link lost";
  }
  return {};
}

}  // namespace fusescope
