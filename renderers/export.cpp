#include "renderers/export.h"

#include "model/paths.h"
#include "model/system/files.h"
#include "renderers/drawing.h"
#include "renderers/paint/legend.h"
#include "renderers/paint/scene_painter.h"

namespace fusescope {
namespace {

constexpr QSizeF usualScreen(1400, 900);

/// A picture that is laid out, with its legend above it.
class Sheet {
 public:
  explicit Sheet(const Picture& picture)
      : m_theme(picture.theme),
        m_scene(layOut(picture.diagram, foldsOf(picture))),
        m_colouring(*m_scene, picture.overlay),
        m_graphArea(picture.region.value_or(m_scene->bounds())),
        m_area(m_graphArea) {
    m_hasLegend = !m_colouring.showsFamilies() || !m_colouring.marksShown().empty();
    if (!m_hasLegend) return;
    const QSizeF legend = legendSize(m_colouring) + QSizeF(2 * legendMargin, 2 * legendMargin);
    const double lacking = std::max(0.0, legend.width() - m_area.width());
    m_area.adjust(-lacking / 2, -legend.height(), lacking / 2, 0);
  }

  /// It refers to this Sheet.
  [[nodiscard]] Drawing drawing() const {
    return {m_area, m_theme.canvas, [this](Surface& surface, double detail) { paint(surface, detail); }};
  }

  void paint(Surface& surface, double detail) const {
    paintScene(surface, *m_scene, m_graphArea, {m_theme, m_colouring, Emphasis(), detail});
    if (!m_hasLegend) return;
    surface.box({m_area.topLeft(), QPointF(m_area.right(), m_graphArea.top())}, 0, m_theme.canvas, {});
    paintLegend(surface, m_area.topLeft() + QPointF(legendMargin, legendMargin), m_colouring, m_theme);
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

using Writer = std::string (*)(const Picture&);

Writer writerFor(const std::filesystem::path& file) {
  const std::string extension = extensionOf(file);
  if (extension == ".svg") return toSvg;
  if (extension == ".png") return [](const Picture& picture) { return toPng(Sheet(picture).drawing()); };
  if (extension == ".pdf") return [](const Picture& picture) { return toPdf(Sheet(picture).drawing()); };
  if (extension == ".dot" || extension == ".gv") return toDot;
  if (extension == ".txt") return toText;
  throw badInput("'{}': a picture's name must end in .svg, .png, .pdf, .dot or .txt", file.string());
}

}  // namespace

Folds foldsOf(const Picture& picture) {
  requireFonts();
  return picture.folds ? *picture.folds : Folds::fitting(picture.diagram, usualScreen);
}

std::string toSvg(const Picture& picture) { return toSvg(Sheet(picture).drawing()); }

QImage toImage(const Picture& picture) { return toImage(Sheet(picture).drawing()); }

void requirePictureFormat(const std::filesystem::path& file) { writerFor(file); }

void exportPicture(const Picture& picture, const std::filesystem::path& file) {
  writeFile(file, writerFor(file)(picture));
}

}  // namespace fusescope
