#pragma once

#include <QAbstractItemModel>

#include "renderers/diagram.h"

namespace fusescope::ui {

/// A Diagram's tree of blocks. It copies nothing: an index holds its item's id.
class OutlineModel : public QAbstractItemModel {
 public:
  using QAbstractItemModel::QAbstractItemModel;

  [[nodiscard]] const DiagramPtr& diagram() const { return m_diagram; }
  void setDiagram(DiagramPtr diagram);
  [[nodiscard]] static ItemId itemAt(const QModelIndex& index);
  [[nodiscard]] QModelIndex indexOf(ItemId item) const;

  [[nodiscard]] QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  [[nodiscard]] QModelIndex parent(const QModelIndex& child) const override;
  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;

 private:
  DiagramPtr m_diagram;
};

}  // namespace fusescope::ui
