#include "ui/widgets/sheet_view.h"

#include <QApplication>
#include <QScrollBar>

namespace fusescope::ui {

SheetView::SheetView(const QString& name) {
  setObjectName(name);
  setAccessibleName(name);
  setWidgetResizable(true);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setMinimumWidth(250);
}

void SheetView::setSheet(Sheet* sheet, bool keepPosition) {
  const int position = keepPosition ? verticalScrollBar()->value() : 0;
  const QWidget* focused = QApplication::focusWidget();
  const QString focus = keepPosition && focused && isAncestorOf(focused) ? focused->accessibleName() : QString();
  if (QWidget* old = widget()) {  // one of its own links may be what replaces it
    takeWidget();
    old->deleteLater();
  }
  setWidget(sheet);
  for (QWidget* control : sheet->findChildren<QWidget*>()) {
    if (!focus.isEmpty() && control->accessibleName() == focus) control->setFocus();
  }
  if (position > 0) QTimer::singleShot(0, sheet, [this, position] { verticalScrollBar()->setValue(position); });
}

SheetPage::SheetPage(const QString& name, std::function<void(Sheet&)> write) : SheetView(name) {
  m_pending.setSingleShot(true);
  connect(&m_pending, &QTimer::timeout, this, [this, write = std::move(write)] {
    if (!isVisible()) return;
    auto* sheet = new Sheet;
    write(*sheet);
    setSheet(sheet, true);
  });
}

void SheetPage::showEvent(QShowEvent* event) {
  SheetView::showEvent(event);
  outdate();
}

}  // namespace fusescope::ui
