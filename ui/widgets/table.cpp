#include "ui/widgets/table.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>

#include "ui/widgets/controls.h"

namespace fusescope::ui {

ItemView::ItemView(const QString& name) {
  setObjectName(name);
  setAccessibleName(name);
  setItemDelegate(new CellDelegate(this));
  setUniformRowHeights(true);
  setIconSize({16, 16});
  setIndentation(15);
  setEditTriggers(NoEditTriggers);
  header()->setStretchLastSection(false);
  header()->setSectionsMovable(false);
  header()->setFont(fontOf(Lettering::Small));
}

void ItemView::setPlaceholder(const QString& text) {
  m_placeholder = text;
  viewport()->update();
}

void ItemView::paintEvent(QPaintEvent* event) {
  QTreeView::paintEvent(event);
  if (model() && model()->rowCount() > 0) return;
  QPainter painter(viewport());
  paintPlaceholder(painter, viewport()->rect(), m_placeholder);
}

Table::Table(const QString& name, const std::vector<Column>& columns)
    : ItemView(name), m_columns(columns), m_model(new TableModel(columns, this)) {
  QTreeView::setModel(m_model);
  setRootIsDecorated(false);
  for (int column = 0; column < std::ssize(columns); ++column) {
    if (columns[column].width > 0) {
      setColumnWidth(column, scaledToFont(columns[column].width));
    } else {
      header()->setSectionResizeMode(column, QHeaderView::Stretch);
    }
  }
  setHeaderHidden(columns.front().title.isEmpty());
  header()->setSortIndicator(-1, Qt::AscendingOrder);
  setSortingEnabled(!isHeaderHidden());
  header()->setSortIndicatorShown(false);  // the model puts an arrow in the title
}

void Table::setColumns(const std::vector<Column>& columns) {
  for (int column = 0; column < std::ssize(columns); ++column) {
    if (columns[column].width != m_columns[column].width) setColumnWidth(column, scaledToFont(columns[column].width));
  }
  m_columns = columns;
  m_model->setColumns(columns);
  fitColumns();
}

void Table::setRecords(int count, TableModel::CellSource cells) {
  const QScopedValueRollback following(m_isFollowing, true);
  const int scrolled = verticalScrollBar()->value();
  m_model->setRecords(count, std::move(cells));
  doItemsLayout();
  verticalScrollBar()->setValue(scrolled);
}

void Table::selectRecords(std::span<const int> records) {
  const QScopedValueRollback following(m_isFollowing, true);
  std::vector<int> rows;
  for (const int record : records) rows.push_back(m_model->rowOf(record));
  std::ranges::sort(rows);
  QItemSelection selection;
  for (const auto run : rows | std::views::chunk_by([](int a, int b) { return b == a + 1; })) {
    selection.select(m_model->index(run.front(), 0), m_model->index(run.back(), m_model->columnCount() - 1));
  }
  selectionModel()->select(selection, QItemSelectionModel::ClearAndSelect);
  if (rows.empty()) return;
  selectionModel()->setCurrentIndex(m_model->index(rows.front(), 0), QItemSelectionModel::NoUpdate);
  scrollTo(currentIndex());
}

std::vector<int> Table::selectedRecords() const {
  std::vector<int> records;
  for (const QItemSelectionRange& range : selectionModel()->selection()) {
    for (int row = range.top(); row <= range.bottom(); ++row) records.push_back(m_model->recordAt(row));
  }
  return records;
}

void Table::selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) {
  QTreeView::selectionChanged(selected, deselected);
  if (!m_isFollowing) emit picked(selectedRecords());
}

void Table::keyPressEvent(QKeyEvent* event) {
  if (event->matches(QKeySequence::Copy)) {
    copySelection();
  } else {
    QTreeView::keyPressEvent(event);
  }
}

void Table::resizeEvent(QResizeEvent* event) {
  fitColumns();
  QTreeView::resizeEvent(event);
}

void Table::fitColumns() {
  constexpr int roomForStretched = 250;
  int needed = 0;
  for (const Column& column : m_columns) {
    if (!column.isHidden) needed += scaledToFont(column.width > 0 ? column.width : roomForStretched);
  }
  for (int column = m_model->columnCount() - 1; column >= 0; --column) {
    const bool givesWay = m_columns[column].isOptional && !m_columns[column].isHidden && needed > width();
    setColumnHidden(column, givesWay || m_columns[column].isHidden);
    if (givesWay) needed -= scaledToFont(m_columns[column].width);
  }
}

void Table::copySelection() const {
  QStringList lines;
  for (const int record : selectedRecords()) {
    QStringList cells;
    for (int column = 0; column < m_model->columnCount(); ++column) {
      if (m_columns[column].isHidden) continue;
      cells << m_model->index(m_model->rowOf(record), column).data(Qt::AccessibleTextRole).toString().simplified();
    }
    lines << cells.join('\t');
  }
  QApplication::clipboard()->setText(lines.join('\n'));
}

}  // namespace fusescope::ui
