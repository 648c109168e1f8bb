#include "renderers/drawing.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>
#include <cmath>

#include "model/paths.h"
#include "model/system/files.h"
#include "renderers/paint/painter_surface.h"
#include "renderers/paint/svg_surface.h"

namespace fusescope {
namespace {

constexpr double longestImageSide = 32'000;
constexpr double mostImagePixels = 64e6;
constexpr double longestPdfSide = 14'400;  ///< in points: what readers accept

void paintOnDevice(const Drawing& drawing, QPaintDevice& device, double zoom, double detail) {
  QPainter painter(&device);
  painter.fillRect(0, 0, device.width(), device.height(), drawing.background);
  PainterSurface surface(painter, zoom, -drawing.area.topLeft() * zoom);
  drawing.paint(surface, detail);
}

using DrawingWriter = std::string (*)(const Drawing&);

DrawingWriter drawingWriterFor(const std::filesystem::path& file) {
  const std::string extension = extensionOf(file);
  if (extension == ".svg") return toSvg;
  if (extension == ".png") return toPng;
  if (extension == ".pdf") return toPdf;
  throw badInput("'{}': a chart's name must end in .svg, .png or .pdf", file.string());
}

}  // namespace

std::string toSvg(const Drawing& drawing) {
  SvgSurface surface(drawing.area, drawing.background);
  drawing.paint(surface, 1);
  return std::move(surface).finish();
}

QImage toImage(const Drawing& drawing) {
  const QSizeF size = drawing.area.size();
  const double zoom = std::min({2.0, longestImageSide / std::max(size.width(), size.height()),
                                std::sqrt(mostImagePixels / (size.width() * size.height()))});
  QImage image((size * zoom).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
  if (image.isNull()) throw internalError("no memory for the image");
  paintOnDevice(drawing, image, zoom, zoom);
  return image;
}

std::string toPng(const Drawing& drawing) {
  QBuffer buffer;
  buffer.open(QIODevice::WriteOnly);
  constexpr int quickCompression = 80;
  if (!toImage(drawing).save(&buffer, "PNG", quickCompression)) throw internalError("could not encode the PNG");
  return buffer.data().toStdString();
}

std::string toPdf(const Drawing& drawing) {
  const double zoom = std::min(1.0, longestPdfSide / std::max(drawing.area.width(), drawing.area.height()));
  QBuffer buffer;
  buffer.open(QIODevice::WriteOnly);
  QPdfWriter writer(&buffer);
  writer.setCreator("Fusescope");
  writer.setResolution(72);
  const QSizeF size = (drawing.area.size() * zoom).expandedTo({4, 4});
  writer.setPageSize(QPageSize(size, QPageSize::Point, {}, QPageSize::ExactMatch));
  writer.setPageMargins({});
  paintOnDevice(drawing, writer, zoom, 1);
  return buffer.data().toStdString();
}

void requireDrawingFormat(const std::filesystem::path& file) { drawingWriterFor(file); }

void exportDrawing(const Drawing& drawing, const std::filesystem::path& file) {
  writeFile(file, drawingWriterFor(file)(drawing));
}

}  // namespace fusescope
