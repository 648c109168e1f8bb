#pragma once

#include <QObject>
#include <vector>

#include "profiler/sweep.h"
#include "ui/document/document.h"

namespace fusescope::ui {

/// Measures each of the Recipe's shape profiles, as `fusescope profile` does.
class Sweeper : public QObject {
  Q_OBJECT

 public:
  explicit Sweeper(Document& document);

  void measure();
  [[nodiscard]] bool isBusy() const { return m_measuring.isBusy(); }
  /// Empty before the first measurement.
  [[nodiscard]] const std::vector<SweepPoint>& points() const { return m_points; }
  /// Whether the Recipe has changed since, in a way that the profiles would show.
  [[nodiscard]] bool isStale() const;

 signals:
  void changed();

 private:
  Document* m_document;
  std::vector<SweepPoint> m_points;
  Recipe m_measuredWith;
  JobSlot m_measuring;
};

}  // namespace fusescope::ui
