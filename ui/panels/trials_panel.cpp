#include "ui/panels/trials_panel.h"

#include <cmath>

#include "model/units.h"
#include "optimizer/precision/choices.h"
#include "renderers/charts/trial_chart.h"
#include "ui/document/workbench.h"
#include "ui/inspector/wording.h"
#include "ui/widgets/chart_view.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/sheet_view.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

double costOfTrial(const SearchTrial& trial, TrialPlot::Cost cost) {
  if (cost == TrialPlot::Cost::Nodes) return static_cast<double>(trial.kept);
  return trial.cost(cost == TrialPlot::Cost::Bytes ? SearchGoal::Size : SearchGoal::Latency).value_or(NAN);
}

/// The goal's, unless that would leave out most trials, or heap them up.
TrialPlot::Cost tellingCostOf(const Searcher& searcher) {
  const std::vector<SearchTrial>& trials = searcher.trials();
  if (trials.empty()) return TrialPlot::Cost::Bytes;
  const auto timed = std::ranges::count_if(trials, [](const SearchTrial& trial) { return trial.latency.has_value(); });
  if (searcher.settingsUsed().goal == SearchGoal::Latency && 2 * timed > std::ssize(trials))
    return TrialPlot::Cost::Milliseconds;
  const auto [least, most] = std::ranges::minmax(trials | std::views::transform(&SearchTrial::bytes));
  return most - least > most / 20 ? TrialPlot::Cost::Bytes : TrialPlot::Cost::Nodes;
}

QString describeTrial(const SearchTrial& trial) {
  std::string text = formatted("Trial {}: {}\nError {}, {} the budget\n{}", trial.number + 1, trial.label,
                               formatError(trial.error).toStdString(), trial.passes() ? "within" : "over",
                               formatBytes(static_cast<double>(trial.bytes)));
  if (trial.latency)
    text +=
        formatted(", {} ± {}", formatMilliseconds(trial.latency->median), formatMilliseconds(trial.latency->spread()));
  return shown(text + "\nClick to apply it");
}

/// "6.1 MiB, from 24 MiB"
QString fromTo(double before, double after, std::string (*format)(double)) {
  return shown(format(after) + (before > 0 ? ", from " + format(before) : ""));
}

void writeTrial(Sheet& sheet, const SearchTrial& trial, const SearchResult* result) {
  const bool isBest = result && result->best == trial.number;
  sheet.add(Label::wrapping(QString("Trial %1: %2").arg(trial.number + 1).arg(shown(trial.label)), Tone::Normal,
                            Lettering::Strong));
  sheet.setNameLength(9);
  const auto writeError = [&](const QString& name, double error, bool passes, const QString& help) {
    sheet.fact(name, formatError(error) + (passes ? " ✓" : ", over the budget"), help,
               passes ? Tone::Normal : Tone::Danger);
  };
  writeError("Error", trial.error, trial.passes(), wording::relativeError);
  if (isBest && result->heldOut) {
    writeError("Held out", result->heldOut->maxError(), result->heldOut->passes(),
               shown(formatted("On {} that the search did not see",
                               counted(static_cast<std::int64_t>(result->heldOut->samples), "sample"))));
  }
  const SearchTrial original = result ? result->original : SearchTrial();
  sheet.fact("Size", fromTo(static_cast<double>(original.bytes), static_cast<double>(trial.bytes), formatBytes));
  if (!trial.latency) return;
  const bool isNoise = original.latency && !trial.latency->differsFrom(*original.latency);
  sheet.fact("Latency", fromTo(original.latency.value_or(Timing()).median, trial.latency->median, formatMilliseconds) +
                            (isNoise ? ": within noise" : "") +
                            (result && !result->device.empty() ? " on " + shown(result->device) : ""));
}

void writeKeptNodes(Sheet& sheet, const SearchResult& result, Document& document) {
  if (!result.kept.empty()) sheet.section(shown(counted(std::ssize(result.kept), "node")) + " kept wider");
  sheet.list(result.kept.size(), [&](std::size_t place) {
    const KeptNode& kept = result.kept[place];
    sheet.link({.text = shown(kept.label),
                .detail = shown(nameOf(kept.precision)),
                .icon = iconOf(kept.precision),
                .toolTip = shown(kept.label) + '\n' + sentence(kept.reason)},
               [&document, nodes = kept.nodes] { document.select({.nodes = nodes}); });
  });
}

/// The trial in force, or else the best or the latest.
Sheet* summaryOfSearch(Workbench& workbench) {
  const Searcher& searcher = workbench.searcher;
  const SearchResult* result = searcher.result().get();
  auto* sheet = new Sheet;
  if (searcher.trials().empty()) return sheet;
  std::size_t place = result && result->best ? *result->best : searcher.trials().size() - 1;
  if (const int applied = searcher.applied(); applied != none && result) place = applied;
  writeTrial(*sheet, searcher.trials()[place], result);
  if (!result || result->best != place) return sheet;  // the rest speaks of the best trial
  for (const std::string& warning : result->warnings) sheet->warning(warningInWindow(warning));
  for (const std::string& note : result->notes) sheet->smallPrint(sentence(note) + '.');
  writeKeptNodes(*sheet, *result, workbench.document);
  return sheet;
}

}  // namespace

TrialsPanel::TrialsPanel(Workbench& workbench)
    : m_workbench(&workbench),
      m_goals(makeTabs("Trials by", {"Latency", "Size", "Nodes kept"}, "segments")),
      m_status(new Label({}, Tone::Muted)),
      m_chart(new ChartView("Trials")),
      m_summary(new SheetView("Search result")) {
  setWindowTitle("Trials");
  Searcher& searcher = workbench.searcher;
  m_status->setObjectName("Search status");
  QPushButton* stop = makeButton("Stop and keep the best", "small", [&searcher] { searcher.cancel(); });
  QFrame* header = makeFrame("header");
  QHBoxLayout* row = makeRow(header, {8, 5, 8, 5}, 14);
  row->addWidget(m_goals);
  row->addWidget(m_status, 1);
  row->addWidget(stop);
  QFrame* aside = makeFrame("aside");
  aside->setFixedWidth(fontMetrics().averageCharWidth() * 50);
  makeColumn(aside, {1, 0, 0, 0})->addWidget(m_summary);
  QHBoxLayout* body = makeRow(nullptr);
  body->addWidget(m_chart, 1);
  body->addWidget(aside);
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(header);
  column->addLayout(body, 1);

  connect(m_goals, &QTabBar::currentChanged, this, &TrialsPanel::showChart);
  connect(m_goals, &QTabBar::tabBarClicked, this, [this] { m_choosesAxis = false; });
  connect(&searcher, &Searcher::started, this, [this] { m_choosesAxis = true; });
  connect(&searcher, &Searcher::changed, stop, [stop, &searcher] { stop->setVisible(searcher.isBusy()); });
  connect(&searcher, &Searcher::changed, this, &TrialsPanel::refresh);
  connect(&workbench.document, &Document::recipeChanged, this, &TrialsPanel::refresh);
}

void TrialsPanel::refresh() {
  const Searcher& searcher = m_workbench->searcher;
  const auto& result = searcher.result();
  const QString trials = shown(counted(std::ssize(searcher.trials()), "trial"));
  m_status->setText(result ? trials + (result->wasStopped ? ", stopped early. " : ". ") + sentence(result->describe())
                    : searcher.isBusy() ? trials + " so far"
                                        : trials);
  const bool isStale =
      !searcher.trials().empty() && searcher.trials().front().recipe.budget != m_workbench->document.recipe().budget;
  if (isStale) m_status->setText(trials + ", judged by a budget that has changed since");
  m_status->setTone(isStale ? Tone::Warning : Tone::Muted);
  if (m_choosesAxis) m_goals->setCurrentIndex(std::to_underlying(tellingCostOf(searcher)));
  m_summary->setSheet(summaryOfSearch(*m_workbench), true);
  showChart();
}

void TrialsPanel::showChart() {
  Searcher& searcher = m_workbench->searcher;
  // A budget can bound many things at once, so each trial is drawn by how much of it is used.
  TrialPlot plot{.cost = static_cast<TrialPlot::Cost>(m_goals->currentIndex()),
                 .errorTitle = "Error ÷ budget",
                 .budget = 1,
                 .chosen = searcher.applied(),
                 .chosenTitle = "Applied"};
  for (const SearchTrial& trial : searcher.trials())
    plot.points.push_back({costOfTrial(trial, plot.cost), trial.share, trial.passes()});
  if (std::ranges::none_of(plot.points, [](const TrialPlot::Point& point) { return std::isfinite(point.cost); })) {
    m_chart->setPlaceholder(!plot.points.empty() ? "No trial has been timed. Size shows them all."
                            : searcher.isBusy()  ? "Searching…"
                                                 : "The search ended before its first trial.");
    return;
  }
  m_chart->setContent({[plot](QSizeF size, const Theme& theme) { return trialChart(plot, size, theme); },
                       [&searcher](int trial) { return describeTrial(searcher.trials().at(trial)); },
                       [&searcher](int trial) { searcher.apply(trial); }, plot.chosen});
}

}  // namespace fusescope::ui
