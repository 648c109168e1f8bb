#include "model/units.h"

#include <cmath>
#include <initializer_list>

#include "model/text.h"

namespace fusescope {
namespace {

/// Three digits of a value below 1000. The limits are where rounding adds a digit.
std::string threeDigits(double value) {
  const double size = std::abs(value);
  if (size >= 99.95) return formatted("{:.0f}", value);
  return size >= 9.995 ? formatted("{:.1f}", value) : formatted("{:.2f}", value);
}

/// In the first of the units, each `step` times the one before, that keeps the figure below 1000.
std::string inUnits(double value, double step, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; std::abs(value) >= 999.5 && unit + 1 != units.end(); ++unit) value /= step;
  return threeDigits(value) + " " + std::string(*unit);
}

}  // namespace

std::string formatNumber(double value) {
  const double size = std::abs(value);
  return size >= 999.5 && size < 1e9 ? formatInteger(std::llround(value)) : formatted("{:.3g}", value);
}

std::string formatInteger(std::int64_t value) {
  std::string text = std::to_string(value);
  const std::size_t sign = value < 0 ? 1 : 0;
  for (std::size_t end = text.size(); end > sign + 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string formatCount(double count) {
  return std::abs(count) < 999.5 ? formatted("{:.0f}", count) : inUnits(count / 1000, 1000, {"K", "M", "G", "T", "P"});
}

std::string formatBytes(double bytes) {
  if (std::abs(bytes) < 999.5) return formatted("{:.0f} B", bytes);
  return inUnits(bytes / 1024, 1024, {"KiB", "MiB", "GiB", "TiB", "PiB"});
}

std::string formatMilliseconds(double milliseconds) {
  return milliseconds == 0 ? "0 ms" : inUnits(milliseconds * 1000, 1000, {"µs", "ms", "s"});
}

std::string formatPercent(double fraction) {
  const double percent = fraction * 100;
  if (percent > 0 && percent < 0.05) return "<0.1%";
  return percent == 0 || std::abs(percent) >= 9.95 ? formatted("{:.0f}%", percent) : formatted("{:.1f}%", percent);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return formatInteger(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

}  // namespace fusescope
