#include "ui/dialogs/file_dialogs.h"

#include <QFileDialog>
#include <QSettings>

#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

constexpr auto folderKey = "files/folder";

QFileDialog* makeFileDialog(QWidget* parent, const QString& title, const QStringList& filters,
                            const FileChosen& chosen) {
  auto* dialog = new QFileDialog(parent, title, QSettings().value(folderKey).toString());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setNameFilters(filters);
  dialog->resize(820, 520);
  QObject::connect(dialog, &QFileDialog::fileSelected, parent, [chosen](const QString& file) {
    QSettings().setValue(folderKey, QFileInfo(file).absolutePath());
    chosen(toPath(file));
  });
  return dialog;
}

QString extensionOf(const QString& filter) { return filter.section("*.", 1, 1).remove(')').trimmed(); }

}  // namespace

void askWhatToOpen(QWidget* parent, const QString& title, const QString& filter, const FileChosen& chosen) {
  QFileDialog* dialog = makeFileDialog(parent, title, {filter, "All files (*)"}, chosen);
  dialog->setFileMode(QFileDialog::ExistingFile);
  dialog->open();
}

void askWhereToSave(QWidget* parent, const QString& title, const QString& name, const QStringList& filters,
                    const FileChosen& chosen) {
  QFileDialog* dialog = makeFileDialog(parent, title, filters, chosen);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setDefaultSuffix(extensionOf(filters.front()));
  dialog->selectFile(name + '.' + dialog->defaultSuffix());
  QObject::connect(dialog, &QFileDialog::filterSelected, dialog,
                   [dialog](const QString& filter) { dialog->setDefaultSuffix(extensionOf(filter)); });
  dialog->open();
}

QString fileNameFrom(const QString& text) {
  QString name = text.right(80);
  for (QChar& letter : name) {
    if (!letter.isLetterOrNumber() && letter != '-' && letter != '.') letter = '_';
  }
  while (name.startsWith('_') || name.startsWith('.')) name.remove(0, 1);
  return name.isEmpty() ? "tensor" : name;
}

}  // namespace fusescope::ui
