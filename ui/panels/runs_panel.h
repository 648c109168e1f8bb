#pragma once

#include <QWidget>

class QPushButton;

namespace fusescope::ui {

class Label;
class Table;
struct Workbench;

/// Every run, beside a comparison of two of them cluster by cluster.
class RunsPanel : public QWidget {
 public:
  explicit RunsPanel(Workbench& workbench);

 private:
  QWidget* makeRunsSide();
  QWidget* makeComparisonSide();
  void showRuns();
  void showComparison();
  void askForNote();
  /// The one that the buttons act on: the selected run, or the last while none is. 0 if there is no single one.
  [[nodiscard]] int subject() const;

  Workbench* m_workbench;
  Table* m_runs;
  Table* m_groups;
  Label* m_verdict;
  QPushButton* m_pin = nullptr;
  QPushButton* m_restore = nullptr;
  QPushButton* m_note = nullptr;
  QPushButton* m_remove = nullptr;
  QPushButton* m_overlay = nullptr;
  bool m_isPicking = false;
};

}  // namespace fusescope::ui
