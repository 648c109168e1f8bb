#pragma once

#include <QObject>
#include <memory>

#include "profiler/runs/run_comparison.h"
#include "ui/document/document.h"

namespace fusescope::ui {

/// Measures the CPU against Vulkan, as `fusescope profile --compare-devices` does.
class DeviceComparer : public QObject {
  Q_OBJECT

 public:
  explicit DeviceComparer(Document& document);

  void measure();
  /// Null before the first measurement.
  [[nodiscard]] const std::shared_ptr<const RunComparison>& comparison() const { return m_comparison; }
  /// Whether the Recipe has changed since, in more than its back end and pins.
  [[nodiscard]] bool isStale() const;
  /// Whether there is a comparison, and it is of this run's Recipe and sample.
  [[nodiscard]] bool isOf(const Run& run) const;

 signals:
  void changed();

 private:
  Document* m_document;
  std::shared_ptr<const RunComparison> m_comparison;
  std::pair<Recipe, SampleChoice> m_measured;
  JobSlot m_measuring;
};

}  // namespace fusescope::ui
