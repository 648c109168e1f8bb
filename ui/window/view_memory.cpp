#include "ui/window/view_memory.h"

#include "ui/canvas/canvas.h"
#include "ui/document/workbench.h"
#include "ui/views/views.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

ViewMemory::ViewMemory(Workbench& workbench, Views& views) : QObject(&views), m_workbench(&workbench), m_views(&views) {
  workbench.keeper.setViewSource([this] { return current(); });
  connect(&workbench.document, &Document::wasRead, this, [this](const Reading& reading) {
    m_wanted.reset();
    if (!reading.workspaceFile.empty()) restore(reading.workspace.view);
  });
  connect(&views, &Views::diagramChanged, this, &ViewMemory::restorePlace);
}

ViewState ViewMemory::current() const {
  if (m_wanted && shown(m_wanted->tab) == Views::titles()[static_cast<int>(m_views->view())]) return *m_wanted;
  ViewState view{Views::titles()[static_cast<int>(m_views->view())].toStdString(),
                 Colouring::titles()[static_cast<int>(m_workbench->colouring.by())].toStdString(),
                 m_workbench->document.selection().nodes};
  const Canvas& canvas = *m_views->canvas();
  if (!canvas.scene() || canvas.diagram() != m_views->diagram()) return view;
  for (ItemId id = 1; id < std::ssize(canvas.diagram()->items); ++id) {
    if (canvas.scene()->folds.isOpen(id)) view.openBlocks.push_back(id);
  }
  const QPointF middle = canvas.camera().toScene(QRectF(canvas.rect()).center());
  view.zoom = canvas.zoom();
  view.x = middle.x();
  view.y = middle.y();
  return view;
}

void ViewMemory::restore(const ViewState& view) {
  // The other model of a comparison, and the file of a colouring, are not in a workspace.
  const auto tab = Views::titles().indexOf(shown(view.tab));
  const auto by = Colouring::titles().indexOf(shown(view.colourBy));
  if (by >= 0 && by != static_cast<int>(Colouring::By::File))
    m_workbench->colouring.restore(static_cast<Colouring::By>(by));
  std::vector<NodePath> nodes = view.selection;
  std::erase_if(nodes, [this](const NodePath& node) { return !m_workbench->document.outline()->contains(node); });
  m_workbench->document.select({.nodes = std::move(nodes)});
  if (tab < 0 || tab == static_cast<int>(Views::View::Compare)) return;
  m_views->setView(static_cast<Views::View>(tab));
  if (view.zoom > 0) m_wanted = view;
}

void ViewMemory::restorePlace() {
  Canvas& canvas = *m_views->canvas();
  if (!m_wanted || !canvas.diagram()) return;
  const ViewState view = *std::exchange(m_wanted, std::nullopt);
  if (shown(view.tab) != Views::titles()[static_cast<int>(m_views->view())]) return;
  const Diagram& diagram = *canvas.diagram();
  Folds folds = Folds::toDepth(diagram, 0);
  for (const ItemId block : view.openBlocks) {
    if (block < std::ssize(diagram.items)) folds.setOpen(diagram, block, true);
  }
  canvas.showPlace(std::move(folds), {view.x, view.y}, view.zoom);
}

}  // namespace fusescope::ui
