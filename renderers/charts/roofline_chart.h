#pragma once

#include "profiler/explain/roofline.h"
#include "renderers/charts/chart.h"

namespace fusescope {

/// The size in a file or a report.
constexpr QSizeF usualRooflineSize(880, 380);

/// A dot for each cluster, whose area is its time. A spot's record is its cluster. The `selected` are ringed, and a
/// stem leads from each up to its own roof.
Chart rooflineChart(const Roofline& roofline, QSizeF size, const Theme& theme, std::span<const int> selected = {},
                    bool isStale = false);

/// "84% of its roof, compute-bound"
std::string describePlace(const Roofline::Point& point);
/// "218 GFLOP/s in fp32, 250 GB/s from the cache and 41.2 GB/s from memory"
std::string describeRoof(const Roof& roof);

}  // namespace fusescope
