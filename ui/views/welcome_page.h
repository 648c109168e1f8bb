#pragma once

#include <QFrame>

class QVBoxLayout;

namespace fusescope::ui {

class Document;

/// What the window shows until a model is open: Open, the samples and the recent files.
class WelcomePage : public QFrame {
 public:
  WelcomePage(Document& document, QAction* open);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  Document* m_document;
  QVBoxLayout* m_column;
  QWidget* m_recent;
};

}  // namespace fusescope::ui
