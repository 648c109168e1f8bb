#include "ui/panels/search_panel.h"

#include <QKeyEvent>
#include <QLineEdit>

#include "model/units.h"
#include "renderers/search.h"
#include "ui/canvas/canvas.h"
#include "ui/document/workbench.h"
#include "ui/views/views.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/items.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

constexpr auto searchHelp =
    "conv1 — in a name, operator, shape or type\n"
    "op:Conv — that operator\n"
    "shape:64,56,56 — axes of a result\n"
    "type:int64 — a result's type\n"
    "/conv[12]$/ — a regular expression";

}  // namespace

SearchPanel::SearchPanel(Workbench& workbench, Views& views)
    : Table("Matches", {Column{}}), m_views(&views), m_box(new QLineEdit) {
  setWindowTitle("Matches");
  setRole(m_box, "small");
  m_box->setObjectName("Search");
  m_box->setAccessibleName("Search");
  m_box->setPlaceholderText("Search");
  m_box->setToolTip("<p style='white-space:pre'><b>" + withShortcut("Search", QKeySequence::Find) + "</b>\n" +
                    searchHelp);
  m_box->addAction(iconOf("search"), QLineEdit::LeadingPosition);
  m_box->setMinimumWidth(100);
  m_box->setMaximumWidth(230);
  m_box->installEventFilter(this);
  QAction* clear = m_box->addAction(iconOf("close"), QLineEdit::TrailingPosition);
  clear->setText("Clear the search");
  clear->setVisible(false);
  views.addToHeader(m_box);
  views.offerCommandsOn(*this);

  m_typing.setSingleShot(true);
  m_typing.setInterval(std::chrono::milliseconds(120));
  connect(&m_typing, &QTimer::timeout, this, &SearchPanel::run);
  connect(clear, &QAction::triggered, m_box, &QLineEdit::clear);
  connect(m_box, &QLineEdit::textChanged, this, [this, clear](const QString& text) {
    clear->setVisible(!text.isEmpty());
    m_typing.start();
    emit searching(!text.isEmpty());
  });
  connect(&workbench.document, &Document::opened, m_box, &QLineEdit::clear);
  connect(&views, &Views::diagramChanged, this, &SearchPanel::run);
  connect(this, &Table::picked, this, [this, &workbench](const std::vector<int>& records) {
    if (!records.empty()) workbench.select(m_views->diagram(), m_matches[records.front()], this);
  });
}

void SearchPanel::focusBox() {
  m_box->setFocus();
  m_box->selectAll();
}

void SearchPanel::run() {
  m_typing.stop();
  const DiagramPtr diagram = m_views->diagram();
  const QString query = m_box->text().trimmed();
  m_matches.clear();
  try {
    if (diagram && !query.isEmpty()) m_matches = search(*diagram, query);
    m_views->markMatches(query);
    setPlaceholder(QString("Nothing matches. Try:\n\n") + searchHelp);
  } catch (const Error& error) {
    m_views->markMatches({});
    setPlaceholder(sentence(error.what()));
  }
  setWindowTitle(shown(formatInteger(std::ssize(m_matches))) + (m_matches.size() == 1 ? " match" : " matches"));
  setRecords(static_cast<int>(m_matches.size()), [diagram, matches = m_matches](int record, int /*column*/) {
    const Diagram::Item& item = diagram->items[matches[record]];
    Cell cell = cellOf(item);
    if (item.name != item.title) cell.detail = item.name;
    return cell;
  });
}

void SearchPanel::step(bool backwards) {
  if (m_typing.isActive()) run();
  const int count = model()->rowCount();
  if (count == 0) return;
  const int current = selectionModel()->hasSelection() ? currentIndex().row() : (backwards ? 0 : -1);
  selectionModel()->clear();  // so that a single match is gone to again
  selectionModel()->setCurrentIndex(model()->index((current + (backwards ? count - 1 : 1)) % count, 0),
                                    QItemSelectionModel::ClearAndSelect);
}

bool SearchPanel::eventFilter(QObject* watched, QEvent* event) {
  if (watched != m_box || event->type() != QEvent::KeyPress) return Table::eventFilter(watched, event);
  const auto* press = static_cast<QKeyEvent*>(event);
  switch (press->key()) {
    case Qt::Key_Enter:
    case Qt::Key_Return: step(press->modifiers().testFlag(Qt::ShiftModifier)); return true;
    case Qt::Key_Down:
    case Qt::Key_Up: step(press->key() == Qt::Key_Up); return true;
    case Qt::Key_Escape:
      m_box->clear();
      m_views->canvas()->setFocus();
      return true;
    default: return false;
  }
}

}  // namespace fusescope::ui
