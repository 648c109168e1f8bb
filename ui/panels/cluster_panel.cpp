#include "ui/panels/cluster_panel.h"

#include <QHeaderView>

#include "model/units.h"
#include "ui/document/workbench.h"
#include "ui/inspector/wording.h"
#include "ui/style/icons.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// In the order of ClusterPanel::Field.
std::vector<Column> clusterColumns() {
  return {{"#", 46, true, "The order in which the clusters run"},
          {"Cluster"},
          {"Time", 80, true, wording::clusterTime},
          {"Share", 116, true, "Of the sum of all clusters' times"},
          {"Own memory", 98, true, wording::ownBytes},
          {"Live memory", 98, true, wording::liveBytes, true},
          {"MACs", 66, true, wording::macs, true},
          {"GFLOP/s", 76, true, wording::rate, true},
          {"Ran on", 62, false, "Where the cluster really ran", true}};
}

class ClusterCells {
 public:
  explicit ClusterCells(const Workbench& workbench)
      : m_plan(workbench.planner.plan()),
        m_measured(workbench.measurer.clusters()),
        m_timeTone(workbench.measurer.isStale() ? Tone::Faint : Tone::Normal),
        m_planTone(workbench.planner.isCurrent() ? Tone::Normal : Tone::Faint) {
    if (const MeasurementPtr& latest = workbench.measurer.latest()) m_total = latest->profile.clusterMilliseconds();
    for (const auto& measured : m_measured) m_longest = std::max(m_longest, measured ? measured->milliseconds : 0);
  }

  Cell operator()(int record, int column) const {
    const Cluster& cluster = m_plan->clusters[record];
    const auto planned = [&](std::int64_t value, std::string (*format)(double)) {
      const auto number = static_cast<double>(value);
      return value > 0 ? Cell{.text = shown(format(number)), .tone = m_planTone, .number = number} : absent();
    };
    switch (column) {
      case ClusterPanel::Order: return {.text = QString::number(record + 1), .tone = Tone::Muted, .number = record};
      case ClusterPanel::Title: return {.text = shown(cluster.summary), .detail = shown(cluster.name)};
      case ClusterPanel::OwnBytes: return planned(cluster.ownBytes, formatBytes);
      case ClusterPanel::LiveBytes: return planned(cluster.liveBytes, formatBytes);
      case ClusterPanel::Macs: return planned(cluster.macs, formatCount);
      default: return m_measured[record] ? measured(cluster, *m_measured[record], column) : absent();
    }
  }

 private:
  static Cell absent() { return {.text = "–", .tone = Tone::Faint, .number = -1}; }

  [[nodiscard]] Cell measured(const Cluster& cluster, const ClusterProfile& profile, int column) const {
    const double time = profile.milliseconds;
    Cell cell{.tone = m_timeTone, .number = time};
    if (column == ClusterPanel::Backend) return {.text = shown(profile.backend), .tone = Tone::Muted};
    if (column == ClusterPanel::Time) {
      cell.text = shown(formatMilliseconds(time));
    } else if (column == ClusterPanel::Share && m_longest > 0) {
      cell.text = shown(formatPercent(time / m_total));
      cell.bar = time / m_longest;
      cell.barScale = m_timeTone == Tone::Faint ? HeatScale::Grey : HeatScale::Warm;
    } else if (column == ClusterPanel::Rate && cluster.macs > 0 && time > 0) {
      cell.number = gigaflopsOf(cluster.macs, time);
      cell.text = QString::number(*cell.number, 'f', 1);
    } else {
      return absent();
    }
    return cell;
  }

  PlanPtr m_plan;
  std::vector<std::optional<ClusterProfile>> m_measured;
  Tone m_timeTone;
  Tone m_planTone;
  double m_total = 0;
  double m_longest = 0;
};

}  // namespace

ClusterPanel::ClusterPanel(Workbench& workbench) : Table("Clusters", clusterColumns()), m_workbench(&workbench) {
  setWindowTitle("Clusters");
  setSelectionMode(ExtendedSelection);
  connect(&workbench.measurer, &Measurer::changed, this, &ClusterPanel::refresh);
  connect(&workbench.measurer, &Measurer::firstMeasured, this, [this] {
    sortByColumn(Time, Qt::DescendingOrder);
    scrollToTop();
  });
  connect(&workbench.document, &Document::opened, this, [this] { sortByColumn(Order, Qt::AscendingOrder); });
  connect(&workbench.planner, &Planner::statusChanged, this,
          [this] { setPlaceholder(m_workbench->planner.placeholder()); });
  connect(&workbench.document, &Document::selectionChanged, this, [this](const QObject* origin) {
    if (origin != this) followSelection();
  });
  connect(this, &Table::picked, this, [this](const std::vector<int>& clusters) {
    m_workbench->document.select(m_workbench->planner.selectionOf(clusters), this);
  });
}

void ClusterPanel::refresh() {
  const PlanPtr& plan = m_workbench->planner.plan();
  setPlaceholder(plan ? "There is nothing to run: every output is a constant or an input."
                      : m_workbench->planner.placeholder());
  setRecords(plan ? static_cast<int>(plan->clusters.size()) : 0, ClusterCells(*m_workbench));
  followSelection();
}

void ClusterPanel::followSelection() {
  selectRecords(m_workbench->planner.clustersOf(m_workbench->document.selection()));
}

}  // namespace fusescope::ui
