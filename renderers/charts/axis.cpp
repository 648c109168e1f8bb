#include "renderers/charts/axis.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "model/units.h"

namespace fusescope {
namespace {

QString powerOfTen(int exponent) {
  return std::abs(exponent) <= 3 ? QString::number(std::pow(10, exponent)) : QString("1e%1").arg(exponent);
}

}  // namespace

double roundStep(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

int decimalsFor(double step) { return std::max(0, static_cast<int>(std::ceil(-std::log10(step) - 1e-9))); }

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
  const int digits = decimalsFor(step);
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

}  // namespace fusescope
