#pragma once

#include <QString>
#include <optional>
#include <span>
#include <vector>

#include "profiler/sweep.h"
#include "renderers/drawing.h"
#include "renderers/theme.h"

namespace fusescope {

/// Latency and peak memory side by side, with a row for each shape profile. Both axes start at zero.
class SweepChart {
 public:
  static constexpr double usualWidth = 860;

  explicit SweepChart(std::span<const SweepPoint> points);

  [[nodiscard]] double height() const;
  /// A stale chart is grey.
  [[nodiscard]] Drawing drawing(double width, const Theme& theme, bool isStale = false) const;
  /// All its figures, a profile on each line.
  [[nodiscard]] QString text() const;

 private:
  struct Bar {
    double value = 0;
    double lower = 0;  ///< the middle half of the runs
    double upper = 0;
    QString text;
  };
  struct Panel {
    QString title;
    HeatScale scale;
    std::vector<Bar> bars;
  };

  static void paintPanel(Surface& surface, const Panel& panel, const QRectF& area, const Theme& theme, bool isStale);

  QStringList m_labels;
  Panel m_time{"Latency", HeatScale::Warm};
  Panel m_memory{"Peak memory", HeatScale::Cool};
};

}  // namespace fusescope
