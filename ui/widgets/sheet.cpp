#include "ui/widgets/sheet.h"

#include <QGridLayout>
#include <QTimer>

#include "model/units.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// Text is set in from the sheet's edge by this much more than a link's highlight is.
constexpr int sheetInset = 7;

}  // namespace

Sheet::Sheet() : m_column(makeColumn(nullptr)) {
  setRole(this, "panel");
  QVBoxLayout* outer = makeColumn(this, {9, 14, 9, 16});
  outer->addLayout(m_column);
  outer->addStretch(1);
}

void Sheet::heading(const QIcon& icon, const QString& title, const QString& subtitle) {
  QHBoxLayout* row = makeRow(nullptr, {sheetInset - 2, 0, sheetInset, 2}, 6);
  row->addWidget(makeEmblem(icon, 20), 0, Qt::AlignTop);
  Label* label = Label::wrapping(title.left(200), Tone::Normal, Lettering::Title);
  label->setObjectName("heading");
  row->addWidget(label, 1);
  m_column->addLayout(row);
  if (!subtitle.isEmpty()) note(subtitle.left(400));
}

void Sheet::section(const QString& title, int nameLength) {
  m_nameLength = nameLength;
  m_column->addSpacing(15);
  add(new Label(title, Tone::Muted, Lettering::Caption));
}

void Sheet::figures(const std::vector<Figure>& figures) {
  auto* grid = new QGridLayout;
  grid->setContentsMargins(sheetInset, 9, sheetInset, 0);
  grid->setSpacing(6);
  for (int place = 0; const Figure& figure : figures) {
    QFrame* tile = makeFrame("tile");
    tile->setToolTip(plainToolTip(figure.help));
    tile->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    QVBoxLayout* column = makeColumn(tile, {10, 7, 8, 7});
    column->addWidget(new Label(figure.caption, Tone::Muted, Lettering::Small));
    column->addWidget(new Label(figure.value, figure.tone, Lettering::Title));
    grid->addWidget(tile, place / 2, place % 2);
    ++place;
  }
  m_column->addLayout(grid);
}

void Sheet::fact(const QString& name, const QString& value, const QString& help, Tone tone,
                 const std::function<void()>& clicked) {
  QHBoxLayout* row = makeRow(nullptr, {sheetInset, 2, sheetInset, 2}, 10);
  auto* key = new Label(name, Tone::Muted);
  Label* content = Label::wrapping(value.left(600), tone);
  for (Label* label : {key, content}) label->setToolTip(plainToolTip(help));
  key->setFixedWidth(key->fontMetrics().horizontalAdvance('x') * m_nameLength);
  if (clicked) content->makeLink(clicked);
  content->setAlignment(Qt::AlignLeft | Qt::AlignTop);
  row->addWidget(key, 0, Qt::AlignTop);
  row->addWidget(content, 1);
  m_column->addLayout(row);
}

void Sheet::fact(const QString& name, QWidget* control) {
  QHBoxLayout* row = makeRow(nullptr, {sheetInset, 2, sheetInset, 2}, 10);
  auto* key = new Label(name, Tone::Muted);
  key->setFixedWidth(key->fontMetrics().horizontalAdvance('x') * m_nameLength);
  row->addWidget(key);
  row->addWidget(control);
  row->addStretch();
  m_column->addLayout(row);
}

void Sheet::note(const QString& text, Tone tone) { add(Label::wrapping(text, tone)); }

void Sheet::smallPrint(const QString& text, Tone tone) { add(Label::wrapping(text, tone, Lettering::Small)); }

void Sheet::link(const Cell& cell, const std::function<void()>& clicked) {
  QPushButton* button = makeButton({}, "row", clicked);
  button->setAccessibleName(cell.data(Qt::AccessibleTextRole).toString());
  button->setToolTip(cell.data(Qt::ToolTipRole).toString());
  button->setCursor(Qt::PointingHandCursor);
  QHBoxLayout* row = makeRow(button, {cell.icon.isNull() ? sheetInset : sheetInset - 2, 0, sheetInset, 0}, 5);
  if (!cell.icon.isNull()) row->addWidget(makeEmblem(cell.icon, 16));
  auto* text = new Label(cell.text, cell.tone);
  auto* detail = new Label(cell.detail, Tone::Muted, Lettering::Small);
  text->setElideMode(Qt::ElideMiddle);
  detail->setElideMode(Qt::ElideLeft);
  detail->setMinimumWidth(detail->fontMetrics().horizontalAdvance(cell.detail.right(8)) + 2);  // a time is never cut
  detail->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  row->addWidget(text);
  row->addStretch();
  row->addSpacing(4);
  row->addWidget(detail);
  m_column->addWidget(button);
}

void Sheet::control(const Cell& cell, QWidget* control, const std::function<void()>& clicked) {
  QHBoxLayout* row = makeRow(nullptr, {sheetInset, 2, sheetInset, 2}, 6);
  auto* text = new Label(cell.text, cell.tone);
  text->setElideMode(Qt::ElideMiddle);
  text->setToolTip(plainToolTip(cell.toolTip));
  if (clicked) text->makeLink(clicked);
  row->addWidget(text);
  auto* detail = new Label(cell.detail, Tone::Muted, Lettering::Small);
  detail->setMinimumWidth(detail->fontMetrics().horizontalAdvance(cell.detail.left(5)) + 2);  // a count is never cut
  row->addWidget(detail, 1);
  row->addWidget(control);
  m_column->addLayout(row);
}

void Sheet::warning(const QString& text, Tone tone) {
  QHBoxLayout* row = makeRow(nullptr, {sheetInset - 1, 4, sheetInset, 3}, 6);
  row->addWidget(makeEmblem(iconOf(tone == Tone::Danger ? "error" : "warning", tone), 16), 0, Qt::AlignTop);
  Label* label = Label::wrapping(text, tone == Tone::Faint ? tone : Tone::Normal, Lettering::Small);
  label->setAlignment(Qt::AlignLeft | Qt::AlignTop);
  row->addWidget(label, 1);
  m_column->addLayout(row);
}

void Sheet::list(std::size_t count, const std::function<void(std::size_t)>& write) {
  constexpr std::size_t limit = 32;
  for (std::size_t place = 0; place < std::min(count, limit); ++place) write(place);
  if (count > limit) note("and " + shown(formatInteger(static_cast<std::int64_t>(count - limit))) + " more");
}

void Sheet::add(QWidget* widget) {
  QHBoxLayout* row = makeRow(nullptr, {sheetInset, 2, sheetInset, 3});
  row->addWidget(widget);
  m_column->addLayout(row);
}

void Sheet::buttons(const std::vector<QWidget*>& buttons) {
  QHBoxLayout* row = makeRow(nullptr, {sheetInset, 6, sheetInset, 2}, 6);
  for (QWidget* button : buttons) row->addWidget(button);
  row->addStretch();
  m_column->addLayout(row);
}

}  // namespace fusescope::ui
