#pragma once

#include <QAbstractTableModel>
#include <functional>
#include <vector>

#include "ui/widgets/cell.h"

namespace fusescope::ui {

struct Column {
  QString title;
  int width = 0;  ///< 0 shares what the others leave
  bool isFigure = false;
  QString help;
  bool isOptional = false;  ///< gives way, from the right, where the table is narrow
  bool isHidden = false;
};

/// A sortable table whose cells are made only as they are shown. A "record" is a row's place before sorting.
class TableModel : public QAbstractTableModel {
 public:
  using CellSource = std::function<Cell(int record, int column)>;

  TableModel(std::vector<Column> columns, QObject* parent);

  /// As many as it has had from the start.
  void setColumns(std::vector<Column> columns);
  /// `cells` must keep alive all that it reads.
  void setRecords(int count, CellSource cells);
  [[nodiscard]] int recordAt(int row) const { return m_records[row]; }
  [[nodiscard]] int rowOf(int record) const { return m_rows[record]; }

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
  void sort(int column, Qt::SortOrder order) override;

 private:
  void arrange(int count);
  [[nodiscard]] int alignmentOf(int column) const;

  std::vector<Column> m_columns;
  CellSource m_cells;
  std::vector<int> m_records;  ///< by row
  std::vector<int> m_rows;     ///< by record
  int m_sortColumn = -1;
  Qt::SortOrder m_sortOrder = Qt::AscendingOrder;
};

}  // namespace fusescope::ui
