#include "ui/panels/fusion_panel.h"

#include <QCheckBox>
#include <QHeaderView>
#include <QMouseEvent>
#include <QPainter>

#include "ui/document/workbench.h"
#include "ui/panels/fusion_model.h"
#include "ui/style/appearance.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/table.h"

namespace fusescope::ui {
namespace {

/// Selects the pattern or the place that the user goes to. Ticking a checkbox leaves the selection alone, so that the
/// cluster being watched stays in the inspector.
class FusionView : public ItemView {
 public:
  FusionView(FusionModel& model, Document& document) : ItemView("Fusion"), m_model(&model), m_document(&document) {
    setModel(&model);
    setExpandsOnDoubleClick(false);  // two quick clicks on a checkbox are two toggles
    header()->setSectionResizeMode(FusionModel::Name, QHeaderView::Stretch);
    for (const int column : {FusionModel::Applied, FusionModel::Refused}) setColumnWidth(column, scaledToFont(68));
    // Headings and decisions have no counts, so their text gets the whole width.
    for (int row = 0; row < model.rowCount(); ++row)
      setFirstColumnSpanned(row, {}, !model.switchAt(model.index(row, 0)));
    connect(this, &QTreeView::expanded, this, &FusionView::spanChildren);
    connect(&model, &QAbstractItemModel::rowsInserted, this, &FusionView::spanChildren);
  }

 protected:
  /// With a hairline above each heading but the first.
  void drawRow(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    ItemView::drawRow(painter, option, index);
    if (indexAbove(index).isValid() && index.data(Qt::FontRole).isValid())
      painter->fillRect(0, option.rect.top(), viewport()->width(), 1, currentTheme().border);
  }

  void mouseReleaseEvent(QMouseEvent* event) override {
    const int steps = m_document->undoStack().index();
    const QModelIndex index = indexAt(event->pos());
    const bool isOnRow = visualRect(index).contains(event->pos());  // and not on its chevron
    ItemView::mouseReleaseEvent(event);
    if (isOnRow && m_document->undoStack().index() == steps) present(currentIndex());
  }

  void keyPressEvent(QKeyEvent* event) override {
    const QModelIndex before = currentIndex();
    ItemView::keyPressEvent(event);
    if (currentIndex() != before) present(currentIndex());
  }

 private:
  void spanChildren(const QModelIndex& parent) {
    if (!isExpanded(parent)) return;
    for (int row = 0; row < m_model->rowCount(parent); ++row) setFirstColumnSpanned(row, parent, true);
  }

  void present(const QModelIndex& index) {
    if (const Decision* decision = m_model->decisionAt(index)) m_document->select({.nodes = decision->nodes}, this);
    if (const FusionSwitch* rule = m_model->switchAt(index))
      m_document->select({.pattern = std::string(rule->name)}, this);
  }

  FusionModel* m_model;
  Document* m_document;
};

}  // namespace

FusionPanel::FusionPanel(Workbench& workbench) {
  setWindowTitle("Fusion");
  auto* model = new FusionModel(workbench.document, workbench.planner, this);
  auto* view = new FusionView(*model, workbench.document);

  auto* all = new QCheckBox("All patterns");
  all->setToolTip("Lists those that match nothing in this model too");
  const auto filter = [=] {
    const auto rows = std::views::iota(0, model->rowCount());
    const auto concernsModel = std::bind_front(&FusionModel::concernsModel, model);
    const bool showsAll = all->isChecked() || std::ranges::none_of(rows, concernsModel);
    for (const int row : rows) view->setRowHidden(row, {}, !showsAll && !concernsModel(row));
  };
  connect(all, &QCheckBox::toggled, view, filter);
  connect(model, &QAbstractItemModel::dataChanged, view, [filter](const QModelIndex& first) {
    if (!first.parent().isValid()) filter();
  });

  Ranker& ranker = workbench.ranker;
  QPushButton* measure = makeButton("Measure each", "small", [&ranker] { ranker.measure(); });
  measure->setToolTip("Switches each pattern off in turn, and ranks them by what they gain");
  connect(&ranker, &Ranker::changed, measure, [measure, &ranker] { measure->setEnabled(!ranker.isBusy()); });

  QHBoxLayout* row = stackOnFooter(this, view);
  row->addWidget(measure);
  row->addStretch();
  row->addWidget(all);
}

}  // namespace fusescope::ui
