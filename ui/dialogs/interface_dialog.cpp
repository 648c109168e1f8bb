#include "ui/dialogs/interface_dialog.h"

#include <QLineEdit>

#include "ui/dialogs/form_dialog.h"
#include "ui/document/interface_edits.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/sheet.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// An untouched field gives back its bytes, which need not have been UTF-8.
std::string contentOf(const QLineEdit& field, const std::string& before) {
  if (field.text() == QString::fromStdString(before)) return before;
  if (field.text().trimmed().isEmpty()) throw badInput("{} cannot be empty.", field.accessibleName().toStdString());
  return field.text().trimmed().toStdString();
}

}  // namespace

void openInterfaceDialog(QWidget* parent, Document& document, ValueId value, bool isInput) {
  const Value edited = document.model().graph->values[value];
  const Shape shape = isInput ? edited.type.shape.value_or(Shape()) : Shape();
  auto* sheet = new Sheet;
  sheet->heading(iconOf("tensor"), shown(edited.name),
                 "The edit goes into the Recipe and the export. The file stays as it is.");
  sheet->section("Name");
  QLineEdit* name = makeField("Name", QString::fromStdString(edited.name));
  sheet->add(name);

  std::vector<QLineEdit*> axes;
  if (!shape.empty()) {
    auto* fields = new QWidget;
    QHBoxLayout* row = makeRow(fields, {}, 6);
    for (const Dim& size : shape)
      row->addWidget(
          axes.emplace_back(makeField(QString("Axis %1").arg(axes.size()), QString::fromStdString(size.toString()))));
    sheet->section("Dimensions");
    sheet->add(fields);
    sheet->note("A number fixes a dimension, and a name frees it.");
  }

  auto* dialog = new FormDialog(parent, isInput ? "Edit Input" : "Edit Output", sheet, [=, &document] {
    std::vector<std::string> sizes;
    sizes.reserve(axes.size());
    for (const QLineEdit* axis : axes) sizes.push_back(contentOf(*axis, shape[sizes.size()].toString()));
    document.setRecipe(withInterface(document, edited, contentOf(*name, edited.name), sizes),
                       isInput ? "editing an input" : "renaming an output");
  });
  dialog->setFixedWidth(500);
  name->selectAll();
  dialog->open();
}

}  // namespace fusescope::ui
