#include "ui/panels/accuracy_panel.h"

#include <QStackedWidget>

#include "model/units.h"
#include "renderers/charts/accuracy_charts.h"
#include "ui/document/precision_choices.h"
#include "ui/document/workbench.h"
#include "ui/panels/accuracy_cells.h"
#include "ui/widgets/chart_view.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"
#include "ui/widgets/table.h"

namespace fusescope::ui {
namespace {

int tensorNamed(const AccuracyReport& report, const std::string& name) {
  const auto found = std::ranges::find(report.tensors, name, &TensorAccuracy::name);
  return found == report.tensors.end() ? none : static_cast<int>(found - report.tensors.begin());
}

/// Each channel gets the bound that whole outputs have.
void budgetEachChannel(Document& document) {
  const auto& bounds = document.recipe().budget.bounds;
  const bool hasOwn = bounds.contains("max-error") && bounds.at("max-error").contains("");
  setBudgetBound(document, "channel-error", {}, hasOwn ? bounds.at("max-error").at("") : defaultMaxError);
}

QString describeTensor(const TensorAccuracy& tensor) {
  return shown(tensor.producer) + "\nAccumulated error " + formatError(tensor.accumulated.relative) +
         (tensor.added ? "\nAdded error " + formatError(tensor.added->relative) : QString());
}

QString describeBin(const Histograms& histograms, int bin) {
  const auto edge = [&](int place) {
    return formatNumber(
        std::lerp(histograms.least, histograms.most, place / static_cast<double>(histograms.tested.size())));
  };
  return shown(formatted("{} to {}\nReference: {}\nTested: {}", edge(bin), edge(bin + 1),
                         counted(histograms.reference[bin], "value"), counted(histograms.tested[bin], "value")));
}

}  // namespace

AccuracyPanel::AccuracyPanel(Workbench& workbench)
    : m_workbench(&workbench),
      m_pages(new QStackedWidget),
      m_outputs(new Table("Outputs' accuracy", outputColumns())),
      m_tensors(new Table("Tensors' accuracy", tensorColumns())),
      m_errors(new ChartView("Error along the graph")),
      m_title(new Label({}, Tone::Normal, Lettering::Strong)),
      m_likeness(Label::wrapping({}, Tone::Muted, Lettering::Small)),
      m_histograms(new ChartView("Histograms")),
      m_verdict(new Label),
      m_warnings(new QWidget) {
  setWindowTitle("Accuracy");
  m_pages->addWidget(m_errors);
  m_pages->addWidget(m_tensors);
  m_pages->addWidget(m_outputs);
  m_warnings->setObjectName("Accuracy warnings");
  makeColumn(m_warnings);
  QHBoxLayout* body = makeRow(nullptr);
  body->addWidget(m_pages, 1);
  body->addWidget(m_detail = makeDetail());
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(makeHeader());
  column->addLayout(body, 1);
  column->addWidget(m_warnings);

  connect(&workbench.checker, &Checker::changed, this, &AccuracyPanel::refresh);
  connect(&workbench.document, &Document::selectionChanged, this, [this](const QObject* origin) {
    if (origin != this) followSelection();
  });
  connect(m_tensors, &Table::picked, this, [this](const std::vector<int>& records) {
    if (!records.empty()) pickTensor(records.front());
  });
  connect(m_outputs, &Table::picked, this, [this](const std::vector<int>& records) {
    if (!records.empty()) pickTensor(tensorNamed(*m_report, outputRowsOf(*m_report)[records.front()].output->name));
  });
  refresh();
}

QWidget* AccuracyPanel::makeHeader() {
  Checker& checker = m_workbench->checker;
  QTabBar* tabs = makeTabs("Accuracy pages", {"Along the graph", "Tensors", "Outputs"}, "segments");
  connect(tabs, &QTabBar::currentChanged, m_pages, &QStackedWidget::setCurrentIndex);
  m_verdict->setObjectName("Verdict");
  QPushButton* overflow = makeButton("Show overflow", "small", [&checker] { checker.selectOverflow(); });
  QPushButton* check = makeButton("Check", "small", [&checker] { checker.check(); });
  check->setToolTip("Compares every tensor with the reference's, on all samples");
  overflow->hide();
  connect(&checker, &Checker::changed, this, [overflow, check, &checker] {
    overflow->setVisible(checker.report() && checker.report()->firstOverflow);
    check->setEnabled(!checker.isBusy());
  });

  QFrame* header = makeFrame("header");
  QHBoxLayout* row = makeRow(header, {8, 5, 8, 5}, 6);
  row->addWidget(tabs);
  row->addSpacing(8);
  row->addWidget(m_verdict, 1);
  row->addWidget(overflow);
  row->addWidget(makeAccuracyFilesButton(*m_workbench));
  row->addWidget(check);
  return header;
}

QWidget* AccuracyPanel::makeDetail() {
  QFrame* detail = makeFrame("aside");
  detail->setObjectName("Chosen tensor");
  detail->setFixedWidth(fontMetrics().averageCharWidth() * 38);
  m_title->setElideMode(Qt::ElideLeft);
  QVBoxLayout* words = makeColumn(nullptr, {14, 7, 14, 0});
  words->addWidget(m_title);
  words->addWidget(m_likeness);
  QVBoxLayout* column = makeColumn(detail, {1, 0, 0, 0});
  column->addLayout(words);
  column->addWidget(m_histograms, 1);
  return detail;
}

void AccuracyPanel::refresh() {
  const Checker& checker = m_workbench->checker;
  m_report = checker.report();
  const QString placeholder =
      checker.isBusy() ? "Checking…"
                       : "Choose a precision for a node or for the model, and see here where its error is born.\n"
                         "Check also shows how near each tensor is to overflowing fp16.";
  m_tensors->setPlaceholder(m_report ? "No node gives a tensor of floats." : placeholder);
  m_outputs->setPlaceholder(placeholder);
  m_errors->setPlaceholder(placeholder);
  m_tensors->setRecords(m_report ? static_cast<int>(m_report->tensors.size()) : 0,
                        tensorCells(m_report, checker.isStale()));
  m_outputs->setRecords(m_report ? static_cast<int>(outputRowsOf(*m_report).size()) : 0,
                        m_report ? outputCells(m_report, checker.isStale()) : nullptr);
  showVerdict();
  showWarnings();
  followSelection();
}

void AccuracyPanel::showVerdict() {
  m_verdict->clear();
  if (!m_report) return;
  const Verdict& verdict = m_report->verdict;
  const QString inputs = m_report->inputsAreGenerated
                             ? "generated inputs"
                             : shown(counted(static_cast<std::int64_t>(verdict.samples), "sample"));
  const bool isStale = m_workbench->checker.isStale();
  m_verdict->setText((verdict.passes() ? "Within the budget on " : "Over the budget on ") + inputs +
                     (isStale ? ", before the last change" : ""));
  m_verdict->setToolTip(plainToolTip(sentence(verdict.describe())));
  m_verdict->setTone(isStale ? Tone::Faint : verdict.passes() ? Tone::Good : Tone::Danger);
}

/// One line, as the dock is low. What a ruined channel hides comes first, with its remedy.
void AccuracyPanel::showWarnings() {
  for (QWidget* old : m_warnings->findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
    old->hide();
    old->deleteLater();  // its own button may be what replaces it
  }
  if (!m_report || m_report->warnings.empty()) return;
  const bool isMasked = !m_report->verdict.warnings.empty();
  const std::string& first = (isMasked ? m_report->verdict.warnings : m_report->warnings).front();
  const bool isStale = m_workbench->checker.isStale();
  QFrame* line = makeFrame("footer");
  QHBoxLayout* row = makeRow(line, {12, 4, 8, 4}, 7);
  row->addWidget(makeEmblem(iconOf("warning", isStale ? Tone::Faint : Tone::Warning), 16));
  row->addWidget(new Label(warningInWindow(first), isStale ? Tone::Faint : Tone::Normal, Lettering::Small), 1);
  if (const std::size_t count = m_report->warnings.size(); count > 1) {
    row->addWidget(makeButton(QString("All %1").arg(count), "small", [this] {
      QStringList all;
      for (const std::string& warning : m_report->warnings) all << warningInWindow(warning);
      emit m_workbench->document.noticed({Notice::Kind::Warning, all.join('\n')});
    }));
  }
  if (isMasked)
    row->addWidget(makeButton("Budget each channel", "small", [this] { budgetEachChannel(m_workbench->document); }));
  m_warnings->layout()->addWidget(line);
}

/// Of the selected nodes' tensors, the chosen one or else the last. With none, it is the overflow or the model's last.
void AccuracyPanel::followSelection() {
  m_chosen = none;
  if (m_report && !m_report->tensors.empty()) {
    const Selection& selection = m_workbench->document.selection();
    for (int place = 0; place < std::ssize(m_report->tensors); ++place) {
      const TensorAccuracy& tensor = m_report->tensors[place];
      if (!selection.containsAnyOf(tensor.nodes) && !(selection.edge && selection.edge->tensor == shown(tensor.name)))
        continue;
      m_chosen = place;
      if (tensor.name == m_chosenName) break;
    }
    m_tensors->selectRecords({&m_chosen, m_chosen == none ? 0U : 1U});
    if (m_chosen == none && m_report->firstOverflow) m_chosen = tensorNamed(*m_report, m_report->firstOverflow->tensor);
    if (m_chosen == none) m_chosen = static_cast<int>(m_report->tensors.size()) - 1;
  }
  showChosen();
}

void AccuracyPanel::pickTensor(int tensor) {
  if (tensor == none) return;
  m_chosenName = m_report->tensors[tensor].name;
  m_workbench->document.select({.nodes = m_report->tensors[tensor].nodes}, this);
  m_chosen = tensor;
  m_tensors->selectRecords({&m_chosen, 1});
  showChosen();
}

void AccuracyPanel::showChosen() {
  m_detail->setVisible(m_chosen != none);
  if (m_chosen == none) return;
  const bool isStale = m_workbench->checker.isStale();
  const std::shared_ptr<const TensorAccuracy> tensor(m_report, &m_report->tensors[m_chosen]);
  m_title->setText(shown(tensor->name));
  m_title->setTone(isStale ? Tone::Faint : Tone::Normal);
  m_likeness->setText(describeLikeness(tensor->accumulated));
  m_likeness->setTone(isStale ? Tone::Faint : Tone::Muted);
  m_histograms->setContent({[tensor, isStale](QSizeF size, const Theme& theme) {
                              return histogramsChart(tensor->histograms, size, theme, isStale);
                            },
                            [tensor](int bin) { return describeBin(tensor->histograms, bin); }});
  m_errors->setContent({[report = m_report, chosen = m_chosen, isStale](QSizeF size, const Theme& theme) {
                          return errorChart(*report, chosen, size, theme, isStale);
                        },
                        [report = m_report](int place) { return describeTensor(report->tensors[place]); },
                        [this](int place) { pickTensor(place); }, m_chosen});
}

}  // namespace fusescope::ui
