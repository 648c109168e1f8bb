#include "ui/widgets/table_model.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace fusescope::ui {

TableModel::TableModel(std::vector<Column> columns, QObject* parent)
    : QAbstractTableModel(parent), m_columns(std::move(columns)) {}

void TableModel::setColumns(std::vector<Column> columns) {
  m_columns = std::move(columns);
  emit headerDataChanged(Qt::Horizontal, 0, columnCount() - 1);
}

void TableModel::setRecords(int count, CellSource cells) {
  beginResetModel();
  m_cells = std::move(cells);
  arrange(count);
  endResetModel();
}

int TableModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(m_records.size());
}

int TableModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(m_columns.size());
}

int TableModel::alignmentOf(int column) const {
  return static_cast<int>(Qt::AlignVCenter | (m_columns[column].isFigure ? Qt::AlignRight : Qt::AlignLeft));
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  if (role == Qt::TextAlignmentRole) return alignmentOf(index.column());
  return m_cells(recordAt(index.row()), index.column()).data(role);
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) return {};
  const Column& column = m_columns[section];
  if (role == Qt::TextAlignmentRole) return alignmentOf(section);
  if (role == Qt::ToolTipRole) return column.help;
  if (role != Qt::DisplayRole) return {};
  if (section != m_sortColumn) return column.title;
  // The arrow goes on the free side, so that the title stays in line with its column.
  const QString arrow = m_sortOrder == Qt::AscendingOrder ? "↑" : "↓";
  return column.isFigure ? arrow + ' ' + column.title : column.title + ' ' + arrow;
}

void TableModel::sort(int column, Qt::SortOrder order) {
  emit layoutAboutToBeChanged();
  const std::vector<int> before = m_records;
  m_sortColumn = column;
  m_sortOrder = order;
  arrange(rowCount());
  for (const QModelIndex& old : persistentIndexList()) {
    changePersistentIndex(old, index(rowOf(before[old.row()]), old.column()));
  }
  emit layoutChanged();
}

void TableModel::arrange(int count) {
  m_records.resize(count);
  std::ranges::iota(m_records, 0);
  if (m_sortColumn >= 0) {
    std::vector<double> numbers(count);
    std::vector<QString> texts(count);
    for (int record = 0; record < count; ++record) {
      const Cell cell = m_cells(record, m_sortColumn);
      numbers[record] = cell.number.value_or(std::numeric_limits<double>::lowest());
      if (!cell.number) texts[record] = (cell.text + cell.detail).toCaseFolded();
    }
    std::ranges::stable_sort(m_records, [&](int a, int b) {
      if (m_sortOrder == Qt::DescendingOrder) std::swap(a, b);
      return numbers[a] != numbers[b] ? numbers[a] < numbers[b] : texts[a] < texts[b];
    });
  }
  m_rows.resize(count);
  for (int row = 0; row < count; ++row) m_rows[m_records[row]] = row;
}

}  // namespace fusescope::ui
