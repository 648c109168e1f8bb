#include "ui/dialogs/options_dialog.h"

#include <QCheckBox>
#include <QComboBox>
#include <QGridLayout>
#include <QLineEdit>

#include "model/units.h"
#include "optimizer/options.h"
#include "optimizer/ships_on.h"
#include "ui/dialogs/form_dialog.h"
#include "ui/document/document.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/sheet_view.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

struct OptionControl {
  QWidget* widget;
  std::function<QString()> text;  ///< as it is typed after the flag
};

OptionControl flagControl(const QString& value) {
  auto* box = new QCheckBox("On");
  box->setChecked(value == "true");
  return {box, [box] { return QString(box->isChecked() ? "true" : "false"); }};
}

OptionControl choiceControl(const Option& option, const QString& value) {
  QComboBox* box = makeChoiceBox(shown(option.name));
  for (const std::string_view choice : option.choices) box->addItem(shown(choice));
  box->setCurrentText(value);
  return {box, [box] { return box->currentText(); }};
}

OptionControl choicesControl(const Option& option, const QString& value) {
  auto* widget = new QWidget;
  auto* grid = new QGridLayout(widget);
  grid->setContentsMargins(0, 2, 0, 0);
  for (const std::string_view choice : option.choices) {
    auto* box = new QCheckBox(shown(choice));
    box->setChecked(value.split(option.separator).contains(box->text()));
    grid->addWidget(box, grid->count() / 2, grid->count() % 2);
  }
  return {widget, [widget, separator = option.separator] {
            QStringList ticked;
            for (const QCheckBox* box : widget->findChildren<QCheckBox*>()) {
              if (box->isChecked()) ticked << box->text();
            }
            return ticked.join(separator);
          }};
}

OptionControl controlFor(const Option& option, const Recipe& recipe) {
  const QString value = QString::fromStdString(option.text(recipe));
  if (option.type == Option::Type::Flag) return flagControl(value);
  if (!option.choices.empty())
    return option.type == Option::Type::List ? choicesControl(option, value) : choiceControl(option, value);
  auto* field = new QLineEdit;
  field->setMaxLength(std::numeric_limits<int>::max());
  field->setText(value);
  field->setCursorPosition(0);
  field->setPlaceholderText(shown(option.placeholder));
  return {field, [field] { return field->text(); }};
}

QWidget* makeOptionRow(const Option& option, const Recipe& recipe, QWidget* control) {
  control->setObjectName(shown(option.name));
  control->setAccessibleName(shown(option.name));
  control->setFixedWidth(310);
  QVBoxLayout* words = makeColumn(nullptr);
  words->addWidget(new Label(shown(option.name), Tone::Normal, Lettering::Strong));
  words->addWidget(Label::wrapping(shown(option.help), Tone::Muted, Lettering::Small));
  if (const auto items = std::ssize(option.get(recipe)); option.choices.empty() && items > 3)
    words->addWidget(new Label(shown(counted(items, "item")), Tone::Accent, Lettering::Small));
  if (!hasEffect(option, recipe))
    words->addWidget(new Label("No effect on ONNX Runtime", Tone::Warning, Lettering::Small));
  words->addStretch();
  auto* widget = new QWidget;
  QHBoxLayout* row = makeRow(widget, {0, 3, 0, 3}, 20);
  row->addLayout(words, 1);
  row->addWidget(control, 0, Qt::AlignTop);
  return widget;
}

}  // namespace

void openOptionsDialog(QWidget* parent, Document& document) {
  const Recipe& inForce = document.recipeForRun();
  auto* sheet = new Sheet;
  sheet->heading(iconOf("options"), "Options", "Each is saved in the Recipe, and is also a flag of the command line.");
  std::vector<std::function<void(Recipe&)>> changes;
  for (std::string_view group; const Option& option : options()) {
    if (std::exchange(group, option.group) != option.group) sheet->section(shown(group));
    const OptionControl control = controlFor(option, inForce);
    sheet->add(makeOptionRow(option, inForce, control.widget));
    changes.emplace_back([&option, control, before = control.text()](Recipe& recipe) {
      if (control.text() != before) setOption(recipe, option.name, control.text().toStdString());
    });
  }

  auto* form = new SheetView("Options");
  form->setSheet(sheet);
  auto* dialog = new FormDialog(parent, "Options", form, [&document, changes] {
    Recipe recipe = document.recipe();
    for (const auto& change : changes) change(recipe);
    document.setRecipe(recipe, "changing options");
  });
  dialog->resize(760, 660);
  dialog->open();
}

}  // namespace fusescope::ui
