#include <QMenuBar>

#include "ui/dialogs/options_dialog.h"
#include "ui/dialogs/shapes_dialog.h"
#include "ui/dialogs/tensor_dialog.h"
#include "ui/document/workbench.h"
#include "ui/views/views.h"
#include "ui/window/menus.h"
#include "ui/window/workspace.h"

namespace fusescope::ui {

void Menus::addRunMenu() {
  QMenu& menu = *m_window->menuBar()->addMenu("&Run");
  Measurer& measurer = m_workbench->measurer;
  Activities& activities = m_workbench->document.activities();
  m_buttons.profile = addForModel(menu, "&Profile", "play", QKeySequence("Ctrl+R"), [this, &measurer] {
    m_workbench->tuner.tuneIfAsked([&measurer] { measurer.profile(); });
  });
  QAction* cancel = add(menu, "&Cancel", "stop", QKeySequence("Ctrl+."), [&activities] { activities.cancel(); });
  cancel->setEnabled(false);
  connect(&activities, &Activities::changed, cancel,
          [cancel, &activities] { cancel->setEnabled(activities.current().has_value()); });

  m_buttons.live = add(menu, "&Live: Measure After Each Change", {}, QKeySequence("Ctrl+L"), {});
  m_buttons.live->setCheckable(true);
  m_buttons.live->setChecked(measurer.isLive());
  connect(m_buttons.live, &QAction::toggled, &measurer, &Measurer::setLive);
  menu.addSeparator();
  addForModel(menu, "Show the &Runs", "list", {}, [this] { m_workspace->showRuns(); });
  addForModel(menu, "Take &Notes", "edit", QKeySequence("Ctrl+Shift+N"), [this] { m_workspace->showNotes(); });
  menu.addSeparator();
  addTrainingCommands(menu);
  addDeviceCommands(menu);
  menu.addSeparator();
  addTensorCommands(menu);
  menu.addSeparator();
  m_buttons.shapes = addForModel(menu, "&Shapes and Samples…", "shapes", QKeySequence("Ctrl+I"),
                                 [this] { openShapesDialog(m_window, *m_workbench); });
  m_buttons.options = addForModel(menu, "&Options…", "options", QKeySequence("Ctrl+,"),
                                  [this] { openOptionsDialog(m_window, m_workbench->document); });
}

void Menus::addTensorCommands(QMenu& menu) {
  Document& document = m_workbench->document;
  Prober& prober = m_workbench->prober;
  addForModel(menu, "Look at the O&utputs…", {}, QKeySequence("Ctrl+Shift+T"),
              [&prober] { prober.probe(prober.outputs()); });
  QAction* look = add(menu, "Look at the Selection's &Values…", "tensor", QKeySequence("Ctrl+T"),
                      [&prober, &document] { prober.probe(prober.tensorsOf(document.selection())); });
  keepEnabling([look, &prober, &document] { look->setEnabled(!prober.tensorsOf(document.selection()).empty()); });
  connect(&m_workspace->views(), &Views::contextMenuOpening, look,
          [look](QMenu* context) { context->addAction(look); });
  connect(&prober, &Prober::probed, this, [this](const std::vector<NamedTensor>& tensors, const QString& source) {
    openTensorDialog(m_window, m_workbench->exporter, tensors, source, m_workbench->document.recipe().shaping.format);
  });
}

}  // namespace fusescope::ui
