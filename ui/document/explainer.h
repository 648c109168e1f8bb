#pragma once

#include <QObject>
#include <memory>

#include "profiler/explain/explanation.h"
#include "ui/document/measurer.h"

namespace fusescope::ui {

/// Keeps a roofline and advice up with the latest measurement, once something has asked for them.
class Explainer : public QObject {
  Q_OBJECT

 public:
  Explainer(Document& document, Measurer& measurer);

  /// From now on, for as long as this file is open.
  void require();
  /// Forgets the roof, and profiles again.
  void measureAgain();

  /// Null before the first.
  [[nodiscard]] const std::shared_ptr<const Explanation>& explanation() const { return m_explanation; }
  /// Whether it is of another measurement than the latest, or that is stale itself.
  [[nodiscard]] bool isStale() const { return m_explained != m_measurer->latest() || m_measurer->isStale(); }
  /// What to say while there is no explanation.
  [[nodiscard]] QString placeholder() const;
  /// The original nodes of these of its clusters, sorted.
  [[nodiscard]] std::vector<NodePath> nodesOf(std::span<const int> clusters) const;

  /// One step of undo.
  void applyRemedy(const Finding& finding);

 signals:
  void changed();

 private:
  void follow();

  Document* m_document;
  Measurer* m_measurer;
  bool m_isRequired = false;
  Roof m_roof;
  MeasurementPtr m_begun;      ///< the last that work was started on
  MeasurementPtr m_explained;  ///< that the explanation is of
  std::shared_ptr<const Explanation> m_explanation;
  JobSlot m_explaining;
};

}  // namespace fusescope::ui
