#pragma once

#include <QFrame>
#include <QTimer>

#include "ui/document/notice.h"

class QPushButton;

namespace fusescope::ui {

class Label;

/// Shows the latest Notice across the top of a page. Good news goes away by itself.
class Banner : public QFrame {
  Q_OBJECT

 public:
  Banner();

  void present(const Notice& notice);
  [[nodiscard]] const Notice& notice() const { return m_notice; }

 private:
  Notice m_notice;
  QWidget* m_emblem;
  Label* m_text;
  QPushButton* m_action;
  QTimer m_timeout;
};

}  // namespace fusescope::ui
