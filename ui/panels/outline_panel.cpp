#include "ui/panels/outline_panel.h"

#include <QHeaderView>
#include <QScopedValueRollback>

#include "ui/document/workbench.h"
#include "ui/panels/outline_model.h"
#include "ui/views/views.h"

namespace fusescope::ui {
namespace {

/// The smallest item that holds the whole selection.
ItemId enclosingItem(const DiagramPtr& diagram, const Selection& selection) {
  if (selection.diagram == diagram) return selection.item;
  const std::vector<ItemId> items = diagram->itemsOf(selection.nodes);
  if (items.empty()) return none;
  ItemId item = items.front();
  while (!diagram->contains(item, items.back())) item = diagram->items[item].parent;
  return item;
}

}  // namespace

OutlinePanel::OutlinePanel(Workbench& workbench, Views& views)
    : ItemView("Outline"), m_workbench(&workbench), m_model(new OutlineModel(this)) {
  setWindowTitle("Outline");
  setPlaceholder("This view has nothing to list.");
  QTreeView::setModel(m_model);
  setHeaderHidden(true);
  header()->setStretchLastSection(true);

  connect(&views, &Views::diagramChanged, this, [this, &views] {
    const QScopedValueRollback following(m_isFollowing, true);
    m_model->setDiagram(views.diagram());
    // A model that is all in one module would otherwise show a single row.
    for (int row = 0; m_model->rowCount() <= 5 && row < m_model->rowCount(); ++row) expand(m_model->index(row, 0));
    followSelection();
  });
  connect(&workbench.document, &Document::selectionChanged, this, [this](const QObject* origin) {
    if (origin != this) followSelection();
  });
  connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, [this](const QItemSelection& selected) {
    if (m_isFollowing || selected.isEmpty()) return;
    m_workbench->select(m_model->diagram(), OutlineModel::itemAt(selected.front().topLeft()), this);
  });
  views.offerCommandsOn(*this);
}

void OutlinePanel::followSelection() {
  if (!m_model->diagram()) return;
  const QScopedValueRollback following(m_isFollowing, true);
  const QModelIndex index = m_model->indexOf(enclosingItem(m_model->diagram(), m_workbench->document.selection()));
  selectionModel()->setCurrentIndex(index, QItemSelectionModel::ClearAndSelect);
  scrollTo(index);
}

}  // namespace fusescope::ui
