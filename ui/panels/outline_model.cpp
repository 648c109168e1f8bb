#include "ui/panels/outline_model.h"

#include "ui/widgets/items.h"

namespace fusescope::ui {

void OutlineModel::setDiagram(DiagramPtr diagram) {
  beginResetModel();
  m_diagram = std::move(diagram);
  endResetModel();
}

ItemId OutlineModel::itemAt(const QModelIndex& index) {
  return index.isValid() ? static_cast<ItemId>(index.internalId()) : Diagram::root;
}

QModelIndex OutlineModel::indexOf(ItemId item) const {
  if (item == none || item == Diagram::root) return {};
  const std::vector<ItemId>& siblings = m_diagram->items[m_diagram->items[item].parent].children;
  return createIndex(static_cast<int>(std::ranges::lower_bound(siblings, item) - siblings.begin()), 0, item);
}

QModelIndex OutlineModel::index(int row, int column, const QModelIndex& parent) const {
  if (!hasIndex(row, column, parent)) return {};
  return createIndex(row, column, m_diagram->items[itemAt(parent)].children[row]);
}

QModelIndex OutlineModel::parent(const QModelIndex& child) const {
  return child.isValid() ? indexOf(m_diagram->items[itemAt(child)].parent) : QModelIndex();
}

int OutlineModel::rowCount(const QModelIndex& parent) const {
  return m_diagram ? static_cast<int>(m_diagram->items[itemAt(parent)].children.size()) : 0;
}

int OutlineModel::columnCount(const QModelIndex& /*parent*/) const { return 1; }

QVariant OutlineModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const Diagram::Item& item = m_diagram->items[itemAt(index)];
  Cell cell = cellOf(item);
  if (item.repeats > 1) cell.text += QString(" ×%1").arg(item.repeats);
  return cell.data(role);
}

}  // namespace fusescope::ui
