#include "ui/widgets/cell.h"

#include <QPainter>
#include <QWidget>

#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

constexpr int detailRole = Qt::UserRole;
constexpr int barRole = Qt::UserRole + 1;
constexpr int barColorRole = Qt::UserRole + 2;

/// Leaves room on the right for a figure such as "12.5%".
void paintBar(QPainter& painter, const QRectF& area, double level, const QColor& color) {
  const double room = area.width() - painter.fontMetrics().horizontalAdvance("<0.1%") - 8;
  if (room < 8) return;
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(color);
  painter.drawRoundedRect(QRectF(area.left(), area.center().y() - 4, std::max(2.0, room * level), 8), 2, 2);
}

}  // namespace

QVariant Cell::data(int role) const {
  switch (role) {
    case Qt::DisplayRole: return text;
    case Qt::AccessibleTextRole: return (text + ' ' + detail).trimmed();
    case Qt::ToolTipRole:
      return plainToolTip(!toolTip.isEmpty() || number ? toolTip : (text + '\n' + detail).trimmed());
    case Qt::ForegroundRole: return colorOf(tone);
    case Qt::DecorationRole: return icon.isNull() ? QVariant() : QVariant(icon);
    case detailRole: return detail;
    case barRole: return bar ? QVariant(*bar) : QVariant();
    case barColorRole: return currentTheme().heat(0.3 + 0.7 * bar.value_or(0), barScale);
    default: return {};
  }
}

void CellDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
  QStyleOptionViewItem item = option;
  initStyleOption(&item, index);
  const QStyle* style = item.widget->style();
  QRect area = style->subElementRect(QStyle::SE_ItemViewItemText, &item, item.widget).adjusted(3, 0, -3, 0);
  const QString text = std::exchange(item.text, {}).simplified();
  style->drawControl(QStyle::CE_ItemViewItem, &item, painter, item.widget);

  painter->save();
  painter->setFont(item.font);
  if (const QVariant bar = index.data(barRole); bar.isValid()) {
    paintBar(*painter, area, bar.toDouble(), index.data(barColorRole).value<QColor>());
  }
  const auto write = [&](const QString& words, const QColor& color) {
    const QFontMetrics metrics = painter->fontMetrics();
    painter->setPen(color);
    painter->drawText(area, static_cast<int>(item.displayAlignment),
                      metrics.elidedText(words, Qt::ElideRight, area.width()));
    area.setLeft(area.left() + metrics.horizontalAdvance(words) + 8);
  };
  write(text, index.data(Qt::ForegroundRole).value<QColor>());
  if (area.width() > 24) write(index.data(detailRole).toString().simplified(), colorOf(Tone::Muted));
  painter->restore();
}

}  // namespace fusescope::ui
