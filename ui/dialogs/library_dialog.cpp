#include "ui/dialogs/library_dialog.h"

#include <QDir>
#include <QLineEdit>

#include "model/system/files.h"
#include "model/units.h"
#include "optimizer/shipping.h"
#include "profiler/shipping/library.h"
#include "ui/dialogs/file_dialogs.h"
#include "ui/dialogs/form_dialog.h"
#include "ui/document/exporter.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/sheet.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

constexpr int libraryFieldWidth = 380;

QComboBox* makeProcessorBox(const Shipping& shipping) {
  QComboBox* box = makeChoiceBox("Processor");
  box->addItem("This processor");
  for (const CpuLevel& level : cpuLevels()) {
    box->addItem(shown(level.name));
    const bool isUsual = shipping.level.empty() && shipping.architecture == level.architecture;
    if (shipping.level == level.name || (isUsual && box->currentIndex() == 0)) box->setCurrentIndex(box->count() - 1);
  }
  return box;
}

Shipping shippingAt(int choice) {
  if (choice == 0) return {};
  const CpuLevel& level = cpuLevels()[choice - 1];
  return {std::string(level.architecture), std::string(level.name)};
}

}  // namespace

void openLibraryDialog(QWidget* parent, Document& document, Exporter& exporter) {
  const Recipe& recipe = document.recipe();
  const std::string usualName = libraryNameFor(document.file());
  QComboBox* processor = makeProcessorBox(recipe.shipping);
  QLineEdit* name = makeField("Name", shown(usualName));
  // A sample's file is in the cache, where nobody would look.
  const std::filesystem::path beside = document.file().parent_path();
  const std::filesystem::path home = beside.parent_path() == cacheFolder() ? toPath(QDir::currentPath()) : beside;
  QLineEdit* folder = makeField("Folder", fromPath(home / (usualName + "_library")));
  auto* place = new QWidget;
  QHBoxLayout* row = makeRow(place, {}, 6);
  row->addWidget(folder, 1);
  row->addWidget(makeButton("Choose…", "", [folder] {
    askForFolder(folder, "Choose the Library's Folder",
                 [folder](const auto& path) { folder->setText(fromPath(path)); });
  }));
  for (QWidget* control : std::initializer_list<QWidget*>{processor, name, place})
    control->setFixedWidth(libraryFieldWidth);

  auto* sheet = new Sheet;
  sheet->heading(iconOf("code"), "Compiled library",
                 "A C library of this model's kernels, with its header, its weights, a CMake package and an example. "
                 "It needs nothing of Fusescope to run.");
  sheet->section("Built for", 12);
  sheet->fact("Processor", processor);
  sheet->fact("Threads", QString::number(Target::host(recipe.threads).threads));
  const auto profiles = std::ssize(recipe.shaping.profiles);
  sheet->fact("Shapes", profiles == 0 ? "Those of the run" : shown(counted(profiles, "shape profile")));
  sheet->section("Written as", 12);
  sheet->fact("Name", name);
  sheet->fact("Folder", place);

  auto* dialog = new FormDialog(parent, "Export Compiled Library", sheet, [=, &document, &exporter] {
    requireLibraryName(name->text().toStdString());
    if (folder->text().isEmpty()) throw badInput("Choose a folder.");
    Recipe chosen = document.recipe();
    chosen.shipping = shippingAt(processor->currentIndex());
    document.setRecipe(chosen, "choosing the library's processor");
    exporter.exportLibrary(toPath(folder->text()), name->text().toStdString(), chosen.shipping);
  });
  dialog->setFixedWidth(520);
  dialog->open();
}

}  // namespace fusescope::ui
