#pragma once

#include <QTreeView>
#include <span>
#include <vector>

#include "ui/widgets/table_model.h"

namespace fusescope::ui {

/// A tree or list in the window's style, which says what to do next while it is empty.
class ItemView : public QTreeView {
 public:
  explicit ItemView(const QString& name);

  void setPlaceholder(const QString& text);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QString m_placeholder;
};

/// A view with a TableModel of its own. It has a header, and sorts, if its columns have titles.
class Table : public ItemView {
  Q_OBJECT

 public:
  Table(const QString& name, const std::vector<Column>& columns);

  /// Other titles and widths for the same columns, or others hidden.
  void setColumns(const std::vector<Column>& columns);
  /// Keeps the scroll position.
  void setRecords(int count, TableModel::CellSource cells);
  /// Selects these records and scrolls to the first. Emits nothing.
  void selectRecords(std::span<const int> records);
  [[nodiscard]] std::vector<int> selectedRecords() const;

 signals:
  /// The user changed the selection.
  void picked(const std::vector<int>& records);

 protected:
  void selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) override;
  void keyPressEvent(QKeyEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  void fitColumns();
  void copySelection() const;

  std::vector<Column> m_columns;
  TableModel* m_model;
  bool m_isFollowing = false;
};

}  // namespace fusescope::ui
