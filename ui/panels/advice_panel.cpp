#include "ui/panels/advice_panel.h"

#include "model/units.h"
#include "ui/document/workbench.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"
#include "ui/widgets/table.h"

namespace fusescope::ui {
namespace {

enum class AdviceField : std::uint8_t { Title, Saving, Share };

std::vector<Column> adviceColumns() {
  return {{"Finding"},
          {"Could save", 92, true, "An estimate. Those of different findings do not add up."},
          {"Share", 100, true, "Of the sum of all clusters' times"}};
}

Cell adviceCell(const Explanation& explanation, int record, AdviceField field, bool isStale) {
  const Finding& finding = explanation.advice[record];
  const Tone tone = isStale ? Tone::Faint : Tone::Normal;
  const double largest = explanation.advice.front().saving;
  switch (field) {
    case AdviceField::Title:
      return {.text = shown(finding.title),
              .detail = shown(counted(std::ssize(finding.clusters), "cluster")),
              .tone = tone};
    case AdviceField::Saving:
      return {.text = shown("≈ " + formatMilliseconds(finding.saving)), .tone = tone, .number = finding.saving};
    default:
      return {.text = shown(formatPercent(finding.saving / explanation.clusterMilliseconds)),
              .tone = tone,
              .number = finding.saving,
              .bar = largest > 0 ? finding.saving / largest : 0,
              .barScale = isStale ? HeatScale::Grey : HeatScale::Cool};
  }
}

}  // namespace

AdvicePanel::AdvicePanel(Workbench& workbench)
    : m_workbench(&workbench),
      m_table(new Table("Advice", adviceColumns())),
      m_aside(makeFrame("aside")),
      m_title(Label::wrapping({}, Tone::Normal, Lettering::Strong)),
      m_advice(Label::wrapping({}, Tone::Muted)),
      m_remedy(makeButton({}, "small", [this] {
        if (finding()) m_workbench->explainer.applyRemedy(Finding(*finding()));
      })) {
  setWindowTitle("Advice");
  m_aside->setObjectName("Finding");
  m_aside->setFixedWidth(300);
  QVBoxLayout* column = makeColumn(m_aside, {14, 10, 14, 10}, 6);
  column->addWidget(m_title);
  column->addWidget(m_advice);
  column->addWidget(m_remedy, 0, Qt::AlignLeft);
  column->addStretch();
  QHBoxLayout* row = makeRow(this);
  row->addWidget(m_table, 1);
  row->addWidget(m_aside);

  connect(&workbench.explainer, &Explainer::changed, this, &AdvicePanel::refresh);
  connect(m_table, &Table::picked, this, [this](const std::vector<int>& records) {
    if (records.empty()) return;
    m_current = records[0];
    showFinding();
    m_workbench->selectExplained(finding()->clusters, this);
  });
}

void AdvicePanel::showEvent(QShowEvent* /*event*/) { refresh(); }

const Finding* AdvicePanel::finding() const {
  return m_explanation && m_current < std::ssize(m_explanation->advice) ? &m_explanation->advice[m_current] : nullptr;
}

void AdvicePanel::refresh() {
  if (!isVisible()) return;
  Explainer& explainer = m_workbench->explainer;
  explainer.require();
  if (std::exchange(m_explanation, explainer.explanation()) != explainer.explanation()) m_current = 0;
  m_table->setPlaceholder(m_explanation ? "Nothing stands out. Tuning, or a lower precision, may still gain."
                                        : explainer.placeholder());
  m_table->setRecords(m_explanation ? static_cast<int>(m_explanation->advice.size()) : 0,
                      [explanation = m_explanation, isStale = explainer.isStale()](int record, int column) {
                        return adviceCell(*explanation, record, static_cast<AdviceField>(column), isStale);
                      });
  showFinding();
}

void AdvicePanel::showFinding() {
  const Finding* current = finding();
  m_aside->setVisible(current != nullptr);
  if (!current) return;
  m_title->setText(shown(current->title));
  m_advice->setText(shown(current->advice));
  m_remedy->setText(shown(current->remedy));
  m_remedy->setVisible(!current->remedy.empty());
  m_remedy->setEnabled(!m_workbench->explainer.isStale());
}

}  // namespace fusescope::ui
