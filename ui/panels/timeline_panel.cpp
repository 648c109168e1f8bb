#include "ui/panels/timeline_panel.h"

#include "model/units.h"
#include "ui/dialogs/file_dialogs.h"
#include "ui/document/workbench.h"
#include "ui/inspector/wording.h"
#include "ui/panels/timeline_view.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

TimelinePanel::TimelinePanel(Workbench& workbench)
    : m_workbench(&workbench), m_view(new TimelineView), m_header(makeFrame("header")), m_totals(new QWidget) {
  setWindowTitle("Timeline");
  setObjectName("Timeline panel");
  QHBoxLayout* row = makeRow(m_header, {14, 2, 6, 2}, 2);
  m_header->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);  // it never widens the window
  row->addWidget(m_totals, 1);
  const auto addButton = [&](const QString& text, const QString& icon, const std::function<void()>& clicked) {
    row->addWidget(makeToolButton(this, text, icon, clicked));
  };
  addButton("Zoom the Timeline In", "zoom-in", [this] { m_view->zoomIn(); });
  addButton("Zoom the Timeline Out", "zoom-out", [this] { m_view->zoomOut(); });
  addButton("Show the Whole Run", "fit", [this] { m_view->zoomToFit(); });
  addButton("Export the Trace…", "export", [this] { askForTrace(window(), *m_workbench); });
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(m_header);
  column->addWidget(m_view, 1);
  m_header->hide();

  connect(&workbench.measurer, &Measurer::changed, this, &TimelinePanel::refresh);
  connect(&workbench.document, &Document::selectionChanged, this, [this](const QObject* origin) {
    if (origin != this) followSelection(true);
  });
  connect(m_view, &TimelineView::picked, this, &TimelinePanel::select);
}

void TimelinePanel::refresh() {
  const Measurer& measurer = m_workbench->measurer;
  if (m_shown != measurer.latest()) {
    m_shown = measurer.latest();
    m_view->setTimeline(m_shown ? Timeline(m_shown->profile) : Timeline());
  }
  m_view->setStale(measurer.isStale());
  m_header->setVisible(m_shown != nullptr);
  if (m_shown) showTotals();
  followSelection(false);
}

void TimelinePanel::showTotals() {
  const Profile& profile = m_shown->profile;
  const bool isStale = m_workbench->measurer.isStale();
  auto* totals = new QWidget;
  QHBoxLayout* row = makeRow(totals, {}, 5);
  const auto add = [&](const QString& name, double milliseconds, const char* help) {
    for (Label* label :
         {new Label(name, Tone::Muted, Lettering::Small),
          new Label(shown(formatMilliseconds(milliseconds)), isStale ? Tone::Faint : Tone::Normal, Lettering::Small)}) {
      label->setToolTip(plainToolTip(help));
      label->setMinimumWidth(label->sizeHint().width());
      row->addWidget(label);
    }
    row->addSpacing(8);
  };
  add("Clusters", profile.clusterMilliseconds(), "The sum of the clusters' medians");
  if (!profile.deviceUse.device.name.empty()) {
    const Overhead overhead = Overhead::of(profile.trace);
    add("Upload", overhead.upload, wording::upload);
    add("Download", overhead.download, wording::download);
    add("Host", overhead.host, wording::host);
  }
  const std::string device = profile.device().empty() ? "" : " on " + profile.device();
  const Tone tone = profile.deviceUse.device.isSoftware ? Tone::Warning : Tone::Muted;
  auto* caption = new Label(
      shown(formatted("Below: one run of {}{}", formatMilliseconds(m_view->timeline().milliseconds()), device)),
      isStale ? Tone::Faint : tone, Lettering::Small);
  caption->setElideMode(Qt::ElideLeft);
  row->addStretch();
  row->addWidget(caption);
  row->addSpacing(4);
  replacePart(*m_header->layout(), m_totals, totals);
}

/// Otherwise the timeline's clusters have other numbers than the Planner's, and go by their nodes.
bool TimelinePanel::showsCurrentPlan() const {
  const PlanPtr& plan = m_workbench->planner.plan();
  return plan && (plan == m_shown->profile.plan || (!m_workbench->measurer.isStale() && !plan->isProvisional));
}

void TimelinePanel::followSelection(bool reveal) {
  const Selection& selection = m_workbench->document.selection();
  std::vector<int> clusters;
  if (m_shown && showsCurrentPlan()) {
    clusters = m_workbench->planner.clustersOf(selection);
  } else if (m_shown) {
    for (const auto& [place, cluster] : std::views::enumerate(m_shown->profile.plan->clusters)) {
      if (selection.containsAnyOf(cluster.origins)) clusters.push_back(static_cast<int>(place));
    }
  }
  m_view->setSelected(std::move(clusters), reveal);
}

void TimelinePanel::select(const std::vector<int>& clusters) {
  if (!m_shown) return;
  Selection selection;
  if (showsCurrentPlan()) {
    selection = m_workbench->planner.selectionOf(clusters);
  } else {
    for (const int cluster : clusters) selection.nodes.append_range(m_shown->profile.plan->clusters[cluster].origins);
  }
  m_workbench->document.select(std::move(selection), this);
}

void askForTrace(QWidget* parent, Workbench& workbench) {
  const MeasurementPtr measurement = workbench.measurer.latest();
  if (!measurement) {
    emit workbench.document.noticed({.text = "A trace needs a new measurement, as runs are kept without theirs.",
                                     .actionText = "Profile",
                                     .action = [&workbench] { workbench.measurer.profile(); }});
    return;
  }
  askWhereToSave(
      parent, "Export Trace", workbench.document.stem() + ".trace",
      QStringList{"Trace for Perfetto (*.json)"} + drawingFilters(),
      [&workbench, measurement](const auto& file) { workbench.exporter.exportTrace(measurement->profile, file); });
}

}  // namespace fusescope::ui
