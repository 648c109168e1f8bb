#include "ui/dialogs/values_dialog.h"

#include <QDialog>
#include <QHeaderView>
#include <QSpinBox>
#include <QTableView>

#include "model/error.h"
#include "model/units.h"
#include "ui/inspector/weight_card.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// The last axis that is longer than 1. A vector, or an axis too long to scroll along, wraps at 10.
std::int64_t gridWidthOf(Extents extents) {
  constexpr std::int64_t longest = 65'536;
  std::erase(extents, 1);
  return extents.size() < 2 || extents.back() == 0 || extents.back() > longest ? 10 : extents.back();
}

}  // namespace

ValuesModel::ValuesModel(Tensor tensor, QObject* parent)
    : QAbstractTableModel(parent), m_tensor(std::move(tensor)), m_width(gridWidthOf(m_tensor.extents())) {}

int ValuesModel::pageCount() const { return static_cast<int>((allRows() + rowsInPage - 1) / rowsInPage); }

void ValuesModel::setPage(int page) {
  beginResetModel();
  m_firstRow = page * rowsInPage;
  endResetModel();
}

int ValuesModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(std::min(rowsInPage, allRows() - m_firstRow));
}

int ValuesModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(m_width);
}

QVariant ValuesModel::data(const QModelIndex& index, int role) const {
  const std::int64_t element = (m_firstRow + index.row()) * m_width + index.column();
  if (!index.isValid() || element >= m_tensor.size()) return {};
  if (role == Qt::TextAlignmentRole) return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
  if (role != Qt::DisplayRole && role != Qt::ForegroundRole) return {};
  try {
    const QString text = elementText(m_tensor, element);
    if (role == Qt::DisplayRole) return text;
    if (text == "0") return colorOf(Tone::Faint);
    return colorOf(text.contains('n') ? Tone::Danger : Tone::Normal);  // "nan" and "inf"
  } catch (const Error&) {
    return {};  // its file has been written over, and the window offers to reload
  }
}

QVariant ValuesModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (role == Qt::TextAlignmentRole) return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
  if (role != Qt::DisplayRole) return {};
  if (orientation == Qt::Horizontal) return QString("+%1").arg(section);
  std::int64_t element = (m_firstRow + section) * m_width;
  Extents index = rowMajorStrides(m_tensor.extents());
  for (std::int64_t& axis : index) axis = std::exchange(element, element % axis) / axis;
  return shown(toString(index));
}

void openValuesDialog(QWidget* parent, const QString& name, const Tensor& tensor) {
  auto* dialog = new QDialog(parent);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle(name.simplified());
  auto* model = new ValuesModel(tensor, dialog);
  auto* grid = new QTableView;
  grid->setAccessibleName("Values");
  grid->setModel(model);
  grid->horizontalHeader()->setDefaultSectionSize(grid->fontMetrics().horizontalAdvance("-0.000000000") + 18);
  grid->verticalHeader()->setDefaultSectionSize(grid->fontMetrics().height() + 10);

  auto* page = new QSpinBox;
  page->setAccessibleName("Page");
  page->setRange(1, model->pageCount());
  page->setMinimumWidth(70);
  QObject::connect(page, &QSpinBox::valueChanged, model, [model](int number) { model->setPage(number - 1); });
  QFrame* footer = makeFrame("footer");
  QHBoxLayout* row = makeRow(footer, {14, 8, 14, 8}, 8);
  row->addWidget(new Label(shown(formatted("{}{}", nameOf(tensor.type()), toString(tensor.extents())))), 1);
  row->addWidget(new Label("Page", Tone::Muted));
  row->addWidget(page);
  row->addWidget(new Label("of " + shown(formatInteger(model->pageCount())), Tone::Muted));

  QVBoxLayout* column = makeColumn(dialog);
  column->addWidget(grid, 1);
  column->addWidget(footer);
  dialog->resize(920, 560);
  dialog->show();
}

}  // namespace fusescope::ui
