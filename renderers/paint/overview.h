#pragma once

#include <QImage>

#include "renderers/paint/scene_painter.h"

namespace fusescope {

/// The whole scene as patches of colour, stretched to a size in pixels: the picture in a minimap.
QImage overviewOf(const Scene& scene, QSize size, const Look& look);

}  // namespace fusescope
