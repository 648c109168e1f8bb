#pragma once

#include <span>

#include "app/cli/command.h"
#include "optimizer/decision.h"
#include "profiler/ranking.h"

namespace fusescope::cli {

inline const Flag measureEachFlag{"--measure-each", "",
                                  "Switches each pattern off in turn, and ranks them by what they gain."};

/// A row for each pattern that applied or was refused.
void printPatternCounts(std::span<const Decision> decisions);
void printRanking(std::span<const PatternGain> ranking);

}  // namespace fusescope::cli
