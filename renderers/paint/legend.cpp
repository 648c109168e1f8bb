#include "renderers/paint/legend.h"

#include <algorithm>
#include <array>

#include "optimizer/precision/choices.h"

namespace fusescope {
namespace {

constexpr double legendPadding = 10;
constexpr double scaleWidth = 168;
constexpr double scaleHeight = 44;
constexpr double keyHeight = 17;
constexpr double keyWidth = 122;

QString sourceOf(const Colouring& colouring, const Series& series) {
  if (colouring.isStale()) return "out of date";
  return std::array{"measured", "counted", "imported", "measured"}[static_cast<int>(series.source)];
}

double widthOf(const Colouring& colouring) {
  const auto& heat = colouring.heat();
  if (!heat) return keyWidth;
  return std::max(scaleWidth, 12 + textWidth(heat->series.title, TextStyle::Badge) +
                                  textWidth(sourceOf(colouring, heat->series), TextStyle::Shape));
}

void paintScale(Surface& surface, QPointF at, const Colouring& colouring, const Series& series, const Theme& theme) {
  const double width = widthOf(colouring);
  surface.text(at + QPointF(0, 6), series.title, TextStyle::Badge, theme.text, Qt::AlignLeft);
  if (colouring.heat()->sums.empty() || !colouring.heat()->sums[Diagram::root]) {
    surface.text(at + QPointF(0, 28), "No figures to show yet", TextStyle::Shape, theme.mutedText, Qt::AlignLeft);
    return;
  }
  surface.text(at + QPointF(width, 6), sourceOf(colouring, series), TextStyle::Shape, theme.mutedText, Qt::AlignRight);
  constexpr int steps = 42;
  for (int step = 0; step < steps; ++step) {  // each reaches the end, so that no seam shows
    const double x = width * step / steps;
    surface.box({at.x() + x, at.y() + 18, width - x, 8}, 0, theme.heat(step / (steps - 1.0), colouring.scale()), {});
  }
  surface.box({at.x() - 1, at.y() + 17, width + 2, 10}, 2, {}, {theme.border});
  if (series.source == Series::Source::Difference && colouring.high() == 0) {
    surface.text(at + QPointF(width / 2, 37), "all within noise", TextStyle::Shape, theme.mutedText, Qt::AlignHCenter);
    return;
  }
  surface.text(at + QPointF(0, 37), series.format(colouring.low()), TextStyle::Shape, theme.mutedText, Qt::AlignLeft);
  surface.text(at + QPointF(width, 37), series.format(colouring.high()), TextStyle::Shape, theme.mutedText,
               Qt::AlignRight);
}

/// The colours that the cards have, if those are not from a scale.
std::vector<std::pair<QColor, QString>> swatchesOf(const Colouring& colouring, const Theme& theme) {
  std::vector<std::pair<QColor, QString>> swatches;
  if (const PrecisionMix* mix = colouring.mixOf(Diagram::root)) {
    for (int place = 0; place < precisionCount; ++place) {
      const auto precision = static_cast<Precision>(place);
      if (mix->nodes[place] > 0)
        swatches.emplace_back(colouring.hueOf(precision, theme), QString::fromUtf8(nameOf(precision)));
    }
  } else if (colouring.showsFamilies()) {
    for (const Family family : colouring.familiesShown()) swatches.emplace_back(theme.colorOf(family), nameOf(family));
  }
  return swatches;
}

}  // namespace

QSizeF legendSize(const Colouring& colouring) {
  const std::size_t keys = colouring.marksShown().size() + swatchesOf(colouring, Theme::light()).size();
  const double height = (colouring.heat() ? scaleHeight : 0) + static_cast<double>(keys) * keyHeight;
  return height == 0 ? QSizeF(0, 0) : QSizeF(widthOf(colouring) + 2 * legendPadding, height + 2 * legendPadding - 4);
}

void paintLegend(Surface& surface, QPointF topLeft, const Colouring& colouring, const Theme& theme) {
  const QSizeF size = legendSize(colouring);
  if (size.isEmpty()) return;
  surface.box({topLeft, size}, 8, theme.surface, {theme.border});
  QPointF at = topLeft + QPointF(legendPadding, legendPadding - 2);
  const auto key = [&](const QColor& color, double radius, const QString& symbol, const QString& name) {
    const QRectF swatch =
        QRectF(at.x(), at.y() + keyHeight / 2 - 5, 10, 10).marginsAdded(QMarginsF() + (symbol.isEmpty() ? 0 : 1));
    surface.box(swatch, radius, color, {});
    surface.text(swatch.center(), symbol, TextStyle::Badge, theme.onAccent, Qt::AlignHCenter);
    surface.text(at + QPointF(17, keyHeight / 2), name, TextStyle::Shape, theme.mutedText, Qt::AlignLeft);
    at.ry() += keyHeight;
  };
  if (const auto& heat = colouring.heat()) {
    paintScale(surface, at, colouring, heat->series, theme);
    at.ry() += scaleHeight;
  }
  for (const auto& [color, name] : swatchesOf(colouring, theme)) key(color, 3, {}, name);
  for (const Mark mark : colouring.marksShown()) key(colorOf(mark, theme), 6, symbolOf(mark), nameOf(mark));
}

}  // namespace fusescope
