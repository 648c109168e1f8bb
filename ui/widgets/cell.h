#pragma once

#include <QIcon>
#include <QStyledItemDelegate>
#include <QVariant>
#include <optional>

#include "ui/style/appearance.h"

namespace fusescope::ui {

/// All that one place in a list or table shows.
struct Cell {
  QString text;
  QString detail;  ///< follows the text, muted
  Tone tone = Tone::Normal;
  QIcon icon;
  QString toolTip;               ///< plain text; by default the text and the detail
  std::optional<double> number;  ///< what it sorts by, in place of its text
  std::optional<double> bar;     ///< from 0 to 1
  HeatScale barScale = HeatScale::Warm;

  /// A dash in the place of a figure, which sorts as `number`.
  static Cell absent(double number) { return {.text = "–", .tone = Tone::Faint, .number = number}; }

  /// For QAbstractItemModel::data.
  [[nodiscard]] QVariant data(int role) const;
};

/// Paints a Cell's detail and bar.
class CellDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
};

}  // namespace fusescope::ui
