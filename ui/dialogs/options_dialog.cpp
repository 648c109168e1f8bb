#include "ui/dialogs/options_dialog.h"

#include <QCheckBox>
#include <QComboBox>
#include <QGridLayout>
#include <QLineEdit>
#include <QStackedWidget>

#include "optimizer/options.h"
#include "ui/dialogs/form_dialog.h"
#include "ui/document/document.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/sheet.h"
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
  auto* box = new QComboBox;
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
    grid->addWidget(box, grid->count() / 3, grid->count() % 3);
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
  field->setPlaceholderText(shown(option.placeholder));
  return {field, [field] { return field->text(); }};
}

}  // namespace

void openOptionsDialog(QWidget* parent, Document& document) {
  QTabBar* tabs = makeTabs("Groups of options");
  auto* pages = new QStackedWidget;
  QObject::connect(tabs, &QTabBar::currentChanged, pages, &QStackedWidget::setCurrentIndex);

  const Recipe inForce = document.recipeForRun();
  std::map<std::string_view, Sheet*> sheets;
  std::vector<std::function<void(Recipe&)>> changes;
  for (const Option& option : options()) {
    Sheet*& sheet = sheets[option.group];
    if (!sheet) {
      auto* page = new SheetView(shown(option.group));
      page->setSheet(sheet = new Sheet);
      pages->addWidget(page);
      tabs->addTab(shown(option.group));
    }
    const OptionControl control = controlFor(option, inForce);
    control.widget->setObjectName(shown(option.name));
    control.widget->setAccessibleName(shown(option.name));
    sheet->add(new Label("--" + shown(option.name), Tone::Normal, Lettering::Strong));
    sheet->note(shown(option.help));
    sheet->add(control.widget);
    sheet->space();
    changes.emplace_back([&option, control, before = control.text()](Recipe& recipe) {
      if (control.text() != before) setOption(recipe, option.name, control.text().toStdString());
    });
  }

  QFrame* form = makeFrame("panel");
  QFrame* header = makeFrame("header");
  makeRow(header, {9, 4, 9, 0})->addWidget(tabs);
  QVBoxLayout* column = makeColumn(form);
  column->addWidget(header);
  column->addWidget(pages, 1);
  auto* dialog = new FormDialog(parent, "Options", form, [&document, changes] {
    Recipe recipe = document.recipe();
    for (const auto& change : changes) change(recipe);
    document.setRecipe(recipe, "changing options");
  });
  dialog->resize(600, 520);
  dialog->open();
}

}  // namespace fusescope::ui
