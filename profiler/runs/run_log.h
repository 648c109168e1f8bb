#pragma once

#include <map>
#include <string>
#include <vector>

#include "profiler/runs/outline.h"
#include "profiler/runs/run.h"

namespace fusescope {

/// The runs of one model, through all its exports. Cheap to copy. What takes a number throws if no run has it.
struct RunLog {
  std::vector<RunPtr> runs;  ///< by rising number
  /// The pinned run's number, by Machine::id. Each machine has its own, so that nobody inherits a foreign baseline.
  std::map<std::string, int> pins;

  /// Gives it the next number.
  RunPtr add(Run run);
  /// Puts it in the place of the one with its number.
  void replace(Run run);
  void remove(int number);
  /// Null if there is none.
  [[nodiscard]] RunPtr find(int number) const;
  [[nodiscard]] RunPtr at(int number) const;

  void pin(int number);
  void unpin();
  /// This machine's; null if it has none.
  [[nodiscard]] RunPtr pinned() const;
  /// The pinned run or else the first of this machine with the same model, shapes and device, as a change in those is
  /// another task and not a gain. It may be `run` itself, or null.
  [[nodiscard]] RunPtr baselineFor(const Run& run) const;

  /// Makes every run's clusters speak of the nodes of a new export. Their Recipes, figures and hash stay.
  void carryOver(const Rematch& rematch);

  bool operator==(const RunLog&) const = default;
};

/// What a reader must know of a run that is listed among those of this model: "foreign: on ...", "another export".
std::vector<std::string> labelsOf(const Run& run, const std::string& modelHash);

}  // namespace fusescope
