#pragma once

#include <QDockWidget>

class QStackedWidget;
class QTabBar;

namespace fusescope::ui {

/// A dock whose title bar is a row of tabs, one for each of its panels.
class PanelDock : public QDockWidget {
 public:
  explicit PanelDock(const QString& name);

  /// The tab shows the panel's window title, and follows it.
  void addPanel(QWidget* panel);
  /// Brings the panel to the front, and shows the dock if it was closed.
  void showPanel(QWidget* panel);
  /// Shows or hides the panel's tab.
  void offerPanel(QWidget* panel, bool offered);
  [[nodiscard]] const QStackedWidget* panels() const { return m_panels; }

 private:
  QTabBar* m_tabs;
  QStackedWidget* m_panels;
};

}  // namespace fusescope::ui
