#include "ui/panels/budget_field.h"

#include "ui/document/document.h"
#include "ui/widgets/choice_button.h"
#include "ui/widgets/controls.h"

namespace fusescope::ui {

QLineEdit* makeBudgetField(Document& document, const QString& name, const QString& text,
                           const std::function<void(const std::string&)>& commit) {
  QLineEdit* field = makeField(name, text);
  setRole(field, "bound");
  field->setPlaceholderText("none");
  field->setFixedWidth(scaledToFont(ChoiceButton::usualWidth));
  QObject::connect(field, &QLineEdit::editingFinished, field, [field, &document, commit] {
    if (!field->isModified()) return;
    field->setModified(false);
    try {
      commit(field->text().trimmed().toStdString());
    } catch (const Error& error) {
      document.report(error, "The budget stays as it was");
    }
  });
  return field;
}

}  // namespace fusescope::ui
