#pragma once

#include "profiler/tuning/report.h"
#include "renderers/charts/chart.h"

namespace fusescope {

/// The best latency so far, against the time that a search has taken. Its spots are the points of the curve.
Chart tuningChart(const KnobReport& search, QSizeF size, const Theme& theme);

}  // namespace fusescope
