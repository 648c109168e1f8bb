#include <QMenuBar>

#include "resources/samples/samples.h"
#include "ui/canvas/canvas.h"
#include "ui/dialogs/file_dialogs.h"
#include "ui/document/recent_files.h"
#include "ui/document/workbench.h"
#include "ui/views/views.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/strings.h"
#include "ui/window/menus.h"
#include "ui/window/workspace.h"

namespace fusescope::ui {
namespace {

constexpr auto modelFilter = "ONNX model (*.onnx)";
constexpr auto anyModelFilter =
    "ONNX model (*.onnx *.onnxtxt *.onnxtext *.onnxjson *.textproto *.prototxt *.pbtxt *.txtpb)";
constexpr auto recipeFilter = "Recipe (*.json)";

}  // namespace

void Menus::addFileMenu() {
  QMenu& menu = *m_window->menuBar()->addMenu("&File");
  Document& document = m_workbench->document;
  m_buttons.open = add(menu, "&Open…", "open", QKeySequence::Open, [this, &document] {
    askWhatToOpen(m_window, "Open Model", anyModelFilter, [&document](const auto& file) { document.open(file); });
  });
  addRecentFiles(*menu.addMenu("Open &Recent"));
  QMenu& sampleMenu = *menu.addMenu("Open &Sample");
  for (const samples::Sample& sample : samples::all) {
    add(sampleMenu, shown(sample.title), shown(sample.name), {}, [&] { document.open(sample); });
  }
  addForModel(menu, "Re&load", "reload", Qt::Key_F5, [&document] { document.reload(); });
  addForModel(menu, "&Compare With…", "compare", QKeySequence("Ctrl+D"), [this] {
    askWhatToOpen(m_window, "Compare With", anyModelFilter,
                  [this](const auto& file) { m_workbench->comparer.compareWith(file); });
  });
  addForModel(menu, "&Import a Profile from ONNX Runtime…", {}, {}, [this] {
    askWhatToOpen(m_window, "Import a Profile", "ONNX Runtime profile (*.json)",
                  [this](const auto& file) { m_workbench->colouring.importProfile(file); });
  });

  menu.addSeparator();
  addForModel(menu, "Use Inputs from Files…", {}, {}, [this, &document] {
    askForSamples(m_window, false,
                  [&document](std::vector<std::string> sources) { document.setSamples({std::move(sources)}); });
  });
  addForModel(menu, "Open Recipe…", {}, QKeySequence("Ctrl+Shift+O"), [this, &document] {
    askWhatToOpen(m_window, "Open Recipe", recipeFilter, [&document](const auto& file) { document.openRecipe(file); });
  });
  addForModel(menu, "Save Recipe…", "save", QKeySequence::Save, [this, &document] {
    askWhereToSave(m_window, "Save Recipe", fromPath(document.file().stem()) + ".recipe", {recipeFilter},
                   [this](const auto& file) { m_workbench->exporter.saveRecipe(file); });
  });
  m_buttons.exports = menu.addMenu(iconOf("export"), "&Export");
  addExports(*m_buttons.exports);

  menu.addSeparator();
  add(menu, "&Quit", {}, QKeySequence("Ctrl+Q"), [this] { m_window->close(); });
}

void Menus::addRecentFiles(QMenu& menu) {
  const auto refill = [this, &menu] {
    for (QAction* old : menu.actions()) {
      menu.removeAction(old);
      old->deleteLater();  // it may be the one that was triggered
    }
    const QStringList files = RecentFiles::list();
    for (const QString& file : files) {
      add(menu, QString(file).replace('&', "&&"), {}, {}, [this, file] { m_workbench->document.open(toPath(file)); });
    }
    menu.setEnabled(!files.isEmpty());
    menu.addSeparator();
    add(menu, "Clear the List", {}, {}, [&menu] {
      RecentFiles::clear();
      menu.setEnabled(false);
    });
  };
  connect(&m_workbench->document, &Document::opened, this, [this, refill] {
    RecentFiles::add(fromPath(m_workbench->document.file()));
    refill();
  });
  refill();
}

void Menus::addExports(QMenu& menu) {
  const auto stem = [this] { return fromPath(m_workbench->document.file().stem()); };
  QAction* exportModel = addForModel(menu, "Optimized &Model…", {}, QKeySequence("Ctrl+E"), [this, stem] {
    askWhereToSave(m_window, "Export Optimized Model", stem() + ".optimized", {modelFilter},
                   [this](const auto& file) { m_workbench->exporter.exportModel(file); });
  });
  connect(&m_workbench->document, &Document::modelChanged, this, [&document = m_workbench->document, exportModel] {
    if (document.recipe().edits.keptNodes.empty()) return;
    emit document.noticed({.text = "This is the part that you cut out. Undo brings back the whole model.",
                           .actionText = "Export it…",
                           .action = [exportModel] { exportModel->trigger(); }});
  });
  const auto exportPicture = [this, stem](bool onlyInView) {
    const Canvas* canvas = m_workspace->views().canvas();
    if (!canvas->diagram()) {
      emit m_workbench->document.noticed({Notice::Kind::Warning, "This view has no graph to export."});
      return;
    }
    askWhereToSave(m_window, "Export Picture", stem(),
                   {"SVG picture (*.svg)", "PNG image (*.png)", "PDF document (*.pdf)", "Graphviz DOT (*.dot)"},
                   [this, picture = canvas->picture(onlyInView)](const auto& file) {
                     m_workbench->exporter.exportPicture(picture, file);
                   });
  };
  menu.addSeparator();
  addForModel(menu, "Picture of the &Whole Graph…", {}, QKeySequence("Ctrl+Shift+E"),
              [exportPicture] { exportPicture(false); });
  addForModel(menu, "Picture of What Is in &View…", {}, {}, [exportPicture] { exportPicture(true); });
}

}  // namespace fusescope::ui
