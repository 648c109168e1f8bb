#include "ui/panels/cluster_panel.h"

#include <QBoxLayout>
#include <QHeaderView>

#include "model/units.h"
#include "profiler/device_comparison.h"
#include "profiler/phase_times.h"
#include "renderers/precision_mix.h"
#include "ui/document/workbench.h"
#include "ui/inspector/wording.h"
#include "ui/style/icons.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"
#include "ui/widgets/table.h"

namespace fusescope::ui {
namespace {

/// In the order of ClusterPanel::Field.
std::vector<Column> clusterColumns(const Workbench& workbench) {
  const MeasurementPtr& latest = workbench.measurer.latest();
  const bool isSoftware = latest && latest->profile.deviceUse.device.isSoftware;
  const auto& compared = workbench.deviceComparer.comparison();
  const bool comparesSoftware = compared && compared->after->deviceUse.device.isSoftware;
  const auto ranElsewhere = [&](const ClusterProfile& cluster) {
    return cluster.backend != latest->job.recipe.running.backend;
  };
  const bool isMixed = latest && std::ranges::any_of(latest->profile.clusters, ranElsewhere);
  const PlanPtr& plan = workbench.planner.plan();
  const auto isNarrow = [](const Cluster& cluster) {
    return !cluster.precision.empty() && cluster.precision != "fp32" && cluster.precision != "bool";
  };
  const bool hasPrecisions = plan && (!plan->precisions.empty() || std::ranges::any_of(plan->clusters, isNarrow));
  return {{"#", 46, true, "The order in which the clusters run"},
          {"Cluster"},
          {"Phase", 112, false, "Its part in the training step", false, !plan || !isTrainingStep(*plan)},
          isSoftware ? Column{"Time (software)", 120, true, wording::softwareDevice}
                     : Column{"Time", 80, true, wording::clusterTime},
          {"Share", 116, true, "Of the sum of all clusters' times"},
          {"Ran on", 96, false, "Where the cluster really ran", false, !isMixed},
          {"Precision", 124, false, "What the cluster computes in", false, !hasPrecisions},
          {"Casts", 92, true, "The bytes that it converts to another type", false, !hasPrecisions},
          {"CPU", 76, true, "With the whole model on the CPU", false, !compared},
          comparesSoftware ? Column{"Vulkan (software)", 128, true, wording::softwareDevice}
                           : Column{"Vulkan", 76, true, "With the whole model on Vulkan", false, !compared},
          {"Vulkan ÷ CPU", 104, true, "Below 1, Vulkan is the faster", false, !compared},
          {"Own memory", 98, true, wording::ownBytes, compared != nullptr || hasPrecisions},
          {"Live memory", 98, true, wording::liveBytes, true},
          {"MACs", 66, true, wording::macs, true},
          {"GFLOP/s", 76, true, wording::rate, true}};
}

class ClusterCells {
 public:
  explicit ClusterCells(const Workbench& workbench)
      : m_plan(workbench.planner.plan()),
        m_measured(workbench.measurer.clusters()),
        m_devices(workbench.deviceComparer.comparison()),
        m_deviceTone(workbench.deviceComparer.isStale() ? Tone::Faint : Tone::Normal),
        m_timeTone(workbench.measurer.isStale() ? Tone::Faint : Tone::Normal),
        m_planTone(workbench.planner.isCurrent() ? Tone::Normal : Tone::Faint) {
    if (const MeasurementPtr& latest = workbench.measurer.latest()) m_total = latest->profile.clusterMilliseconds();
    if (m_plan && m_devices) m_groups = groupsOf(*m_plan, *m_devices);
    for (const auto& measured : m_measured) m_longest = std::max(m_longest, measured ? measured->milliseconds : 0);
  }

  Cell operator()(int record, int column) const {
    const Cluster& cluster = m_plan->clusters[record];
    const auto planned = [&](std::int64_t value, std::string (*format)(double)) {
      const auto number = static_cast<double>(value);
      return value > 0 ? Cell{.text = shown(format(number)), .tone = m_planTone, .number = number} : Cell::absent(-1);
    };
    switch (column) {
      case ClusterPanel::Order: return {.text = QString::number(record + 1), .tone = Tone::Muted, .number = record};
      case ClusterPanel::Title: return {.text = shown(cluster.summary), .detail = shown(cluster.name)};
      case ClusterPanel::Phase: return {.text = shown(titleOf(cluster.phase)), .tone = Tone::Muted};
      case ClusterPanel::ComputesIn:
        return {.text = shown(cluster.precision),
                .detail = cluster.emulation.empty() ? "" : "emulated",
                .tone = m_planTone,
                .toolTip = shown(cluster.precision + "\n" + cluster.emulation).trimmed()};
      case ClusterPanel::CastCount: {
        const Casts casts = castsIn(*m_plan, cluster);
        Cell cell = planned(casts.bytes, formatBytes);
        cell.toolTip =
            shown(counted(casts.count, "cast")) + (casts.areAlone ? ", and nothing else: its time is their cost" : "");
        return cell;
      }
      case ClusterPanel::OwnBytes: return planned(cluster.ownBytes, formatBytes);
      case ClusterPanel::LiveBytes: return planned(cluster.liveBytes, formatBytes);
      case ClusterPanel::Macs: return planned(cluster.macs, formatCount);
      case ClusterPanel::OnCpu:
      case ClusterPanel::OnVulkan:
      case ClusterPanel::Ratio:
        return m_devices && m_groups[record] ? compared(*m_groups[record], column) : Cell::absent(-1);
      default: return m_measured[record] ? measured(cluster, *m_measured[record], column) : Cell::absent(-1);
    }
  }

 private:
  /// Where the two devices fuse differently, each cluster of the group shows the group's figures, after a Σ.
  [[nodiscard]] Cell compared(const RunComparison::Group& group, int column) const {
    const TimeChange& time = group.time;
    Cell cell{.tone = m_deviceTone, .toolTip = shown(group.work)};
    if (column == ClusterPanel::Ratio) {
      if (time.before <= 0 || time.after <= 0) return Cell::absent(-1);
      cell.text = time.isNoise ? "within noise" : shown(formatRatio(time));
      cell.number = time.after / time.before;
      if (m_deviceTone != Tone::Faint)
        cell.tone = time.isNoise ? Tone::Muted : time.after < time.before ? Tone::Good : Tone::Normal;
      return cell;
    }
    const std::size_t clusters = (column == ClusterPanel::OnCpu ? group.before : group.after).size();
    if (clusters == 0) return Cell::absent(-1);
    cell.number = column == ClusterPanel::OnCpu ? time.before : time.after;
    const bool isSum = group.before.size() > 1 || group.after.size() > 1;
    cell.text = (isSum ? "Σ " : "") + shown(formatMilliseconds(*cell.number));
    return cell;
  }

  [[nodiscard]] Cell measured(const Cluster& cluster, const ClusterProfile& profile, int column) const {
    const double time = profile.milliseconds;
    Cell cell{.tone = m_timeTone, .number = time};
    if (column == ClusterPanel::Backend)
      return {.text = shown(profile.backend),
              .tone = profile.fallback.empty() ? Tone::Muted : Tone::Warning,
              .toolTip = sentence(profile.fallback)};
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
      return Cell::absent(-1);
    }
    return cell;
  }

  PlanPtr m_plan;
  std::vector<std::optional<ClusterProfile>> m_measured;
  std::shared_ptr<const RunComparison> m_devices;
  std::vector<const RunComparison::Group*> m_groups;  ///< by cluster
  Tone m_deviceTone;
  Tone m_timeTone;
  Tone m_planTone;
  double m_total = 0;
  double m_longest = 0;
};

}  // namespace

ClusterPanel::ClusterPanel(Workbench& workbench)
    : m_workbench(&workbench), m_table(new Table("Clusters", clusterColumns(workbench))), m_phases(new Label) {
  setWindowTitle("Clusters");
  setFocusProxy(m_table);
  m_table->setSelectionMode(Table::ExtendedSelection);
  m_phases->setObjectName("Phases");
  stackOnFooter(this, m_table, {14, 6, 8, 6})->addWidget(m_phases);
  m_phases->parentWidget()->hide();

  connect(&workbench.measurer, &Measurer::changed, this, &ClusterPanel::refresh);
  connect(&workbench.deviceComparer, &DeviceComparer::changed, this, &ClusterPanel::refresh);
  connect(&workbench.measurer, &Measurer::firstMeasured, this, [this] {
    m_table->sortByColumn(Time, Qt::DescendingOrder);
    m_table->scrollToTop();
  });
  connect(&workbench.document, &Document::opened, this, [this] { m_table->sortByColumn(Order, Qt::AscendingOrder); });
  connect(&workbench.planner, &Planner::statusChanged, this,
          [this] { m_table->setPlaceholder(m_workbench->planner.placeholder()); });
  connect(&workbench.document, &Document::selectionChanged, this, [this](const QObject* origin) {
    if (origin != this) followSelection();
  });
  connect(m_table, &Table::picked, this, [this](const std::vector<int>& clusters) {
    m_workbench->document.select(m_workbench->planner.selectionOf(clusters), this);
  });
}

void ClusterPanel::refresh() {
  const PlanPtr& plan = m_workbench->planner.plan();
  m_table->setPlaceholder(plan ? "There is nothing to run: every output is a constant or an input."
                               : m_workbench->planner.placeholder());
  m_table->setColumns(clusterColumns(*m_workbench));
  m_table->setRecords(plan ? static_cast<int>(plan->clusters.size()) : 0, ClusterCells(*m_workbench));
  showPhases();
  followSelection();
}

void ClusterPanel::showPhases() {
  const Measurer& measurer = m_workbench->measurer;
  const std::vector<PhaseTime> times =
      measurer.latest() ? phaseTimesOf(measurer.latest()->profile) : std::vector<PhaseTime>();
  m_phases->setText(shown(joined(times, "   ·   ", [](const PhaseTime& time) {
    return formatted("{} {} ({})", titleOf(time.phase), formatMilliseconds(time.milliseconds),
                     formatPercent(time.share));
  })));
  m_phases->setTone(measurer.isStale() ? Tone::Faint : Tone::Normal);
  m_phases->parentWidget()->setVisible(!times.empty());
}

void ClusterPanel::followSelection() {
  m_table->selectRecords(m_workbench->planner.clustersOf(m_workbench->document.selection()));
}

}  // namespace fusescope::ui
