#include "renderers/measured_times.h"

#include <ranges>

#include "optimizer/onnxruntime/traced_plan.h"
#include "optimizer/plan.h"
#include "optimizer/training/phases.h"

namespace fusescope {
namespace {

Series seriesOfPoints(const Explanation& explanation, const QString& title, Series::Unit unit,
                      const std::function<double(const Roofline::Point&)>& figure) {
  Series series{title, unit, Series::Source::Measured};
  for (const Roofline::Point& point : explanation.roofline.points) {
    const Cluster& cluster = explanation.plan->clusters[point.cluster];
    series.figures.push_back(
        {figure(point), cluster.origins, point.cluster, point.milliseconds, passOf(cluster.phase)});
  }
  return series;
}

template <class Measured>
Series seriesOf(const Plan& plan, const std::vector<Measured>& clusters, const DeviceInfo& device) {
  Series series{.title = ort::runsWhole(plan) ? "Time on ONNX Runtime" : "Time",
                .unit = Series::Unit::Milliseconds,
                .source = Series::Source::Measured};
  for (int place = 0; const auto& [cluster, measured] : std::views::zip(plan.clusters, clusters))
    series.figures.push_back({measured.milliseconds, cluster.origins, place++, 1, passOf(cluster.phase)});
  series.title = titleOn(series.title, device);
  return series;
}

}  // namespace

Series timeSeries(const Profile& profile) {
  return seriesOf(*profile.plan, profile.clusters, profile.deviceUse.device);
}

Series timeSeries(const Plan& plan, const Run& run) { return seriesOf(plan, run.clusters, run.deviceUse.device); }

Series timeSeries(const ImportedProfile& imported) {
  Series series = timeSeries(imported.profile);
  series.source = Series::Source::Imported;
  const std::string providers = joined(imported.providers, ", ", std::identity());
  if (!providers.empty()) series.title += " (" + QString::fromStdString(providers).left(40) + ")";
  return series;
}

Series changeSeries(const RunComparison& comparison) {
  Series series{.title = "Gain and loss", .unit = Series::Unit::Milliseconds, .source = Series::Source::Difference};
  for (const RunComparison::Group& group : comparison.groups) {
    series.figures.push_back({group.time.isNoise ? 0 : group.time.difference(), group.nodes,
                              group.after.size() == 1 ? group.after[0] : none});
  }
  return series;
}

Series deviceSeries(const RunComparison& comparison) {
  Series series = changeSeries(comparison);
  series.title = titleOn("Time", comparison.after->deviceUse.device) + " less the CPU's";
  return series;
}

Series roofSeries(const Explanation& explanation) {
  return seriesOfPoints(explanation, "Share of the roof", Series::Unit::Share, &Roofline::Point::share);
}

Series boundSeries(const Explanation& explanation) {
  return seriesOfPoints(explanation, "Bound by", Series::Unit::Bound, std::not_fn(&Roofline::Point::isMemoryBound));
}

std::vector<std::pair<NodePath, Mark>> fallbackMarks(const Profile& profile) {
  std::vector<std::pair<NodePath, Mark>> marks;
  for (const auto& [cluster, measured] : std::views::zip(profile.plan->clusters, profile.clusters)) {
    if (measured.fallback.empty()) continue;
    for (const NodePath& node : cluster.origins) marks.emplace_back(node, Mark::Warning);
  }
  return marks;
}

QString titleOn(const QString& title, const DeviceInfo& device) {
  return device.name.empty() ? title : title + " on " + QString::fromStdString(device.label());
}

}  // namespace fusescope
