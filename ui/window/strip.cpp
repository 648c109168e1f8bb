#include "ui/window/strip.h"

#include "model/units.h"
#include "optimizer/memory/map.h"
#include "optimizer/onnxruntime/traced_plan.h"
#include "optimizer/precision/choices.h"
#include "ui/document/workbench.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"
#include "ui/window/progress_view.h"

namespace fusescope::ui {

Strip::Strip(Workbench& workbench) : m_workbench(&workbench), m_baseline(new Label({}, Tone::Muted, Lettering::Small)) {
  setRole(this, "header");
  setObjectName("Strip");
  setFixedHeight(fontMetrics().height() * 2 + 26);
  QHBoxLayout* row = makeRow(this, {16, 0, 14, 0}, 20);
  m_latency = addFigure("Latency", "From inputs to outputs: the median and spread of runs without instrumentation");
  m_memory = addFigure("Peak memory", "Of activations, as planned: the arena, and every thread's tiles and scratch");
  m_weights = addFigure("Weights", "After the rewrites");
  m_clusters = addFigure("Clusters",
                         "Their times come from separate, instrumented runs, so the sum can differ from the latency");
  m_error = addFigure(
      "Error",
      "Of the worst output: its largest difference from the original model's, as a share of its largest value");
  m_baseline->setObjectName("Baseline");
  row->addWidget(m_baseline);
  row->addStretch(1);
  row->addWidget(new ProgressView(workbench.document.activities()));
  const auto refresh = [this] {
    showLatency();
    showPlan();
    showError();
    showBaseline();
  };
  connect(&workbench.measurer, &Measurer::changed, this, refresh);
  connect(&workbench.measurer, &Measurer::checked, this, refresh);
  connect(&workbench.checker, &Checker::changed, this, &Strip::showError);
  connect(&workbench.journal, &Journal::changed, this, refresh);
}

Strip::Figure Strip::addFigure(const QString& caption, const QString& help) {
  const Figure figure{new Label({}, Tone::Normal, Lettering::Title), new Label({}, Tone::Muted, Lettering::Small),
                      new Label({}, Tone::Muted, Lettering::Strong)};
  figure.value->setObjectName(caption);
  figure.change->setObjectName(caption + " change");
  figure.change->setToolTip("Against the baseline: the pinned run, or else the first with these shapes");
  for (Label* label : {figure.value, figure.change}) label->setSizePolicy(QSizePolicy::Minimum, QSizePolicy::Preferred);
  QHBoxLayout* line = makeRow(nullptr, {}, 7);
  line->addWidget(figure.value);
  for (Label* label : {figure.remark, figure.change}) {
    label->setAlignment(Qt::AlignLeft | Qt::AlignBottom);
    label->setFixedHeight(figure.value->minimumSizeHint().height() - 4);
    line->addWidget(label, 0, Qt::AlignTop);
  }
  line->addStretch();

  auto* box = new QWidget;
  box->setToolTip(plainToolTip(help));
  QVBoxLayout* column = makeColumn(box);
  // Room that keeps the figures in place as they change, and is given up where the window is narrow.
  column->addItem(
      new QSpacerItem(fontMetrics().averageCharWidth() * (layout()->isEmpty() ? 32 : 20), 0, QSizePolicy::Preferred));
  column->addStretch();
  column->addWidget(new Label(caption, Tone::Muted, Lettering::Caption));
  column->addLayout(line);
  column->addStretch();
  if (layout()->count() > 0) layout()->addWidget(makeRule(30));
  box->setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Preferred);
  layout()->addWidget(box);
  return figure;
}

void Strip::Figure::set(const std::string& text, bool isStale, const std::string& remarkText) const {
  value->setText(shown(text));
  value->setTone(isStale ? Tone::Faint : Tone::Normal);
  remark->setText(shown(remarkText));
  remark->setTone(isStale ? Tone::Faint : Tone::Muted);
  remark->setVisible(!remarkText.empty());
  change->clear();
}

void Strip::Figure::compare(double now, double before, bool isStale) const {
  if (before <= 0 || now == before) return;
  change->setText((now < before ? "▼ " : "▲ ") + shown(formatPercent(std::abs(now / before - 1))));
  const Tone verdict = now < before ? Tone::Good : Tone::Danger;
  change->setTone(isStale ? Tone::Faint : verdict);
}

void Strip::showLatency() {
  const Measurer& measurer = m_workbench->measurer;
  if (const std::vector<RunPtr>& kept = m_workbench->journal.log().runs; !measurer.latest() && !kept.empty()) {
    const Run& last = *kept.back();
    m_latency.set(
        formatMilliseconds(last.latency.median), true,
        formatted("in run {}{}", last.number, last.deviceUse.device.isSoftware ? ", on a software device" : ""));
    return;
  }
  if (!measurer.latest()) {
    m_latency.set("–", true, "not measured yet");
    return;
  }
  const Profile& profile = measurer.latest()->profile;
  const Timing& latency = profile.latency;
  const bool isSoftware = profile.deviceUse.device.isSoftware;
  const bool isSplit = std::ranges::contains(profile.clusters, "cpu", &ClusterProfile::backend) &&
                       !profile.deviceUse.device.name.empty();
  const std::string device = isSoftware ? "a software device" : profile.device();
  m_latency.set(formatMilliseconds(latency.median), measurer.isStale(),
                "± " + formatMilliseconds(latency.spread()) +
                    (device.empty() ? "" : (isSplit ? " on CPU and " : " on ") + device));
  if (isSoftware && !measurer.isStale()) m_latency.remark->setTone(Tone::Warning);
  const RunPtr baseline = m_workbench->journal.baseline();
  if (!baseline || baseline == m_workbench->journal.current()) return;
  if (latency.differsFrom(baseline->latency)) {
    m_latency.compare(latency.median, baseline->latency.median, measurer.isStale());
  } else {
    m_latency.change->setText("within noise");
    m_latency.change->setTone(measurer.isStale() ? Tone::Faint : Tone::Muted);
  }
}

void Strip::showPlan() {
  const Planner& planner = m_workbench->planner;
  const Measurer& measurer = m_workbench->measurer;
  const PlanPtr& plan = planner.plan();
  if (!plan) {
    for (const Figure& figure : {m_memory, m_weights, m_clusters}) figure.set("–", true);
    return;
  }
  const bool isStale = !planner.isCurrent() || plan->isProvisional;
  const bool isMeasured = measurer.latest() && !measurer.isStale();
  const auto onDevice = [&](std::int64_t DeviceUse::* field) {
    const std::int64_t bytes = isMeasured ? measurer.latest()->profile.deviceUse.*field : 0;
    return bytes > 0 ? formatBytes(static_cast<double>(bytes)) + " on device" : "";
  };
  m_memory.set(formatBytes(static_cast<double>(plan->activationBytes)), isStale, onDevice(&DeviceUse::activationBytes));
  if (plan->memory && !plan->memory->shortfall.empty()) {
    m_memory.set(formatBytes(static_cast<double>(plan->activationBytes)), isStale, "over budget");
    if (!isStale) m_memory.remark->setTone(Tone::Danger);
  }
  if (ort::runsWhole(*plan)) m_memory.set("–", true, "not known");
  m_weights.set(formatBytes(static_cast<double>(plan->weightBytes)), isStale, onDevice(&DeviceUse::weightBytes));
  m_clusters.set(formatInteger(std::ssize(plan->clusters)), isStale,
                 isMeasured ? "sum to " + formatMilliseconds(measurer.latest()->profile.clusterMilliseconds()) : "");

  const Journal& journal = m_workbench->journal;
  const RunPtr baseline = journal.baseline();
  if (!baseline || baseline->activationBytes.has_value() == ort::runsWhole(*plan)) return;
  if (!journal.log().pinned() && baseline->recipe.inputShapes != planner.job().recipe.inputShapes) return;
  m_memory.compare(static_cast<double>(plan->activationBytes),
                   static_cast<double>(baseline->activationBytes.value_or(0)), isStale);
  m_weights.compare(static_cast<double>(plan->weightBytes), static_cast<double>(baseline->weightBytes), isStale);
}

/// Precisions are meant to change the outputs, so they answer to the budget and not to the rewrites' tolerance.
void Strip::showErrorOfPrecisions() {
  const Checker& checker = m_workbench->checker;
  if (!checker.judgesRecipe()) {
    m_error.set("–", true, checker.isBusy() ? "" : "not checked yet");
    return;
  }
  const AccuracyReport& report = *checker.report();
  const bool passes = report.verdict.passes();
  const double error = report.verdict.maxError();
  m_error.set(std::isfinite(error) ? formatNumber(error) : formatError(error).toStdString(), checker.isStale());
  m_error.change->setText(!passes ? "over budget" : report.firstOverflow ? "overflow inside" : "✓");
  m_error.change->setToolTip(
      plainToolTip(sentence(report.verdict.describe()) + ", against " + shown(report.reference)));
  const Tone verdict = !passes ? Tone::Danger : report.firstOverflow ? Tone::Warning : Tone::Good;
  m_error.change->setTone(checker.isStale() ? Tone::Faint : verdict);
}

void Strip::showError() {
  if (choosesPrecision(m_workbench->document.recipe())) {
    showErrorOfPrecisions();
    return;
  }
  const Measurer& measurer = m_workbench->measurer;
  const std::optional<Check>& check = measurer.check();
  m_error.remark->setToolTip(check ? plainToolTip(sentence(check->remark)) : QString());
  if (!check || !check->error) {
    m_error.set("–", true, check ? "cannot be checked" : "");
    return;
  }
  const double tolerance = m_workbench->document.recipe().tolerance;
  const bool passes = *check->error <= tolerance;
  m_error.set(formatNumber(*check->error), measurer.isStale());
  m_error.change->setText(passes ? "✓" : shown(formatted("over {}", tolerance)));
  m_error.change->setToolTip(
      plainToolTip(shown(formatted("At most {} is allowed. The original ran on {}", tolerance, check->remark))));
  m_error.change->setTone(measurer.isStale() ? Tone::Faint : passes ? Tone::Good : Tone::Danger);
}

void Strip::showBaseline() {
  const Journal& journal = m_workbench->journal;
  const RunPtr baseline = journal.baseline();
  const bool isPinned = journal.log().pinned() != nullptr;
  m_baseline->setVisible(baseline && (isPinned || baseline != journal.current()));
  if (!baseline) return;
  const std::vector<std::string> caveats =
      journal.current() ? caveatsBetween(*baseline, *journal.current()) : labelsOf(*baseline, journal.modelHash());
  std::string text = formatted("against {}run {}", isPinned ? "pinned " : "", baseline->number);
  for (const std::string& caveat : caveats) text += ", " + caveat.substr(0, caveat.find(':'));
  m_baseline->setText(shown(text));
  // Only the caveats give way where the strip is full.
  m_baseline->setMinimumWidth(m_baseline->fontMetrics().horizontalAdvance(shown(text).section(',', 0, 0)) + 2);
  m_baseline->setTone(caveats.empty() ? Tone::Muted : Tone::Warning);
  m_baseline->setToolTip(plainToolTip(shown(joined(caveats, "\n", std::identity()))));
}

}  // namespace fusescope::ui
