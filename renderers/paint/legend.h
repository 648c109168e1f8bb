#pragma once

#include <QSizeF>

#include "renderers/colouring.h"
#include "renderers/paint/surface.h"

namespace fusescope {

/// Empty where there is nothing to explain.
QSizeF legendSize(const Colouring& colouring);

/// The heat scale and where its figures come from, or else the operators' colours; then the marks.
void paintLegend(Surface& surface, QPointF topLeft, const Colouring& colouring, const Theme& theme);

}  // namespace fusescope
