#pragma once

#include <QRectF>
#include <QString>

#include "model/analysis/weight_statistics.h"
#include "renderers/theme.h"

class QPainter;

namespace fusescope {

/// Bars over an axis that marks the least value, zero and the greatest. About 90 pixels is a good height.
void paintHistogram(QPainter& painter, const QRectF& area, const WeightStatistics& statistics, const Theme& theme);

/// For a tooltip: "-0.12 to -0.10: 1,204 values"; empty away from the bars.
QString describeHistogramAt(QPointF point, const QRectF& area, const WeightStatistics& statistics);

}  // namespace fusescope
