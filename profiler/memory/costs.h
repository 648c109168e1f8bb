#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "optimizer/memory/options.h"
#include "profiler/race.h"

namespace fusescope {

/// What one memory switch does to the peak and to the latency, given all the others.
struct SwitchCost {
  MemorySwitch which;
  bool isInUse = false;  ///< the Recipe's own Plan is the one with it
  // As the budget counts them.
  std::int64_t bytesWithout = 0;
  std::int64_t bytesWith = 0;
  std::optional<Race> race;
  std::string whyNoRace;  ///< "changes nothing", or why the other Plan cannot run

  /// "−1.20 MiB", "+512 KiB" or "same peak", with it.
  [[nodiscard]] std::string describePeak() const;
  /// "+1.20 ms (4.2% more)" or "time within noise", with it; or why it was not timed.
  [[nodiscard]] std::string describeTime() const;
};

struct SwitchCosts {
  std::vector<SwitchCost> switches;  ///< in the order of memorySwitches()
  std::string device;                ///< as Profile::device()
};

/// Flips each switch in turn and, where that changes the Plan, races the Job against it. `model` is what the Job's file
/// holds, and the effort is for each side of each race. Throws if the Job has no map or misses its budget.
SwitchCosts measureSwitchCosts(Worker& worker, const Job& job, const Model& model, const Effort& effort,
                               const Monitor& monitor = {});

}  // namespace fusescope
