#include "ui/window/strip.h"

#include "model/units.h"
#include "optimizer/onnxruntime/traced_plan.h"
#include "ui/document/workbench.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"
#include "ui/window/progress_view.h"

namespace fusescope::ui {

Strip::Strip(Workbench& workbench) : m_workbench(&workbench) {
  setRole(this, "header");
  setFixedHeight(fontMetrics().height() * 2 + 26);
  QHBoxLayout* row = makeRow(this, {16, 0, 14, 0}, 20);
  m_latency = addFigure("Latency", "From inputs to outputs: the median and spread of runs without instrumentation");
  m_memory = addFigure("Peak memory", "Of activations, as planned: the arena, and every thread's tiles and scratch");
  m_weights = addFigure("Weights", "After the rewrites");
  m_clusters = addFigure("Clusters",
                         "Their times come from separate, instrumented runs, so the sum can differ from the latency");
  row->addStretch(1);
  row->addWidget(new ProgressView(workbench.document.activities()));
  connect(&workbench.measurer, &Measurer::changed, this, [this] {
    showLatency();
    showPlan();
  });
}

Strip::Figure Strip::addFigure(const QString& caption, const QString& help) {
  const Figure figure{new Label({}, Tone::Normal, Lettering::Title), new Label({}, Tone::Muted, Lettering::Small),
                      new Label({}, Tone::Muted, Lettering::Strong)};
  figure.value->setObjectName(caption);
  figure.change->setObjectName(caption + " change");
  figure.change->setToolTip("Against the first measurement with these shapes");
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
  box->setMinimumWidth(fontMetrics().averageCharWidth() * (layout()->isEmpty() ? 32 : 20));
  QVBoxLayout* column = makeColumn(box);
  column->addStretch();
  column->addWidget(new Label(caption, Tone::Muted, Lettering::Caption));
  column->addLayout(line);
  column->addStretch();
  if (layout()->count() > 0) layout()->addWidget(makeRule(30));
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
  if (!measurer.latest()) {
    m_latency.set("–", true, "not measured yet");
    return;
  }
  const Timing& latency = measurer.latest()->profile.latency;
  const Timing& first = measurer.baseline()->profile.latency;
  m_latency.set(formatMilliseconds(latency.median), measurer.isStale(),
                "± " + formatMilliseconds(latency.spread()) +
                    (ort::runsWhole(*measurer.latest()->profile.plan) ? " on ONNX Runtime" : ""));
  if (latency.differsFrom(first)) {
    m_latency.compare(latency.median, first.median, measurer.isStale());
  } else if (measurer.latest() != measurer.baseline()) {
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
  m_memory.set(formatBytes(static_cast<double>(plan->activationBytes)), isStale);
  if (ort::runsWhole(*plan)) m_memory.set("–", true, "not known");
  m_weights.set(formatBytes(static_cast<double>(plan->weightBytes)), isStale);
  m_clusters.set(formatInteger(std::ssize(plan->clusters)), isStale,
                 isMeasured ? "sum to " + formatMilliseconds(measurer.latest()->profile.clusterMilliseconds()) : "");

  const MeasurementPtr& baseline = measurer.baseline();
  if (!baseline || baseline->job.recipe.inputShapes != planner.job().recipe.inputShapes) return;
  const Plan& first = *baseline->profile.plan;
  if (ort::runsWhole(first) != ort::runsWhole(*plan)) return;
  m_memory.compare(static_cast<double>(plan->activationBytes), static_cast<double>(first.activationBytes), isStale);
  m_weights.compare(static_cast<double>(plan->weightBytes), static_cast<double>(first.weightBytes), isStale);
}

}  // namespace fusescope::ui
