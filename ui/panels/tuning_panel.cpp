#include "ui/panels/tuning_panel.h"

#include "model/units.h"
#include "renderers/charts/tuning_chart.h"
#include "ui/document/workbench.h"
#include "ui/widgets/chart_view.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"
#include "ui/widgets/table.h"

namespace fusescope::ui {
namespace {

enum class TunedField : std::uint8_t { Knob, Change, Saving };

std::vector<Column> tunedColumns() {
  return {{"Kept choice"},
          {"Value", 170},
          {"Saves", 76, true, "In its clusters. Choices that were timed together share their saving equally."}};
}

Cell tunedCell(const TunedKnob& each, TunedField field, const NodeOutline& outline) {
  const Knob& knob = each.knob;
  if (field == TunedField::Saving) return {.text = shown(formatMilliseconds(each.saving)), .number = each.saving};
  if (field == TunedField::Change) {
    return {.text = shown(knob.value),
            .detail = shown("was " + each.old),
            .toolTip = shown(formatted("{}, was {}{}", knob.value, each.old,
                                       each.wasKnown ? "\nKnown from an earlier search, and confirmed" : ""))};
  }
  const std::string place = knob.nodes.empty() ? "" : nameIn(outline, knob.nodes.front());
  return {.text = shown(knob.key.substr(0, knob.key.find(':'))),
          .detail = shown(place),
          .toolTip = shown(knob.key + "\n" + place)};
}

QString describeTuningPoint(const KnobReport::Point& point) {
  return shown(formatted("After {:.1f} s and {}\nAbout {}, by what the clusters gained\n{} measured at that moment",
                         point.seconds, counted(point.candidates, "value"), formatMilliseconds(point.estimate),
                         formatMilliseconds(point.measured)));
}

QString tuningStatusOf(const KnobReport& search) {
  const std::string tried = formatted("{} tried", counted(search.candidates, "value"));
  switch (search.ending) {
    case KnobReport::Ending::Searching: return shown(formatted("{}, {}", tried, search.describe()));
    case KnobReport::Ending::NoKnobs: return sentence(search.describe());
    default:
      return sentence(
          formatted("{}. {} in {:.0f} s, {}", search.describe(), tried, search.seconds, search.describeEnding()));
  }
}

}  // namespace

TuningPanel::TuningPanel(Workbench& workbench)
    : m_workbench(&workbench),
      m_searches(makeChoiceBox("Tuned for")),
      m_timeLimit(makeChoiceBox("Tuning time limit")),
      m_status(new Label({}, Tone::Muted)),
      m_apply(makeButton("Apply the choices", "small", [&workbench] { workbench.tuner.apply(); })),
      m_resume(makeButton("Resume", "small", [&workbench] { workbench.tuner.resume(); })),
      m_tune(makeButton("Tune", "small", [&workbench] { workbench.tuner.tune(); })),
      m_stop(makeButton("Stop tuning", "small", [&workbench] { workbench.tuner.stop(); })),
      m_chart(new ChartView("Tuning curve")),
      m_choices(new Table("Tuned choices", tunedColumns())) {
  setWindowTitle("Tuning");
  QFrame* aside = makeFrame("aside");
  makeColumn(aside, {1, 0, 0, 0})->addWidget(m_choices);
  QHBoxLayout* body = makeRow(nullptr);
  body->addWidget(m_chart, 1);
  body->addWidget(aside, 1);
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(makeHeader());
  column->addLayout(body, 1);

  connect(&workbench.tuner, &Tuner::changed, this, &TuningPanel::refresh);
  connect(&workbench.document, &Document::recipeChanged, this, &TuningPanel::refresh);
  connect(m_searches, &QComboBox::activated, this, &TuningPanel::showSearch);
  connect(m_choices, &Table::picked, this, [this, &workbench](const std::vector<int>& records) {
    const KnobReport& search = workbench.tuner.result().searches.at(m_searches->currentIndex());
    std::set<NodePath> nodes;
    for (const int record : records) nodes.insert_range(search.kept.at(record).knob.nodes);
    workbench.document.select({.nodes = {nodes.begin(), nodes.end()}}, this);
  });
  refresh();
}

QWidget* TuningPanel::makeHeader() {
  Tuner& tuner = m_workbench->tuner;
  for (const int seconds : {10, 30, 60, 300, 1800})
    m_timeLimit->addItem(seconds < 60 ? QString("%1 s").arg(seconds) : QString("%1 min").arg(seconds / 60), seconds);
  m_timeLimit->setCurrentIndex(m_timeLimit->findData(static_cast<int>(tuner.timeLimit())));
  m_timeLimit->setToolTip("The time limit. Tuning ends sooner if nothing is left to try.");
  connect(m_timeLimit, &QComboBox::currentIndexChanged, this,
          [this, &tuner] { tuner.setTimeLimit(m_timeLimit->currentData().toInt()); });
  m_searches->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  m_status->setObjectName("Tuning status");
  m_resume->setToolTip("Goes on from where the last search of this model and Recipe ended");
  m_stop->setToolTip("Confirms the best so far on the whole model, and keeps it");

  QFrame* header = makeFrame("header");
  QHBoxLayout* row = makeRow(header, {14, 5, 8, 5}, 8);
  row->addWidget(m_searches);
  row->addWidget(m_status, 1);
  for (QWidget* control : std::to_array<QWidget*>({m_apply, m_timeLimit, m_resume, m_tune, m_stop}))
    row->addWidget(control);
  return header;
}

void TuningPanel::refresh() {
  const Tuner& tuner = m_workbench->tuner;
  const std::vector<KnobReport>& searches = tuner.result().searches;
  if (m_searches->count() != std::ssize(searches)) {
    m_searches->clear();
    for (const KnobReport& search : searches) m_searches->addItem(shown(search.label));
    m_searches->setCurrentIndex(m_searches->count() - 1);
  }
  m_searches->setVisible(searches.size() > 1);
  for (QWidget* control : {m_resume, m_tune}) control->setVisible(!tuner.isBusy());
  m_timeLimit->setEnabled(!tuner.isBusy());
  m_stop->setVisible(tuner.isBusy());
  m_stop->setEnabled(!tuner.isStopping());
  m_apply->setVisible(!tuner.isBusy() && !searches.empty() && !tuner.isApplied());
  showSearch();
}

void TuningPanel::showSearch() {
  const Tuner& tuner = m_workbench->tuner;
  const int place = m_searches->currentIndex();
  const auto search = std::make_shared<const KnobReport>(place < 0 ? KnobReport() : tuner.result().searches.at(place));
  m_status->setText(tuner.isStopping() ? "Confirming the best so far…" : place < 0 ? "" : tuningStatusOf(*search));
  m_choices->setPlaceholder(place < 0 || tuner.isBusy() ? "Choices that gain are listed here." : "No choice was kept.");
  m_choices->setRecords(static_cast<int>(search->kept.size()),
                        [search, outline = m_workbench->document.outline()](int record, int column) {
                          return tunedCell(search->kept[record], static_cast<TunedField>(column), *outline);
                        });
  if (search->curve.empty()) {
    m_chart->setPlaceholder(tuner.isBusy()       ? "Measuring the start…"
                            : place < 0          ? "Press Tune to search for faster tiles and kernels on this device."
                            : search->knobs == 0 ? "No cluster that is searched has a choice."
                                                 : "Tuning ended before its first measurement.");
    return;
  }
  m_chart->setContent({[search](QSizeF size, const Theme& theme) { return tuningChart(*search, size, theme); },
                       [search](int point) { return describeTuningPoint(search->curve.at(point)); }});
}

}  // namespace fusescope::ui
