#pragma once

#include <QWidget>
#include <optional>

#include "model/analysis/weight_statistics.h"

namespace fusescope::ui {

/// A tool tip gives the range and count of each bar.
class HistogramView : public QWidget {
 public:
  HistogramView();

  void setStatistics(WeightStatistics statistics);

 protected:
  void paintEvent(QPaintEvent* event) override;
  bool event(QEvent* event) override;

 private:
  std::optional<WeightStatistics> m_statistics;
};

/// "Mean 0.1, deviation 2" and "Zeros 3% · NaNs 0 · infinities 0", with `separator` between them.
QString describeStatistics(const WeightStatistics& statistics, std::string_view separator);

}  // namespace fusescope::ui
