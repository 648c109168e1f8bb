#include "renderers/charts/chart.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace fusescope {
namespace {

constexpr double chartMargin = 14;
constexpr double chartHeadingHeight = 36;
constexpr double chartFootHeight = 26;
constexpr double chartKeyWidth = 19;

void paintKeyShape(Surface& surface, QPointF at, const Plot::Key& key) {
  using enum Plot::Key::Shape;
  if (key.shape == Dot) paintDot(surface, at, 3.5, key.color);
  if (key.shape == Ring) paintDot(surface, at, 4, {}, {key.color, 1.5});
  if (key.shape == Bar) surface.box({at.x() - 4, at.y() - 4, 8, 8}, 2, key.color, {});
  if (key.shape == Line || key.shape == Dashes)
    surface.line(std::array{at - QPointF(7, 0), at + QPointF(5, 0)}, {key.color, 1.5, key.shape == Dashes});
}

}  // namespace

const Chart::Spot* Chart::spotAt(QPointF point) const {
  constexpr double reach = 16;
  const auto distance = [&](const Spot& spot) {
    return std::hypot(spot.at.x() - point.x(), goesByColumns ? 0 : spot.at.y() - point.y());
  };
  const auto nearest = std::ranges::min_element(spots, {}, distance);
  return nearest != spots.end() && distance(*nearest) <= reach ? &*nearest : nullptr;
}

Plot::Plot(QSizeF size, Axis upright) : m_upright(std::move(upright)) {
  requireFonts();
  double labels = 0;
  for (const Axis::Tick& tick : m_upright.ticks())
    labels = std::max(labels, textWidth(tick.label, TextStyle::Shape) + 8);
  const double left = std::round(chartMargin + labels);
  m_area = {left, chartHeadingHeight, std::max(1.0, size.width() - left - chartMargin),
            std::max(1.0, size.height() - chartHeadingHeight - chartFootHeight)};
}

void Plot::paintAxes(Surface& surface, std::span<const Axis::Tick> across, const Theme& theme) const {
  std::vector<double> taken;
  for (const Axis::Tick& tick : m_upright.ticks()) {
    const double y = std::round(m_area.bottom() - tick.place * m_area.height());
    if (std::ranges::any_of(taken, [y](double other) { return std::abs(other - y) < 15; })) continue;
    taken.push_back(y);
    surface.box({m_area.left(), y, m_area.width(), 1}, 0, mixed(theme.surface, theme.border, 0.6), {});
    surface.text({m_area.left() - 8, y}, tick.label, TextStyle::Shape, theme.mutedText, Qt::AlignRight);
  }
  surface.box({m_area.left(), m_area.bottom(), m_area.width(), 1}, 0, theme.outline, {});
  for (double free = 0; const Axis::Tick& tick : across) {
    const double half = textWidth(tick.label, TextStyle::Shape) / 2;
    const double middle = std::max(chartMargin + half, std::min(xAt(tick.place), m_area.right() - half));
    if (middle - half < free) continue;
    free = middle + half + 14;
    surface.box({xAt(tick.place), m_area.bottom(), 1, 4}, 0, theme.outline, {});
    surface.text({middle, m_area.bottom() + 14}, tick.label, TextStyle::Shape, theme.mutedText, Qt::AlignHCenter);
  }
}

void Plot::paintHeading(Surface& surface, const QString& title, std::span<const Key> keys, const Theme& theme) const {
  constexpr double middle = 15;
  surface.text({chartMargin, middle}, title, TextStyle::Detail, theme.text, Qt::AlignLeft);
  const auto widthOf = [](const Key& key) { return 12 + chartKeyWidth + textWidth(key.name, TextStyle::Shape); };
  double left = m_area.right();
  std::size_t fitting = 0;
  while (fitting < keys.size() && left - widthOf(keys[fitting]) > chartMargin + textWidth(title, TextStyle::Detail))
    left -= widthOf(keys[fitting++]);
  for (const Key& key : keys.first(fitting)) {
    paintKeyShape(surface, {left + 21, middle}, key);
    surface.text({left + 12 + chartKeyWidth, middle}, key.name, TextStyle::Shape, theme.mutedText, Qt::AlignLeft);
    left += widthOf(key);
  }
}

void Plot::paintLevel(Surface& surface, double value, const QColor& color) const {
  const double y = std::round(yOf(value)) + 0.5;
  surface.line(std::array{QPointF(m_area.left(), y), QPointF(m_area.right(), y)}, {color, 1, true});
}

QRectF Plot::pillBeside(QPointF at, const QString& title) const {
  const QRectF right = pillAt(at + QPointF(12, 0), title, Qt::AlignLeft);
  return right.right() < m_area.right() ? right : pillAt(at - QPointF(12, 0), title, Qt::AlignRight);
}

void Plot::paintRing(Surface& surface, QPointF at, const QString& title, const Theme& theme) const {
  paintDot(surface, at, 8, {}, {theme.text, 1.5});
  paintPill(surface, pillBeside(at, title), title, theme.text, theme.surface);
}

QRectF pillAt(QPointF at, const QString& text, Qt::AlignmentFlag alignment) {
  const double width = std::round(textWidth(text, TextStyle::Badge) + 12);
  const double before = alignment == Qt::AlignLeft ? 0 : alignment == Qt::AlignRight ? width : width / 2;
  return {at.x() - before, at.y() - 8, width, 16};
}

void paintPill(Surface& surface, const QRectF& pill, const QString& text, const QColor& fill, const QColor& ink,
               const Surface::Stroke& stroke) {
  surface.box(pill, pill.height() / 2, fill, stroke);
  surface.text(pill.center(), text, TextStyle::Badge, ink, Qt::AlignHCenter);
}

std::vector<QPointF> stairsThrough(const std::vector<QPointF>& points) {
  std::vector<QPointF> stairs;
  for (const QPointF& point : points) {
    if (!stairs.empty()) stairs.emplace_back(point.x(), stairs.back().y());
    stairs.push_back(point);
  }
  return stairs;
}

void paintDot(Surface& surface, QPointF at, double radius, const QColor& fill, const Surface::Stroke& stroke) {
  surface.box({at.x() - radius, at.y() - radius, 2 * radius, 2 * radius}, radius, fill, stroke);
}

}  // namespace fusescope
