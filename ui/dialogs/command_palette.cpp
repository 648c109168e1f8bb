#include "ui/dialogs/command_palette.h"

#include <QApplication>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMenuBar>

#include "ui/widgets/controls.h"
#include "ui/widgets/table.h"

namespace fusescope::ui {

CommandPalette::CommandPalette(QMenuBar& menus)
    : QFrame(menus.window(), Qt::Popup), m_query(new QLineEdit), m_list(new Table("Commands", {{}, {{}, 130, true}})) {
  setAttribute(Qt::WA_DeleteOnClose);
  setRole(this, "popup");
  setRole(m_query, "bare");
  m_query->setAccessibleName("Command");
  m_query->setPlaceholderText("Type a command");
  m_query->addAction(iconOf("command"), QLineEdit::LeadingPosition);
  m_query->installEventFilter(this);
  m_list->setFocusPolicy(Qt::NoFocus);
  m_list->setPlaceholder("No command matches.");
  QVBoxLayout* column = makeColumn(this, {0, 0, 0, 4}, 4);
  column->addWidget(m_query);
  column->addWidget(m_list);

  collect(menus.actions(), {});
  filter({});
  connect(m_query, &QLineEdit::textChanged, this, &CommandPalette::filter);
  connect(m_query, &QLineEdit::returnPressed, this, &CommandPalette::runCurrent);
  connect(m_list, &QTreeView::clicked, this, &CommandPalette::runCurrent);

  move(menus.window()->mapToGlobal(QPoint((menus.window()->width() - width()) / 2, 76)));
  m_query->setFocus();
}

void CommandPalette::collect(const QList<QAction*>& actions, const QString& place) {
  for (QAction* action : actions) {
    if (action->isSeparator() || !action->isEnabled() || !action->isVisible()) continue;
    if (const QMenu* menu = action->menu()) {
      collect(menu->actions(), (place.isEmpty() ? "" : place + " › ") + action->iconText());
    } else {
      m_commands.push_back({action, action->iconText(), action->shortcut().toString(QKeySequence::NativeText), place});
    }
  }
}

void CommandPalette::filter(const QString& query) {
  const QStringList words = query.split(' ', Qt::SkipEmptyParts);
  const auto hasWords = [&](const QString& text) {
    return std::ranges::all_of(words, [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
  };
  m_matches = m_commands;
  std::erase_if(m_matches, [&](const Command& command) { return !hasWords(command.place + ' ' + command.title); });
  std::ranges::stable_partition(m_matches, hasWords, &Command::title);
  m_list->setRecords(static_cast<int>(m_matches.size()), [matches = m_matches](int record, int column) {
    const Command& command = matches[record];
    if (column == 1) return Cell{.text = command.shortcut, .tone = Tone::Muted};
    return Cell{.text = command.title, .detail = command.place};
  });
  if (!m_matches.empty()) m_list->selectRecords(std::array{0});
  const int rows = std::clamp(static_cast<int>(m_matches.size()), 2, 14);
  setFixedSize(560, m_query->sizeHint().height() + rows * std::max(m_list->sizeHintForRow(0), 25) + 10);
}

void CommandPalette::runCurrent() {
  const std::vector<int> selected = m_list->selectedRecords();
  if (selected.empty()) return;
  close();
  if (QAction* action = m_matches[selected.front()].action) action->trigger();
}

bool CommandPalette::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() != QEvent::KeyPress) return false;
  constexpr std::array moves{Qt::Key_Up, Qt::Key_Down, Qt::Key_PageUp, Qt::Key_PageDown};
  return std::ranges::contains(moves, static_cast<QKeyEvent*>(event)->key()) && QApplication::sendEvent(m_list, event);
}

}  // namespace fusescope::ui
