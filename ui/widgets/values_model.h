#pragma once

#include <QAbstractTableModel>

#include "model/tensor.h"

namespace fusescope::ui {

/// A page of a tensor's elements. A row is a run along the last axis, and its header is its first element's index.
class ValuesModel : public QAbstractTableModel {
 public:
  static constexpr std::int64_t rowsInPage = 1000;

  ValuesModel(Tensor tensor, QObject* parent);

  [[nodiscard]] int pageCount() const;
  void setPage(int page);

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  [[nodiscard]] std::int64_t allRows() const { return (m_tensor.size() + m_width - 1) / m_width; }

  Tensor m_tensor;
  std::vector<std::string> m_strings;  ///< its elements, if they are text
  std::int64_t m_width;
  std::int64_t m_firstRow = 0;
};

}  // namespace fusescope::ui
