#include "ui/widgets/panel_dock.h"

#include <QStackedWidget>

#include "ui/widgets/controls.h"

namespace fusescope::ui {

PanelDock::PanelDock(const QString& name)
    : QDockWidget(name), m_tabs(makeTabs(name + " panels")), m_panels(new QStackedWidget) {
  setObjectName(name + " dock");
  setRole(m_panels, "panel");
  setWidget(m_panels);
  connect(m_tabs, &QTabBar::currentChanged, m_panels, &QStackedWidget::setCurrentIndex);

  QToolButton* closer = makeToolButton(this, "Close " + name, "close", [this] { close(); });
  closer->setIconSize({13, 13});
  QFrame* title = makeFrame("header");
  QHBoxLayout* row = makeRow(title, {7, 0, 6, 0});
  row->addWidget(m_tabs);
  row->addStretch();
  row->addWidget(closer);
  setTitleBarWidget(title);
}

void PanelDock::addPanel(QWidget* panel) {
  const int place = m_panels->addWidget(panel);
  m_tabs->addTab(panel->windowTitle());
  connect(panel, &QWidget::windowTitleChanged, this,
          [this, place](const QString& title) { m_tabs->setTabText(place, title); });
}

void PanelDock::showPanel(QWidget* panel) {
  offerPanel(panel, true);
  m_tabs->setCurrentIndex(m_panels->indexOf(panel));
  show();
  raise();
}

void PanelDock::offerPanel(QWidget* panel, bool offered) {
  if (!offered && m_panels->currentWidget() == panel) m_tabs->setCurrentIndex(0);
  m_tabs->setTabVisible(m_panels->indexOf(panel), offered);
  m_tabs->updateGeometry();
}

}  // namespace fusescope::ui
