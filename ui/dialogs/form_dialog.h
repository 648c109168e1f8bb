#pragma once

#include <QDialog>
#include <functional>

class QVBoxLayout;

namespace fusescope::ui {

/// A dialog that deletes itself, with OK and Cancel. If `apply` throws, the error shows in it and it stays open.
class FormDialog : public QDialog {
 public:
  FormDialog(QWidget* parent, const QString& title, QWidget* form, const std::function<void()>& apply);
};

}  // namespace fusescope::ui
