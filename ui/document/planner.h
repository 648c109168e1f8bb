#pragma once

#include <QObject>
#include <optional>

#include "ui/document/document.h"

namespace fusescope::ui {

/// Keeps the Plan and the optimized graph up with the Document's Recipe. The old ones stay until the new ones arrive.
class Planner : public QObject {
  Q_OBJECT

 public:
  explicit Planner(Document& document);

  /// A very large model is planned only once something asks for it.
  void requirePlan();
  void requireOptimized();

  /// The Job's Plan, or in place of a provisional one, that which a run settled on.
  void show(PlanPtr plan, DiagramPtr diagram);

  [[nodiscard]] const Job& job() const { return m_job; }
  /// Null before the first Plan, and if the model cannot be planned.
  [[nodiscard]] const PlanPtr& plan() const { return m_plan; }
  /// Whether plan() or error() is that of the Document's Recipe.
  [[nodiscard]] bool isCurrent() const { return m_isCurrent; }
  [[nodiscard]] const std::optional<Error>& error() const { return m_error; }
  /// The DFP and Optimized views, or null, and what to say in their place.
  [[nodiscard]] const DiagramPtr& diagram() const { return m_diagram; }
  [[nodiscard]] const DiagramPtr& optimizedDiagram() const { return m_optimized; }
  [[nodiscard]] QString placeholder() const;
  [[nodiscard]] QString optimizedPlaceholder() const;

  /// The clusters that do the selection's work, sorted.
  [[nodiscard]] std::vector<int> clustersOf(const Selection& selection) const;
  [[nodiscard]] Selection selectionOf(std::span<const int> clusters) const;

 signals:
  void planChanged();
  void optimizedChanged();
  /// Work began or ended, so a placeholder may read otherwise.
  void statusChanged();

 private:
  void forget();
  void outdate();
  void setPlan(Job job, DiagramPtr diagram, std::optional<Error> error);
  void carrySelectionOver(const DiagramPtr& from);

  Document* m_document;
  Job m_job;
  PlanPtr m_plan;

  DiagramPtr m_diagram;
  DiagramPtr m_optimized;
  std::optional<Error> m_error;
  std::optional<Error> m_optimizedError;
  bool m_isCurrent = false;
  bool m_isOptimizedCurrent = false;
  JobSlot m_planning;
  JobSlot m_optimizing;
};

}  // namespace fusescope::ui
