#include "ui/panels/roofline_panel.h"

#include "model/units.h"
#include "renderers/charts/roofline_chart.h"
#include "ui/document/workbench.h"
#include "ui/inspector/wording.h"
#include "ui/widgets/chart_view.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

QString describeRooflinePoint(const Explanation& explanation, int place) {
  const Cluster& cluster = explanation.plan->clusters.at(place);
  const Roofline::Point& point = *explanation.roofline.pointOf(place);
  return shown(formatted("{}\n{}\n{}, at {} GFLOP/s\n{} read and written\n{}", cluster.summary, cluster.name,
                         formatMilliseconds(point.milliseconds), formatNumber(point.gigaflops()),
                         formatBytes(point.bytes), describePlace(point)));
}

}  // namespace

RooflinePanel::RooflinePanel(Workbench& workbench)
    : m_workbench(&workbench), m_status(new Label({}, Tone::Muted)), m_chart(new ChartView("Roofline")) {
  setWindowTitle("Roofline");
  m_status->setObjectName("Roofline status");
  QHBoxLayout* row = stackOnFooter(this, m_chart, {14, 4, 8, 4});
  row->addWidget(m_status, 1);
  row->addWidget(makeButton("Measure the roof again", "small", [&workbench] { workbench.explainer.measureAgain(); }));

  connect(&workbench.explainer, &Explainer::changed, this, &RooflinePanel::refresh);
  connect(&workbench.document, &Document::selectionChanged, this, &RooflinePanel::refresh);
}

void RooflinePanel::showEvent(QShowEvent* /*event*/) { refresh(); }

void RooflinePanel::refresh() {
  if (!isVisible()) return;
  Explainer& explainer = m_workbench->explainer;
  explainer.require();
  const std::shared_ptr<const Explanation> explanation = explainer.explanation();
  if (!explanation) {
    m_status->setText({});
    m_chart->setPlaceholder(explainer.placeholder());
    return;
  }
  const Roofline& roofline = explanation->roofline;
  const bool isStale = explainer.isStale();
  const std::vector<int> selected =
      isStale ? std::vector<int>() : m_workbench->planner.clustersOf(m_workbench->document.selection());
  const Roofline::Point* point = selected.size() == 1 ? roofline.pointOf(selected[0]) : nullptr;
  m_status->setText(
      isStale ? wording::outdated
      : point ? shown(formatted("{}: {}.", explanation->plan->clusters[point->cluster].summary, describePlace(*point)))
              : shown(formatted("{} On {}.", roofline.summary(), roofline.roof.device)));
  m_chart->setContent({[=](QSizeF size, const Theme& theme) {
                         return rooflineChart(explanation->roofline, size, theme, selected, isStale);
                       },
                       [explanation](int cluster) { return describeRooflinePoint(*explanation, cluster); },
                       [this](int cluster) { m_workbench->selectExplained({&cluster, 1}, this); },
                       point ? point->cluster : none});
}

}  // namespace fusescope::ui
