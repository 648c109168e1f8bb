#pragma once

#include <QScrollArea>
#include <QTimer>

#include "ui/widgets/sheet.h"

namespace fusescope::ui {

/// Scrolls one Sheet at a time.
class SheetView : public QScrollArea {
 public:
  explicit SheetView(const QString& name);

  /// With `keepPosition`, the keyboard also stays with the control of the same name.
  void setSheet(Sheet* sheet, bool keepPosition = false);
};

/// A sheet that is written again after a change, but only once it can be seen.
class SheetPage : public SheetView {
 public:
  SheetPage(const QString& name, std::function<void(Sheet&)> write);

  void outdate() { m_pending.start(); }

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  QTimer m_pending;
};

}  // namespace fusescope::ui
