#pragma once

#include <QWidget>

class QComboBox;
class QPushButton;

namespace fusescope::ui {

class ChartView;
class Label;
class Table;
struct Workbench;

/// The best time so far while the model is tuned, and the choices that were kept.
class TuningPanel : public QWidget {
 public:
  explicit TuningPanel(Workbench& workbench);

 private:
  QWidget* makeHeader();
  void refresh();
  void showSearch();

  Workbench* m_workbench;
  QComboBox* m_searches;  ///< shown if there are several
  QComboBox* m_timeLimit;
  Label* m_status;
  QPushButton* m_apply;
  QPushButton* m_resume;
  QPushButton* m_tune;
  QPushButton* m_stop;
  ChartView* m_chart;
  Table* m_choices;
};

}  // namespace fusescope::ui
