#pragma once

#include "renderers/diagram.h"
#include "renderers/paint/surface.h"

namespace fusescope {

/// The regions of the cluster that is this item or holds it; empty if there is none.
std::span<const Diagram::Region> regionsAround(const Diagram& diagram, ItemId item);

/// A card with each layer's tensor as a square, and in it the part that one tile of the result needs. The earliest
/// layers are left out if it would be wider than `mostWidth`.
void paintRegionCard(Surface& surface, QPointF topRight, double mostWidth, std::span<const Diagram::Region> regions,
                     const Theme& theme);

}  // namespace fusescope
