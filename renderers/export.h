#pragma once

#include <QImage>
#include <QRectF>
#include <filesystem>
#include <optional>
#include <string>

#include "renderers/diagram.h"
#include "renderers/folds.h"
#include "renderers/overlay.h"

namespace fusescope {

/// A diagram, and how to show it.
struct Picture {
  DiagramPtr diagram;
  std::optional<Folds> folds;  ///< by default, as the window would open it
  Overlay overlay;
  Theme theme = Theme::light();
  std::optional<QRectF> region;  ///< of the scene; by default all of it
};

/// The picture's own, or else the default.
Folds foldsOf(const Picture& picture);

/// Writes SVG, PNG, PDF, DOT or text, as the file's extension (.svg .png .pdf .dot .gv .txt) says, atomically.
/// Needs no display.
void exportPicture(const Picture& picture, const std::filesystem::path& file);
/// Throws if exportPicture would not know the extension.
void requirePictureFormat(const std::filesystem::path& file);

std::string toSvg(const Picture& picture);
std::string toDot(const Picture& picture);
std::string toText(const Picture& picture);
/// At twice the scene's size, or smaller where that would pass 32,000 pixels a side or 64 million in all.
QImage toImage(const Picture& picture);

}  // namespace fusescope
