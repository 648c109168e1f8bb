#include "ui/widgets/values_model.h"

#include "model/error.h"
#include "profiler/tensor_output.h"
#include "ui/style/appearance.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// The last axis that is longer than 1. A vector, or an axis too long to scroll along, wraps at 10.
std::int64_t gridWidthOf(Extents extents) {
  constexpr std::int64_t longest = 65'536;
  std::erase(extents, 1);
  if (extents.size() >= 2 && extents.back() > 0 && extents.back() <= longest) return extents.back();
  return std::clamp<std::int64_t>(elementCount(extents), 1, 10);
}

}  // namespace

ValuesModel::ValuesModel(Tensor tensor, QObject* parent)
    : QAbstractTableModel(parent), m_tensor(std::move(tensor)), m_width(gridWidthOf(m_tensor.extents())) {
  if (m_tensor.type() == ElementType::String) m_strings = m_tensor.toStrings();
}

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
  if (!m_strings.empty()) {
    if (role == Qt::ToolTipRole) return plainToolTip(shown(m_strings[element]));
    return role == Qt::DisplayRole ? shown(m_strings[element]).replace('\n', "↵") : QVariant();
  }
  if (role == Qt::TextAlignmentRole) return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
  if (role != Qt::DisplayRole && role != Qt::ForegroundRole) return {};
  try {
    const QString text = shown(elementText(m_tensor, element));
    if (role == Qt::DisplayRole) return text;
    if (text == "0" || text == "false") return colorOf(Tone::Faint);
    return colorOf(text.contains('n') ? Tone::Danger : Tone::Normal);  // "nan" and "inf"
  } catch (const Error&) {
    return {};  // its file has been written over, and the window offers to reload
  }
}

QVariant ValuesModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (role == Qt::TextAlignmentRole) return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
  if (role != Qt::DisplayRole) return {};
  if (orientation == Qt::Horizontal) return QString("+%1").arg(section);
  return shown(indexText(m_tensor.extents(), (m_firstRow + section) * m_width));
}

}  // namespace fusescope::ui
