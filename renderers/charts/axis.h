#pragma once

#include <QString>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace fusescope {

/// From a value to its place, between 0 and 1.
class Axis {
 public:
  struct Tick {
    double place = 0;
    QString label;
  };

  /// Round these values, with round numbers for ticks. `format` writes them.
  static Axis linear(std::span<const double> values, std::string (*format)(double), double unit = 1);
  /// From exactly `low` to `high`, with at most about `ticks` ticks, at whole numbers.
  static Axis ofCounts(double low, double high, double ticks);
  /// Likewise, at round amounts of memory, with as many digits as tell them apart.
  static Axis ofBytes(double low, double high, double ticks);
  /// Whole powers of ten. Zero, and what is not finite, each get a place of their own at an end.
  /// So does whatever is under `least`.
  static Axis logarithmic(std::span<const double> values, double least = 1e-10);
  /// For positive values, with only a little room at the ends.
  static Axis snugLogarithmic(std::span<const double> values);

  [[nodiscard]] double placeOf(double value) const;
  [[nodiscard]] double valueAt(double place) const;
  [[nodiscard]] const std::vector<Tick>& ticks() const { return m_ticks; }

 private:
  void addTicks(double step, const std::function<QString(double)>& label);

  bool m_isLogarithmic = false;
  double m_least = 0;
  double m_low = 0;
  double m_high = 1;
  std::vector<Tick> m_ticks;
};

/// 1, 2 or 5 times a power of ten, and at least `least`.
double roundStep(double least);
/// As many as tell apart two numbers that are a step apart.
int decimalsFor(double step);

}  // namespace fusescope
