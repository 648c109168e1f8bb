#pragma once

#include <QWidget>

namespace fusescope::ui {

class ChartView;
class Label;
struct Workbench;

/// The clusters under the device's measured peak and bandwidth.
class RooflinePanel : public QWidget {
 public:
  explicit RooflinePanel(Workbench& workbench);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void refresh();

  Workbench* m_workbench;
  Label* m_status;
  ChartView* m_chart;
};

}  // namespace fusescope::ui
