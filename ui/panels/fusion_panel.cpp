#include "ui/panels/fusion_panel.h"

#include <QHeaderView>
#include <QPainter>

#include "ui/document/workbench.h"
#include "ui/panels/fusion_model.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/table.h"

namespace fusescope::ui {

namespace {

/// Draws a hairline above each heading.
class FusionView : public ItemView {
 public:
  FusionView() : ItemView("Fusion") {}

 protected:
  void drawRow(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    ItemView::drawRow(painter, option, index);
    if (index.row() > 0 && index.data(Qt::FontRole).isValid())
      painter->fillRect(0, option.rect.top(), viewport()->width(), 1, currentTheme().border);
  }
};

}  // namespace

FusionPanel::FusionPanel(Workbench& workbench) {
  setWindowTitle("Fusion");
  auto* model = new FusionModel(workbench.document, workbench.planner, this);
  auto* view = new FusionView;
  view->setModel(model);
  view->setExpandsOnDoubleClick(false);  // two quick clicks on a checkbox are two toggles
  view->header()->setSectionResizeMode(FusionModel::Name, QHeaderView::Stretch);
  for (const int column : {FusionModel::Applied, FusionModel::Refused}) view->setColumnWidth(column, 62);

  const QString hint = "Untick a pattern to see what it is worth. Expand it for places and reasons.";
  Label* explanation = Label::wrapping(hint, Tone::Muted, Lettering::Small);
  explanation->setAlignment(Qt::AlignLeft | Qt::AlignTop);
  explanation->setMinimumHeight(2 * explanation->minimumSizeHint().height());
  explanation->setMaximumHeight(7 * explanation->minimumSizeHint().height());
  QFrame* footer = makeFrame("footer");
  makeColumn(footer, {14, 8, 12, 8})->addWidget(explanation);
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(view, 1);
  column->addWidget(footer);

  // A decision has no counts, so its text gets the whole width.
  const auto spanDecisions = [view, model](const QModelIndex& parent) {
    if (!view->isExpanded(parent)) return;
    for (int row = 0; row < model->rowCount(parent); ++row) view->setFirstColumnSpanned(row, parent, true);
  };
  connect(view, &QTreeView::expanded, this, spanDecisions);
  connect(model, &QAbstractItemModel::rowsInserted, this, spanDecisions);
  connect(view->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
          [=, &workbench](const QModelIndex& current) {
            explanation->setText(current.isValid() ? model->explain(current) : hint);
            if (const Decision* decision = model->decisionAt(current))
              workbench.document.select({.nodes = decision->nodes}, view);
          });
}

}  // namespace fusescope::ui
