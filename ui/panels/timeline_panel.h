#pragma once

#include <QWidget>
#include <memory>
#include <vector>

namespace fusescope::ui {

class TimelineView;
struct Measurement;
struct Workbench;

/// What each thread and queue did in one run of the latest measurement, under the totals of all its runs.
class TimelinePanel : public QWidget {
 public:
  explicit TimelinePanel(Workbench& workbench);

 private:
  void refresh();
  void showTotals();
  void followSelection(bool reveal);
  void select(const std::vector<int>& clusters);
  [[nodiscard]] bool showsCurrentPlan() const;

  Workbench* m_workbench;
  std::shared_ptr<const Measurement> m_shown;
  TimelineView* m_view;
  QWidget* m_header;
  QWidget* m_totals;
};

/// Asks where to write the timeline of the latest measurement, or says that there is none.
void askForTrace(QWidget* parent, Workbench& workbench);

}  // namespace fusescope::ui
