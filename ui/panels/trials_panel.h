#pragma once

#include <QWidget>

class QTabBar;

namespace fusescope::ui {

class ChartView;
class Label;
class SheetView;
struct Workbench;

/// Every trial of the search for precisions, to apply with a click, and what the search came to.
class TrialsPanel : public QWidget {
 public:
  explicit TrialsPanel(Workbench& workbench);

 private:
  void refresh();
  void showChart();

  Workbench* m_workbench;
  QTabBar* m_goals;           ///< in the order of TrialPlot::Cost
  bool m_choosesAxis = true;  ///< until the user does
  Label* m_status;
  ChartView* m_chart;
  SheetView* m_summary;
};

}  // namespace fusescope::ui
