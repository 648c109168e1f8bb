#include "ui/dialogs/form_dialog.h"

#include <QDialogButtonBox>

#include "model/error.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

FormDialog::FormDialog(QWidget* parent, const QString& title, QWidget* form, const std::function<void()>& apply)
    : QDialog(parent) {
  setWindowTitle(title);
  setAttribute(Qt::WA_DeleteOnClose);
  Label* problem = Label::wrapping({}, Tone::Danger);
  problem->setObjectName("problem");
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);

  QHBoxLayout* row = stackOnFooter(this, form, {18, 12, 18, 12});
  row->addWidget(problem, 1);
  row->addWidget(buttons);

  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  connect(buttons, &QDialogButtonBox::accepted, this, [this, apply, problem] {
    try {
      apply();
      accept();
    } catch (const Error& error) {
      problem->setText(shown(error.what()).left(400));
    }
  });
}

}  // namespace fusescope::ui
