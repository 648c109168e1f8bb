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
  QObject::connect(dialog, &QFileDialog::filesSelected, parent, [chosen](const QStringList& files) {
    if (files.isEmpty()) return;
    QSettings().setValue(folderKey, QFileInfo(files.front()).absolutePath());
    if (chosen) chosen(toPath(files.front()));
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

void askForFolder(QWidget* parent, const QString& title, const FileChosen& chosen) {
  QFileDialog* dialog = makeFileDialog(parent, title, {"All files (*)"}, chosen);
  dialog->setFileMode(QFileDialog::Directory);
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

QStringList drawingFilters() { return {"SVG picture (*.svg)", "PNG image (*.png)", "PDF document (*.pdf)"}; }

void askForSamples(QWidget* parent, bool isFolder, const std::function<void(std::vector<std::string>)>& chosen) {
  const QStringList filters{"Tensors and pictures (*.npy *.npz *.pb *.bin *.raw *.json *.png *.jpg *.jpeg)",
                            "All files (*)"};
  QFileDialog* dialog = makeFileDialog(parent, isFolder ? "Choose a Folder of Samples" : "Choose Samples", filters, {});
  dialog->setFileMode(isFolder ? QFileDialog::Directory : QFileDialog::ExistingFiles);
  QObject::connect(dialog, &QFileDialog::filesSelected, parent, [chosen](const QStringList& files) {
    std::vector<std::string> sources;
    for (const QString& file : files) sources.push_back(toPath(file).string());
    chosen(std::move(sources));
  });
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
