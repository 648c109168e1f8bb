#include <QFileInfo>
#include <QMenu>

#include "ui/dialogs/file_dialogs.h"
#include "ui/document/workbench.h"
#include "ui/panels/accuracy_panel.h"
#include "ui/widgets/choice_button.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

struct AccuracySide {
  std::filesystem::path Checker::Files::* field;
  QString usual;     ///< without a file
  QString question;  ///< for one
};

void offerAccuracySide(QMenu& menu, Checker& checker, const AccuracySide& side) {
  const auto use = [&checker, field = side.field](const std::filesystem::path& file) {
    Checker::Files files = checker.files();
    files.*field = file;
    checker.setFiles(files);
  };
  const std::filesystem::path& current = checker.files().*side.field;
  const bool isFolder = !current.empty() && QFileInfo(current).isDir();
  QWidget* window = menu.parentWidget()->window();
  addMenuChoice(menu, side.usual, current.empty(), [use] { use({}); });
  addMenuChoice(menu, side.question + " in a File…", !current.empty() && !isFolder, [window, side, use] {
    askWhatToOpen(window, side.question, "Recorded outputs (*.json *.npz *.npy *.pb)", use);
  });
  addMenuChoice(menu, side.question + " in a Folder…", isFolder,
                [window, side, use] { askForFolder(window, side.question, use); });
  menu.addSeparator();
}

void fillAccuracyFiles(QMenu& menu, Workbench& workbench) {
  menu.clear();
  offerAccuracySide(menu, workbench.checker,
                    {&Checker::Files::recorded, "Test This Recipe", "Test Another Runtime's Outputs"});
  offerAccuracySide(menu, workbench.checker,
                    {&Checker::Files::golden, "Against the Model in fp32", "Against Golden Outputs"});
  for (const bool everyTensor : {false, true}) {
    const QString title = everyTensor ? "Save Every Tensor for Polygraphy" : "Save the Outputs for Polygraphy";
    menu.addAction(title + "…", [window = menu.parentWidget()->window(), &workbench, title, everyTensor] {
      askWhereToSave(window, title, workbench.document.stem() + ".outputs", {"Polygraphy outputs (*.json)"},
                     [&workbench, everyTensor](const std::filesystem::path& file) {
                       workbench.exporter.saveOutputs(workbench.checker.examination(), file, everyTensor);
                     });
    });
  }
}

}  // namespace

QWidget* makeAccuracyFilesButton(Workbench& workbench) {
  QPushButton* button = makeButton(QString(), "small-menu", {});
  button->setAccessibleName("Reference and files");
  auto* menu = new QMenu(button);
  button->setMenu(menu);
  QObject::connect(menu, &QMenu::aboutToShow, menu, [menu, &workbench] { fillAccuracyFiles(*menu, workbench); });
  const auto name = [button, &checker = workbench.checker] {
    const auto nameOfFile = [button](const std::filesystem::path& file) {
      return withoutMnemonics(button->fontMetrics().elidedText(fromPath(file.filename()), Qt::ElideMiddle, 110));
    };
    const auto& [golden, recorded] = checker.files();
    button->setText((recorded.empty() ? "Against " : nameOfFile(recorded) + " against ") +
                    (golden.empty() ? "fp32" : nameOfFile(golden)));
  };
  QObject::connect(&workbench.checker, &Checker::changed, button, name);
  name();
  return button;
}

}  // namespace fusescope::ui
