#include "model/units.h"
#include "optimizer/onnxruntime/traced_plan.h"
#include "renderers/charts/roofline_chart.h"
#include "ui/inspector/device_sheets.h"
#include "ui/inspector/sheets.h"
#include "ui/inspector/wording.h"
#include "ui/widgets/items.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// Absent unless every one of the clusters was measured.
std::optional<double> millisecondsOf(const Measurer& measurer, std::span<const int> clusters) {
  double sum = 0;
  for (const int cluster : clusters) {
    const std::optional<ClusterProfile>& measured = measurer.clusters()[cluster];
    if (!measured) return {};
    sum += measured->milliseconds;
  }
  return sum;
}

/// Of several clusters: the sum of their times, and the most memory that any takes.
void writeTimeAndMemory(const Subject& subject, std::span<const int> clusters) {
  const Measurer& measurer = subject.workbench.measurer;
  const Planner& planner = subject.workbench.planner;
  std::vector<Sheet::Figure> figures;
  if (const std::optional<double> time = millisecondsOf(measurer, clusters)) {
    const Tone tone = measurer.isStale() ? Tone::Faint : Tone::Normal;
    const double total = measurer.latest()->profile.clusterMilliseconds();
    const DeviceInfo& device = measurer.latest()->profile.deviceUse.device;
    const bool isSoftware = device.isSoftware && std::ranges::any_of(clusters, [&](int cluster) {
                              return measurer.clusters()[cluster].value_or(ClusterProfile()).backend == device.backend;
                            });
    figures.push_back(
        {isSoftware ? "Time (software)" : "Time", shown(formatMilliseconds(*time)), wording::clusterTime, tone});
    figures.push_back({"Share of all time", shown(formatPercent(total > 0 ? *time / total : 0)), {}, tone});
  }
  const auto addMemory = [&](const QString& caption, std::int64_t Cluster::* field, const char* help) {
    std::int64_t most = 0;
    for (const int cluster : clusters) most = std::max(most, planner.plan()->clusters[cluster].*field);
    if (most == 0 && ort::runsWhole(*planner.plan())) return;
    figures.push_back({clusters.size() > 1 ? "Most " + caption.toLower() : caption, shownBytes(most), help,
                       planner.isCurrent() ? Tone::Normal : Tone::Faint});
  };
  addMemory("Own memory", &Cluster::ownBytes, wording::ownBytes);
  addMemory("Live memory", &Cluster::liveBytes, wording::liveBytes);
  subject.sheet.figures(figures);
}

void writeBoundary(Sheet& sheet, const Cluster& cluster) {
  if (cluster.boundary.empty()) return;
  sheet.section("Why fusion stops here");
  sheet.note(sentence(cluster.boundary), Tone::Normal);
}

void writeKernel(const Subject& subject, int place) {
  const Cluster& cluster = subject.workbench.planner.plan()->clusters[place];
  const Measurer& measurer = subject.workbench.measurer;
  const std::optional<ClusterProfile>& measured = measurer.clusters()[place];
  Sheet& sheet = subject.sheet;
  sheet.section("Kernel", 8);
  if (!cluster.implementation.empty()) sheet.fact("Code", shown(cluster.implementation));
  if (cluster.macs > 0) sheet.fact("MACs", shown(formatCount(static_cast<double>(cluster.macs))), wording::macs);
  if (cluster.macs > 0 && measured && measured->milliseconds > 0) {
    sheet.fact("Rate", QString::number(gigaflopsOf(cluster.macs, measured->milliseconds), 'f', 1) + " GFLOP/s",
               wording::rate, measurer.isStale() ? Tone::Faint : Tone::Normal);
  }
  const Explainer& explainer = subject.workbench.explainer;
  if (explainer.explanation() && !explainer.isStale()) {
    if (const Roofline::Point* point = explainer.explanation()->roofline.pointOf(place))
      sheet.fact("Roofline", shown(describePlace(*point)));
  }
  if (cluster.weightBytes > 0) sheet.fact("Weights", shownBytes(cluster.weightBytes));
}

void writeSchedule(Sheet& sheet, const Cluster& cluster) {
  if (!cluster.loops.empty()) sheet.section("Loops, outermost first", 8);
  for (const Cluster::Loop& loop : cluster.loops) {
    const bool isTiled = loop.tile > 0 && loop.tile < loop.extent;
    sheet.fact(shown(loop.name),
               shown(formatInteger(loop.extent) + (isTiled ? " in tiles of " + formatInteger(loop.tile) : "")));
  }
  if (!cluster.buffers.empty()) sheet.section("Buffers", 8);
  sheet.list(cluster.buffers.size(), [&](std::size_t place) {
    const Cluster::Buffer& buffer = cluster.buffers[place];
    std::string text =
        formatted("{}{}, {}", nameOf(buffer.type), toString(buffer.tile.empty() ? buffer.extents : buffer.tile),
                  formatBytes(static_cast<double>(buffer.bytes)));
    if (!buffer.tile.empty()) text += "\nof " + toString(buffer.extents);
    if (std::ranges::any_of(buffer.halo, [](std::int64_t overlap) { return overlap > 0; }))
      text += (buffer.slides ? "\nslides, and keeps " : "\nhalo ") + toString(buffer.halo);
    sheet.fact(buffer.tile.empty() ? "Whole" : "Tile", shown(text), shown(buffer.name));
  });
  if (const std::int64_t bytes = cluster.bytesKeptOut(); bytes > 0) {
    sheet.fact("Kept out", shownBytes(bytes),
               "The whole size of the tensors that exist only as tiles, and so stay out of memory");
  }
}

}  // namespace

void writeCluster(const Subject& subject, int cluster) {
  const Cluster& subjectCluster = subject.workbench.planner.plan()->clusters[cluster];
  Sheet& sheet = subject.sheet;
  sheet.heading(iconOf("cluster", Tone::Accent), shown(subjectCluster.summary), shown(subjectCluster.name));
  writeTimeAndMemory(subject, {&cluster, 1});
  writeProbeButton(subject);
  writeBoundary(sheet, subjectCluster);
  writeRemedies(subject, cluster);
  writeKernel(subject, cluster);
  writePrecision(subject);
  writeDevices(subject, {&cluster, 1});

  const DiagramPtr& original = subject.workbench.document.diagram();
  const std::vector<ItemId> items = original->itemsOf(subjectCluster.origins);
  if (!items.empty()) sheet.section("Original nodes");
  sheet.list(items.size(),
             [&](std::size_t place) { subject.linkTo(original, items[place], cellOf(original->items[items[place]])); });
  writeFusionHere(subject);
  writeSchedule(sheet, subjectCluster);
}

void writeClustersOf(const Subject& subject) {
  Workbench& workbench = subject.workbench;
  std::vector<int> clusters = workbench.planner.clustersOf(subject.selection);
  if (clusters.empty()) return;
  const auto timeOf = [&](int cluster) { return millisecondsOf(workbench.measurer, {&cluster, 1}); };
  std::ranges::stable_sort(clusters, std::greater(), timeOf);

  Sheet& sheet = subject.sheet;
  sheet.section("Runs in " + shown(counted(std::ssize(clusters), "cluster")));
  sheet.list(clusters.size() > 6 ? 5 : clusters.size(), [&](std::size_t place) {
    const Cluster& cluster = workbench.planner.plan()->clusters[clusters[place]];
    const std::optional<double> time = workbench.measurer.isStale() ? std::nullopt : timeOf(clusters[place]);
    const DiagramPtr& diagram = workbench.planner.diagram();
    subject.linkTo(diagram, diagram->itemOfCluster(clusters[place]),
                   {.text = shown(cluster.summary),
                    .detail = time ? shown(formatMilliseconds(*time)) : QString(),
                    .icon = iconOf("cluster"),
                    .toolTip = shown(cluster.name)});
  });
  if (clusters.size() > 6) sheet.note("The Clusters table marks them all.");
  writeTimeAndMemory(subject, clusters);
  if (clusters.size() == 1) writeBoundary(sheet, workbench.planner.plan()->clusters[clusters.front()]);
  writeDevices(subject, clusters);
}

}  // namespace fusescope::ui
