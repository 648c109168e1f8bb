#include "ui/panels/runs_panel.h"

#include <QScopedValueRollback>
#include <QSplitter>

#include "model/units.h"
#include "ui/dialogs/form_dialog.h"
#include "ui/document/workbench.h"
#include "ui/panels/run_cells.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"
#include "ui/widgets/table.h"

namespace fusescope::ui {

RunsPanel::RunsPanel(Workbench& workbench)
    : m_workbench(&workbench),
      m_runs(new Table("Runs", runColumns())),
      m_groups(new Table("Run comparison", groupColumns())),
      m_verdict(new Label({}, Tone::Muted)) {
  setWindowTitle("Runs");
  auto* splitter = new QSplitter;
  splitter->setChildrenCollapsible(false);
  splitter->setHandleWidth(1);
  splitter->addWidget(makeRunsSide());
  splitter->addWidget(makeComparisonSide());
  splitter->setSizes({1000, 1000});
  makeColumn(this)->addWidget(splitter);

  const auto refresh = [this] {
    showRuns();
    showComparison();
  };
  connect(&workbench.journal, &Journal::changed, this, refresh);
  refresh();
}

QWidget* RunsPanel::makeRunsSide() {
  Journal& journal = m_workbench->journal;
  m_runs->setSelectionMode(QAbstractItemView::ExtendedSelection);
  m_runs->setPlaceholder("Each measurement is kept here. Profile (Ctrl+R) makes the first.");
  m_runs->sortByColumn(0, Qt::DescendingOrder);
  connect(m_runs, &Table::picked, this, [this, &journal](const std::vector<int>& records) {
    const QScopedValueRollback picking(m_isPicking, true);
    std::vector<int> numbers;
    numbers.reserve(records.size());
    for (const int record : records) numbers.push_back(journal.log().runs[record]->number);
    journal.choose(std::move(numbers));
  });

  auto* side = new QWidget;
  QHBoxLayout* row = stackOnFooter(side, m_runs);
  const auto add = [row](const QString& text, const QString& help, const std::function<void()>& clicked) {
    QPushButton* button = makeButton(text, "small", clicked);
    button->setToolTip(help);
    row->addWidget(button);
    return button;
  };
  m_pin = add("Pin as baseline", "Judges every other run, and the strip, by this one", [this, &journal] {
    journal.log().pinned() == journal.log().find(subject()) ? journal.unpin() : journal.pin(subject());
  });
  m_restore =
      add("Restore", "Brings back this run's Recipe and samples", [this, &journal] { journal.restore(subject()); });
  m_note = add("Note…", "Gives this run a note", [this] { askForNote(); });
  row->addStretch();
  m_remove = add("Remove", "Removes the selected runs for good",
                 [&journal] { journal.remove(std::vector(journal.chosen())); });
  return side;
}

QWidget* RunsPanel::makeComparisonSide() {
  m_groups->setPlaceholder(
      "Select a run to compare it with the baseline, or two (Ctrl+click) to compare them with each other.");
  connect(m_groups, &Table::picked, this, [this](const std::vector<int>& records) {
    if (!records.empty())
      m_workbench->document.select({.nodes = m_workbench->journal.comparison()->groups[records[0]].nodes}, this);
  });
  m_verdict->setObjectName("Run verdict");
  m_overlay = makeButton("Show on the graph", "small", [this] { m_workbench->colouring.setBy(Colouring::By::Change); });
  m_overlay->setToolTip("Colours gains blue and losses orange");
  auto* side = new QWidget;
  QHBoxLayout* row = stackOnFooter(side, m_groups);
  row->addWidget(m_verdict, 1);
  row->addWidget(m_overlay);
  return side;
}

int RunsPanel::subject() const {
  const Journal& journal = m_workbench->journal;
  if (journal.chosen().size() > 1 || journal.log().runs.empty()) return 0;
  return journal.chosen().empty() ? journal.log().runs.back()->number : journal.chosen()[0];
}

void RunsPanel::showRuns() {
  const Journal& journal = m_workbench->journal;
  const RunLog& log = journal.log();
  if (!m_isPicking) {
    m_runs->setRecords(static_cast<int>(log.runs.size()), runCells(journal));
    std::vector<int> records;
    for (int record = 0; record < std::ssize(log.runs); ++record) {
      if (std::ranges::contains(journal.chosen(), log.runs[record]->number)) records.push_back(record);
    }
    m_runs->selectRecords(records);
  }
  for (QPushButton* button : {m_pin, m_restore, m_note}) button->setEnabled(subject() != 0);
  m_remove->setEnabled(!journal.chosen().empty());
  m_pin->setText(log.pinned() && log.pinned()->number == subject() ? "Unpin" : "Pin as baseline");
}

void RunsPanel::showComparison() {
  const auto& comparison = m_workbench->journal.comparison();
  m_groups->setRecords(comparison ? static_cast<int>(comparison->groups.size()) : 0, groupCells(comparison));
  m_overlay->setEnabled(comparison != nullptr);
  m_verdict->clear();
  if (!comparison) return;
  const TimeChange& latency = comparison->latency;
  std::string text =
      formatted("Run {} → {}: {} → {}, {}", comparison->before->number, comparison->after->number,
                formatMilliseconds(latency.before), formatMilliseconds(latency.after), latency.verdict());
  for (const std::string& caveat : comparison->caveats) text += "; " + caveat;
  m_verdict->setText(shown(text));
  m_verdict->setTone(comparison->caveats.empty() ? Tone::Muted : Tone::Warning);
}

void RunsPanel::askForNote() {
  Journal& journal = m_workbench->journal;
  const int number = subject();
  QLineEdit* field = makeField("Note on the run", shown(journal.log().at(number)->note));
  field->setMinimumWidth(420);
  auto* form = new QWidget;
  makeColumn(form, {18, 18, 18, 18})->addWidget(field);
  (new FormDialog(window(), QString("Note on Run %1").arg(number), form, [&journal, number, field] {
    journal.setNote(number, field->text().trimmed().toStdString());
  }))->open();
}

}  // namespace fusescope::ui
