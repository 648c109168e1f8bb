#pragma once

#include <QString>

#include "renderers/colouring.h"

namespace fusescope {

/// Plain lines about an item, its title first: for its tooltip and for screen readers.
QStringList describeItem(const Diagram& diagram, ItemId id, const Colouring& colouring);

/// Rich text about what is at a point of the scene; empty if nothing is.
QString tooltipAt(QPointF point, const Scene& scene, const Colouring& colouring);

}  // namespace fusescope
