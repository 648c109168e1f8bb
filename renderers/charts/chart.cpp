#include "renderers/charts/chart.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "model/units.h"
#include "renderers/export.h"

namespace fusescope {
namespace {

constexpr double chartMargin = 14;
constexpr double chartHeadingHeight = 36;
constexpr double chartFootHeight = 26;
constexpr double chartKeyWidth = 19;

/// 1, 2 or 5 times a power of ten, and at least `least`.
double roundStep(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

QString powerOfTen(int exponent) {
  return std::abs(exponent) <= 3 ? QString::number(std::pow(10, exponent)) : QString("1e%1").arg(exponent);
}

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

Axis Axis::linear(std::span<const double> values, std::string (*format)(double), double unit) {
  Axis axis;
  if (values.empty()) return axis;
  const auto [least, most] = std::ranges::minmax(values);
  // Values that hardly differ are not spread over the whole axis, as if they did.
  const double room = std::max({(most - least) * 0.06, std::abs(most) * 0.03, 1e-9});
  axis.m_low = least >= 0 ? std::max(0.0, least - room) : least - room;
  axis.m_high = most + room;
  axis.addTicks(roundStep((axis.m_high - axis.m_low) / unit / 7) * unit,
                [format](double value) { return QString::fromStdString(format(value)); });
  return axis;
}

Axis Axis::ofCounts(double low, double high, double ticks) {
  Axis axis;
  axis.m_low = low;
  axis.m_high = high;
  axis.addTicks(roundStep(std::max(1.0, (high - low) / ticks)),
                [](double value) { return QString::fromStdString(formatInteger(std::llround(value))); });
  return axis;
}

Axis Axis::ofBytes(double low, double high, double ticks) {
  constexpr std::array units{" B", " KiB", " MiB", " GiB", " TiB"};
  const int power = std::clamp(static_cast<int>(std::log2(std::max(high, 1.0)) / 10), 0, 4);
  const double unit = std::pow(1024, power);
  const double step = roundStep(std::max(1.0, (high - low) / ticks) / unit);
  const int digits = std::max(0, static_cast<int>(std::ceil(-std::log10(step) - 1e-9)));
  Axis axis;
  axis.m_low = low;
  axis.m_high = high;
  axis.addTicks(step * unit, [&](double value) {
    return value == 0 ? QString("0") : QString(QString::number(value / unit, 'f', digits) + units[power]);
  });
  return axis;
}

void Axis::addTicks(double step, const std::function<QString(double)>& label) {
  for (auto tick = std::llround(std::ceil(m_low / step)); static_cast<double>(tick) * step <= m_high; ++tick) {
    const double value = static_cast<double>(tick) * step;
    m_ticks.push_back({placeOf(value), label(value)});
  }
}

Axis Axis::logarithmic(std::span<const double> values, double least) {
  std::vector<double> exponents;
  for (const double value : values) {
    if (value >= least && std::isfinite(value)) exponents.push_back(std::log10(value));
  }
  const bool hasZero = std::ranges::any_of(values, [least](double value) { return value < least; });
  const bool hasTiny = std::ranges::any_of(values, [least](double value) { return value > 0 && value < least; });
  const bool hasInfinity = std::ranges::any_of(values, [](double value) { return !std::isfinite(value); });
  const double top = exponents.empty() ? 0 : std::floor(std::ranges::max(exponents)) + 1;
  const double bottom = exponents.empty() ? -3 : std::floor(std::ranges::min(exponents));
  const double apart = std::max(0.5, (top - bottom) / 5);

  Axis axis;
  axis.m_isLogarithmic = true;
  axis.m_least = least;
  axis.m_low = bottom - (hasZero ? apart : 0);
  axis.m_high = top + (hasInfinity ? apart : 0);
  if (hasInfinity) axis.m_ticks.push_back({1, "NaN/Inf"});
  if (hasZero) axis.m_ticks.push_back({0, hasTiny ? "≈ 0" : "0"});
  for (auto exponent = static_cast<int>(top); exponent >= bottom; --exponent)
    axis.m_ticks.push_back({axis.placeOf(std::pow(10, exponent)), powerOfTen(exponent)});
  return axis;
}

Axis Axis::snugLogarithmic(std::span<const double> values) {
  const auto [least, most] = std::ranges::minmax(values);
  const double room = 0.1 + (0.05 * std::log10(most / least));
  Axis axis;
  axis.m_isLogarithmic = true;
  axis.m_low = std::log10(least) - room;
  axis.m_high = std::log10(most) + room;
  const bool isShort = axis.m_high - axis.m_low < 3.5;
  for (auto exponent = static_cast<int>(std::floor(axis.m_low)); exponent <= axis.m_high; ++exponent) {
    for (const double factor : isShort ? std::vector{1.0, 3.0} : std::vector{1.0}) {
      const double value = factor * std::pow(10, exponent);
      if (std::log10(value) >= axis.m_low && std::log10(value) <= axis.m_high)
        axis.m_ticks.push_back({axis.placeOf(value), QString::number(value)});
    }
  }
  return axis;
}

double Axis::valueAt(double place) const {
  const double value = std::lerp(m_low, m_high, place);
  return m_isLogarithmic ? std::pow(10, value) : value;
}

double Axis::placeOf(double value) const {
  if (!std::isfinite(value)) return 1;
  if (m_isLogarithmic && value < m_least) return 0;
  return std::clamp(((m_isLogarithmic ? std::log10(value) : value) - m_low) / (m_high - m_low), 0.0, 1.0);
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

void Plot::paintRing(Surface& surface, QPointF at, const QString& title, const Theme& theme) const {
  const QRectF right = pillAt(at + QPointF(12, 0), title, Qt::AlignLeft);
  paintDot(surface, at, 8, {}, {theme.text, 1.5});
  paintPill(surface, right.right() < m_area.right() ? right : pillAt(at - QPointF(12, 0), title, Qt::AlignRight), title,
            theme.text, theme.surface);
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
