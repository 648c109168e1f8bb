#include <QMenuBar>

#include "resources/samples/samples.h"
#include "ui/canvas/canvas.h"
#include "ui/dialogs/file_dialogs.h"
#include "ui/dialogs/library_dialog.h"
#include "ui/document/autosaves.h"
#include "ui/document/recent_files.h"
#include "ui/document/workbench.h"
#include "ui/panels/timeline_panel.h"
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
constexpr auto workspaceFilter = "Workspace (*.fusescope)";
constexpr auto recipeFilter = "Recipe (*.json)";

}  // namespace

void Menus::addFileMenu() {
  QMenu& menu = *m_window->menuBar()->addMenu("&File");
  Document& document = m_workbench->document;
  m_buttons.open = add(menu, "&Open…", "open", QKeySequence::Open, [this, &document] {
    askWhatToOpen(m_window, "Open Model or Workspace",
                  QString(anyModelFilter).replace(" (", " or workspace (*.fusescope "),
                  [&document](const auto& file) { document.open(file); });
  });
  addRecentFiles(*menu.addMenu("Open &Recent"));
  addUnsavedWork(*menu.addMenu("Open &Unsaved Work"));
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
    askWhereToSave(m_window, "Save Recipe", document.stem() + ".recipe", {recipeFilter},
                   [this](const auto& file) { m_workbench->exporter.saveRecipe(file); });
  });
  addForModel(menu, "Save &Workspace As…", {}, QKeySequence("Ctrl+Shift+S"), [this, &document] {
    askWhereToSave(m_window, "Save Workspace", document.stem(), {workspaceFilter},
                   [this](const auto& file) { m_workbench->keeper.saveAs(file); });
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
      add(menu, withoutMnemonics(file), {}, {}, [this, file] { m_workbench->document.open(toPath(file)); });
    }
    menu.setEnabled(!files.isEmpty());
    menu.addSeparator();
    add(menu, "Clear the List", {}, {}, [&menu] {
      RecentFiles::clear();
      menu.setEnabled(false);
    });
  };
  connect(&m_workbench->keeper, &Keeper::fileChanged, this, [this, refill] {
    const std::filesystem::path& workspace = m_workbench->keeper.file();
    RecentFiles::add(fromPath(workspace.empty() ? m_workbench->document.file() : workspace));
    refill();
  });
  refill();
}

void Menus::addUnsavedWork(QMenu& menu) {
  connect(&menu, &QMenu::aboutToShow, this, [this, &menu] {
    menu.clear();
    for (const Autosave::Entry& entry : Autosave::list()) {
      menu.addAction(withoutMnemonics(entry.modelName) + entry.time.toString(", d MMM HH:mm"), this,
                     [this, file = entry.file] { m_workbench->document.open(file); });
    }
    if (menu.isEmpty()) menu.addAction("None")->setEnabled(false);
  });
}

void Menus::askForReport() {
  auto subject = m_workbench->journal.report();
  if (!subject) {
    emit m_workbench->document.noticed({.text = "A report is of a run, and this export of the model has none yet.",
                                        .actionText = "Profile",
                                        .action = [this] { m_workbench->measurer.profile(); }});
    return;
  }
  if (const Ranker& ranker = m_workbench->ranker; ranker.recipe() == subject->first.run->recipe)
    subject->first.ranking = ranker.ranking();
  if (const DeviceComparer& devices = m_workbench->deviceComparer; devices.isOf(*subject->first.run))
    subject->first.devices = *devices.comparison();
  if (const Explainer& explainer = m_workbench->explainer; explainer.explanation() && !explainer.isStale())
    subject->first.explanation = *explainer.explanation();
  if (const auto& search = m_workbench->searcher.result(); search && search->best) {
    if (search->trials[*search->best].recipe.precisions == subject->second.recipe.precisions)
      subject->first.search = *search;
  }
  askWhereToSave(m_window, "Export Report", m_workbench->document.stem() + ".report",
                 {"HTML page (*.html)", "Markdown (*.md)", "CSV of the clusters (*.csv)", "JSON (*.json)"},
                 [this, subject = *subject](const auto& file) {
                   m_workbench->exporter.exportReport(subject.first, subject.second, file);
                 });
}

void Menus::addExports(QMenu& menu) {
  QAction* exportModel = addForModel(menu, "Optimized &Model…", {}, QKeySequence("Ctrl+E"), [this] {
    askWhereToSave(m_window, "Export Optimized Model", m_workbench->document.stem() + ".optimized", {modelFilter},
                   [this](const auto& file) { m_workbench->exporter.exportModel(file); });
  });
  connect(&m_workbench->document, &Document::modelChanged, this, [&document = m_workbench->document, exportModel] {
    if (document.recipe().edits.keptNodes.empty()) return;
    emit document.noticed({.text = "This is the part that you cut out. Undo brings back the whole model.",
                           .actionText = "Export it…",
                           .action = [exportModel] { exportModel->trigger(); }});
  });
  addForModel(menu, "Compiled &Library…", {}, {},
              [this] { openLibraryDialog(m_window, m_workbench->document, m_workbench->exporter); });
  addForModel(menu, "&Report…", {}, QKeySequence("Ctrl+Shift+R"), [this] { askForReport(); });
  addForModel(menu, "&Trace of a Run…", {}, {}, [this] { askForTrace(m_window, *m_workbench); });
  const auto exportPicture = [this](bool onlyInView) {
    const Canvas* canvas = m_workspace->views().canvas();
    if (!canvas->diagram()) {
      emit m_workbench->document.noticed({Notice::Kind::Warning, "This view has no graph to export."});
      return;
    }
    askWhereToSave(m_window, "Export Picture", m_workbench->document.stem(), drawingFilters() << "Graphviz DOT (*.dot)",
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
