#include "ui/panels/memory_figures.h"

#include <QGridLayout>

#include "model/units.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

Label* addMemoryCell(QGridLayout& grid, int row, int column, const QString& text, Tone tone, Lettering lettering) {
  auto* label = new Label(text, tone, lettering);
  label->setAlignment((column == 0 ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter);
  if (column > 0) label->setMinimumWidth(label->sizeHint().width());
  grid.addWidget(label, row, column);
  return label;
}

void addMemoryRow(QGridLayout& grid, const MemoryMap& map, const MemoryFigure& figure, bool isStale) {
  const bool isSum = figure.role == MemoryFigure::Role::Sum;
  if (isSum) grid.addWidget(makeRule(Qt::Horizontal), grid.rowCount(), 0, 1, -1);
  const int row = grid.rowCount();
  const Lettering lettering = isSum ? Lettering::Strong : Lettering::Small;
  const QString help = plainToolTip(shown(figure.help) + (figure.isBudgeted ? ". The budget counts this." : ""));
  addMemoryCell(grid, row, 0, shown(figure.name), isSum ? Tone::Normal : Tone::Muted, lettering)->setToolTip(help);
  const int columns = map.device ? 2 : 1;
  for (int column = 1; column <= columns; ++column) {
    const std::int64_t bytes = (column == 1 ? figure.host : figure.device).value_or(0);
    const bool isJudged = figure.isBudgeted && map.budget > 0 && column == columns;
    const Tone verdict = map.shortfall.empty() ? Tone::Good : Tone::Danger;
    const Tone tone = isStale || bytes == 0 ? Tone::Faint : isJudged ? verdict : Tone::Normal;
    Label* label = addMemoryCell(grid, row, column, bytes > 0 ? shownBytes(bytes) : "–", tone, lettering);
    label->setObjectName(shown(figure.name) + (column == 1 ? " on the host" : " on the device"));
    label->setToolTip(help);
  }
  if (figure.role == MemoryFigure::Role::Aside) grid.setRowMinimumHeight(grid.rowCount(), 6);
}

}  // namespace

QWidget* makeMemoryFigures(const MemoryMap& map, bool isStale, const MemoryTaken& taken, bool isTakenStale) {
  QFrame* frame = makeFrame("panel");
  auto* grid = new QGridLayout(frame);
  grid->setContentsMargins(13, 10, 14, 4);
  grid->setHorizontalSpacing(12);
  grid->setVerticalSpacing(map.host.swapped + map.spilledBytes > 0 ? 3 : 5);
  grid->setColumnStretch(0, 1);
  addMemoryCell(*grid, 0, 0, "As planned", Tone::Muted, Lettering::Caption);
  addMemoryCell(*grid, 0, 1, "Host", Tone::Muted, Lettering::Caption);
  if (map.device) addMemoryCell(*grid, 0, 2, "Device", Tone::Muted, Lettering::Caption);

  const std::vector<MemoryFigure> figures = figuresOf(map, taken);
  for (const MemoryFigure& figure : figures)
    addMemoryRow(*grid, map, figure, figure.role == MemoryFigure::Role::Measured ? isTakenStale : isStale);
  if (figures.back().role != MemoryFigure::Role::Measured) {
    addMemoryRow(*grid, map,
                 {"Measured", "Profile measures what the worker really takes", MemoryFigure::Role::Measured}, true);
  }
  grid->setRowStretch(grid->rowCount(), 1);
  return frame;
}

}  // namespace fusescope::ui
