#include "renderers/export.h"

#include <QBuffer>
#include <QGuiApplication>
#include <QPainter>
#include <QPdfWriter>
#include <array>
#include <cmath>

#include "model/files.h"
#include "renderers/paint/legend.h"
#include "renderers/paint/painter_surface.h"
#include "renderers/paint/scene_painter.h"
#include "renderers/paint/svg_surface.h"

namespace fusescope {
namespace {

constexpr QSizeF usualScreen(1400, 900);
constexpr double longestImageSide = 32'000;
constexpr double mostImagePixels = 64e6;
constexpr double longestPdfSide = 14'400;  ///< in points: what readers accept

/// A picture that is laid out, with its legend above it.
class Sheet {
 public:
  explicit Sheet(const Picture& picture)
      : m_theme(picture.theme),
        m_scene(layOut(picture.diagram, foldsOf(picture))),
        m_colouring(*m_scene, picture.overlay),
        m_graphArea(picture.region.value_or(m_scene->bounds())),
        m_area(m_graphArea) {
    m_hasLegend = m_colouring.heat() || !m_colouring.marksShown().empty();
    if (!m_hasLegend) return;
    const QSizeF legend = legendSize(m_colouring) + QSizeF(2 * legendMargin, 2 * legendMargin);
    const double lacking = std::max(0.0, legend.width() - m_area.width());
    m_area.adjust(-lacking / 2, -legend.height(), lacking / 2, 0);
  }

  [[nodiscard]] const QRectF& area() const { return m_area; }

  void paint(Surface& surface, double detail) const {
    paintScene(surface, *m_scene, m_graphArea, {m_theme, m_colouring, Emphasis(), detail});
    if (!m_hasLegend) return;
    surface.box({m_area.topLeft(), QPointF(m_area.right(), m_graphArea.top())}, 0, m_theme.canvas, {});
    paintLegend(surface, m_area.topLeft() + QPointF(legendMargin, legendMargin), m_colouring, m_theme);
  }

  void paint(QPaintDevice& device, double zoom, double detail) const {
    QPainter painter(&device);
    painter.fillRect(0, 0, device.width(), device.height(), m_theme.canvas);
    PainterSurface surface(painter, zoom, -m_area.topLeft() * zoom);
    paint(surface, detail);
  }

 private:
  static constexpr double legendMargin = 14;

  const Theme& m_theme;
  ScenePtr m_scene;
  Colouring m_colouring;
  QRectF m_graphArea;
  QRectF m_area;
  bool m_hasLegend = false;
};

std::string toPng(const Picture& picture) {
  QBuffer buffer;
  buffer.open(QIODevice::WriteOnly);
  constexpr int quickCompression = 80;
  if (!toImage(picture).save(&buffer, "PNG", quickCompression)) throw internalError("could not encode the PNG");
  return buffer.data().toStdString();
}

std::string toPdf(const Picture& picture) {
  const Sheet sheet(picture);
  const double zoom = std::min(1.0, longestPdfSide / std::max(sheet.area().width(), sheet.area().height()));
  QBuffer buffer;
  buffer.open(QIODevice::WriteOnly);
  QPdfWriter writer(&buffer);
  writer.setCreator("Fusescope");
  writer.setResolution(72);
  const QSizeF size = (sheet.area().size() * zoom).expandedTo({4, 4});
  writer.setPageSize(QPageSize(size, QPageSize::Point, {}, QPageSize::ExactMatch));
  writer.setPageMargins({});
  sheet.paint(writer, zoom, 1);
  return buffer.data().toStdString();
}

using Writer = std::string (*)(const Picture&);

Writer writerFor(const std::filesystem::path& file) {
  const QString extension = QString::fromStdString(file.extension().string()).toLower();
  if (extension == u".svg") return toSvg;
  if (extension == u".png") return toPng;
  if (extension == u".pdf") return toPdf;
  if (extension == u".dot" || extension == u".gv") return toDot;
  if (extension == u".txt") return toText;
  throw badInput("'{}': a picture's name must end in .svg, .png, .pdf, .dot or .txt", file.string());
}

}  // namespace

void requireFonts() {
  if (QCoreApplication::instance()) return;
  static std::array<std::string, 3> words{"fusescope", "-platform", "offscreen"};
  static std::array arguments{words[0].data(), words[1].data(), words[2].data()};
  static int count = arguments.size();
  // It lasts as long as the process: Qt's own statics are not safe to use while statics are being destroyed.
  [[maybe_unused]] static const auto* const application = new QGuiApplication(count, arguments.data());
}

Folds foldsOf(const Picture& picture) {
  requireFonts();
  return picture.folds ? *picture.folds : Folds::fitting(picture.diagram, usualScreen);
}

std::string toSvg(const Picture& picture) {
  const Sheet sheet(picture);
  SvgSurface surface(sheet.area(), picture.theme.canvas);
  sheet.paint(surface, 1);
  return std::move(surface).finish();
}

QImage toImage(const Picture& picture) {
  const Sheet sheet(picture);
  const QSizeF size = sheet.area().size();
  const double zoom = std::min({2.0, longestImageSide / std::max(size.width(), size.height()),
                                std::sqrt(mostImagePixels / (size.width() * size.height()))});
  QImage image((size * zoom).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
  if (image.isNull()) throw internalError("no memory for the image");
  sheet.paint(image, zoom, zoom);
  return image;
}

void requirePictureFormat(const std::filesystem::path& file) { writerFor(file); }

void exportPicture(const Picture& picture, const std::filesystem::path& file) {
  writeFile(file, writerFor(file)(picture));
}

}  // namespace fusescope
