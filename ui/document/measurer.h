#pragma once

#include <QObject>
#include <QTimer>
#include <memory>

#include "profiler/judge.h"
#include "ui/document/calibrator.h"
#include "ui/document/planner.h"

namespace fusescope::ui {

struct Measurement {
  Job job;
  Profile profile;
  SampleChoice sample;
};
using MeasurementPtr = std::shared_ptr<const Measurement>;

/// Profiles the Planner's Plan in the worker, checks its outputs against the original's, and keeps the latest
/// measurement.
class Measurer : public QObject {
  Q_OBJECT

 public:
  Measurer(Document& document, Calibrator& calibrator, Planner& planner);

  /// Measures as soon as there is a Plan, and calibration is done.
  void profile();
  [[nodiscard]] bool isBusy() const { return m_isWanted || m_measuring.isBusy(); }
  /// Once a model has been profiled, each new Plan is too.
  [[nodiscard]] bool isLive() const { return m_isLive; }
  void setLive(bool live);

  /// Null before the first.
  [[nodiscard]] const MeasurementPtr& latest() const { return m_latest; }
  /// Of the latest, which comes first. Absent until that has been checked.
  [[nodiscard]] const std::optional<Check>& check() const { return m_check; }
  /// Whether the Recipe has changed since the latest.
  [[nodiscard]] bool isStale() const;
  /// For each cluster of the Planner's Plan, the latest measurement of the same nodes, if there is one.
  [[nodiscard]] const std::vector<std::optional<ClusterProfile>>& clusters() const { return m_clusters; }

 signals:
  /// The Plan, the measurement, or whether that is stale.
  void changed();
  /// The open file was profiled for the first time.
  void firstMeasured();
  void checked();

 private:
  void followRecipe();
  void followPlan();
  void measureIfWanted();
  void measure();
  void checkOutputs(std::vector<Tensor> outputs);
  void matchClusters();

  Document* m_document;
  Calibrator* m_calibrator;
  Planner* m_planner;
  MeasurementPtr m_latest;

  std::vector<std::optional<ClusterProfile>> m_clusters;
  std::optional<Check> m_check;
  std::shared_ptr<Reference> m_reference;
  /// Runs while the work in hand is of an older Recipe.
  QTimer m_grace;
  bool m_isLive = true;
  bool m_isWanted = false;
  bool m_isAsked = false;     ///< by Profile, and not only by Live
  bool m_isChecking = false;  ///< the work in hand is the check, and not a measurement
  bool m_wasProfiled = false;
  JobSlot m_starting;
  JobSlot m_measuring;
};

constexpr double gigaflopsOf(std::int64_t macs, double milliseconds) {
  return 2e-6 * static_cast<double>(macs) / milliseconds;
}

}  // namespace fusescope::ui
