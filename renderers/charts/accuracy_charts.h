#pragma once

#include <span>

#include "profiler/accuracy/report.h"
#include "renderers/charts/chart.h"

// A stale chart is grey.

namespace fusescope {

/// Each tensor's accumulated error as a line, and what its node adds as a bar, with the first overflow. The records of
/// the spots, and `chosen`, are places among the report's tensors.
Chart errorChart(const AccuracyReport& report, int chosen, QSizeF size, const Theme& theme, bool isStale = false);

/// The reference's values as bars, and the tested run's as a line over them. The records of the spots are bins.
Chart histogramsChart(const Histograms& histograms, QSizeF size, const Theme& theme, bool isStale = false);

}  // namespace fusescope
