#pragma once

#include <QWidget>

class QScrollArea;
class QStackedWidget;
class QTabBar;

namespace fusescope::ui {

class ChartView;
class Label;
class MemoryView;
struct Workbench;

/// Where each buffer of the Plan lies and when, beside the sums; and what less memory would cost in time.
class MemoryMapPanel : public QWidget {
 public:
  explicit MemoryMapPanel(Workbench& workbench);

  void showMap();

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  QWidget* makeHeader();
  [[nodiscard]] bool showsMap() const;
  void refresh();
  void showFigures();
  void showTradeoff();
  void showStatus();
  void followSelection(bool reveal);
  void pickBlock(int block);
  void pickStep(int step);
  void offerMarks(int block, QPoint at);
  void askForPicture();

  Workbench* m_workbench;
  MemoryView* m_view;
  ChartView* m_tradeoff;
  QStackedWidget* m_pages;
  QTabBar* m_tabs;
  Label* m_status;
  QScrollArea* m_figures;
  QString m_picked;  ///< says what was picked here, for as long as that is the selection
};

}  // namespace fusescope::ui
