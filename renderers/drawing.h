#pragma once

#include <QImage>
#include <filesystem>
#include <functional>
#include <string>

#include "renderers/paint/surface.h"

namespace fusescope {

/// Anything that paints itself on a Surface, and so can become a file.
struct Drawing {
  QRectF area;
  QColor background;
  /// `detail` is the zoom that decides how much is worth painting.
  std::function<void(Surface& surface, double detail)> paint;
};

std::string toSvg(const Drawing& drawing);
std::string toPng(const Drawing& drawing);
std::string toPdf(const Drawing& drawing);
/// At twice its size, or smaller where that would pass 32,000 pixels a side or 64 million in all.
QImage toImage(const Drawing& drawing);

/// Writes SVG, PNG or PDF, as the file's extension says, atomically.
void exportDrawing(const Drawing& drawing, const std::filesystem::path& file);
/// Throws if exportDrawing would not know the extension.
void requireDrawingFormat(const std::filesystem::path& file);

}  // namespace fusescope
