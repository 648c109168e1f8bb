#pragma once

#include <span>

#include "optimizer/decision.h"
#include "profiler/ranking.h"

namespace fusescope::cli {

/// A row for each pattern that applied or was refused.
void printPatternCounts(std::span<const Decision> decisions);
void printRanking(std::span<const PatternGain> ranking);

}  // namespace fusescope::cli
