#pragma once

#include "profiler/memory/tradeoff.h"
#include "renderers/charts/chart.h"

namespace fusescope {

constexpr QSizeF usualTradeoffSize{900, 340};

/// Latency, with its quartiles, against memory. The spots are the points, and `current` is ringed.
Chart tradeoffChart(const Tradeoff& tradeoff, QSizeF size, const Theme& theme, int current = none,
                    bool isStale = false);

}  // namespace fusescope
