#include "ui/panels/problems_panel.h"

#include "model/analysis/problems.h"
#include "model/units.h"
#include "ui/document/document.h"
#include "ui/style/icons.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

Cell severityCell(Problem::Severity severity) {
  const double rank = static_cast<int>(severity);
  switch (severity) {
    case Problem::Severity::Invalid: return {.text = "Invalid", .icon = iconOf("error", Tone::Danger), .number = rank};
    case Problem::Severity::Unsupported:
      return {.text = "Cannot run", .icon = iconOf("warning", Tone::Warning), .number = rank};
    default: return {.text = "Warning", .icon = iconOf("info"), .number = rank};
  }
}

}  // namespace

ProblemsPanel::ProblemsPanel(Document& document) : Table("Problems", {{"Severity", 124}, {"Problem"}}) {
  setProblems({});
  connect(&document, &Document::modelChanged, this, [this, &document] {
    setProblems(document.model().problems);
    setPlaceholder("Checking the model…");
    m_checking.start([model = document.model()](const Monitor& monitor) { return findProblems(model, monitor.stop); },
                     [this](std::vector<Problem> problems) {
                       setProblems(std::move(problems));
                       setPlaceholder("No problems: every node is valid, the shapes agree, and every weight is used.");
                     });
  });
  connect(&m_checking, &JobSlot::failed, this,
          [this](const Error& error) { setPlaceholder("The model could not be checked: " + shown(error.what())); });
  connect(this, &Table::picked, this, [this, &document](const std::vector<int>& records) {
    if (records.empty()) return;
    if (const std::optional<NodePath>& node = (*m_problems)[records.front()].node)
      document.select({.nodes = {*node}}, this);
  });
  connect(&document, &Document::selectionChanged, this, [this](const QObject* origin) {
    if (origin != this) selectRecords({});
  });
}

void ProblemsPanel::setProblems(std::vector<Problem> problems) {
  m_problems = std::make_shared<const std::vector<Problem>>(std::move(problems));
  setWindowTitle(m_problems->empty() ? "Problems" : "Problems (" + shown(formatInteger(std::ssize(*m_problems))) + ")");
  setRecords(static_cast<int>(m_problems->size()), [all = m_problems](int record, int column) {
    const Problem& problem = (*all)[record];
    return column == 0 ? severityCell(problem.severity) : Cell{.text = sentence(problem.message)};
  });
}

}  // namespace fusescope::ui
