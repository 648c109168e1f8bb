#pragma once

#include <string>

#include "profiler/accuracy/reals.h"

namespace fusescope {

/// Polygraphy's rule: a difference fails if it is over `atol` and, divided by the reference, is also over `rtol`.
/// Any statistic but "elemwise" first reduces each of the two kinds over a sample. The worst sample counts.
class ToleranceTally {
 public:
  static constexpr double usual = 1e-5;

  ToleranceTally(double atol, double rtol, std::string statistic)
      : m_atol(atol), m_rtol(rtol), m_statistic(std::move(statistic)) {}

  void add(const Reals& tested, const Reals& reference);

  /// By which both tolerances would have to be multiplied to just pass.
  [[nodiscard]] double factor() const { return m_factor; }
  /// Either of these would pass, whatever the other is.
  [[nodiscard]] double atolNeeded() const { return m_absolute; }
  [[nodiscard]] double rtolNeeded() const { return m_relative; }

 private:
  void note(double absolute, double relative);

  double m_atol;
  double m_rtol;
  std::string m_statistic;
  double m_factor = 0;
  double m_absolute = 0;
  double m_relative = 0;
};

}  // namespace fusescope
