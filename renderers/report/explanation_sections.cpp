// Why the clusters took their time, and what would save some.
#include <algorithm>

#include "model/units.h"
#include "renderers/charts/roofline_chart.h"
#include "renderers/report/sections.h"

namespace fusescope::report {

Section rooflineOf(const Report& report) {
  constexpr std::size_t mostRows = 30;
  if (!report.explanation || report.explanation->roofline.points.empty()) return {};
  const Roofline& roofline = report.explanation->roofline;
  std::vector<Roofline::Point> points = roofline.points;
  std::ranges::stable_sort(points, std::greater(), &Roofline::Point::milliseconds);
  Table table{.columns = {"Cluster", ">Time", ">GFLOP/s", ">FLOP per byte", "Bound by", ">Share of the roof"},
              .fold = "The slowest clusters"};
  for (const Roofline::Point& point : points | std::views::take(mostRows)) {
    const Cluster& cluster = report.explanation->plan->clusters[point.cluster];
    table.rows.push_back({{{cluster.summary, cluster.name},
                           figureCell(point.milliseconds, formatMilliseconds),
                           figureCell(point.gigaflops(), formatNumber),
                           figureCell(point.intensity(), formatNumber),
                           {point.bound()},
                           shareCell(point.share())},
                          {point.cluster}});
  }
  const auto drawing = [roofline](const Theme& theme) {
    return rooflineChart(roofline, usualRooflineSize, theme).drawing;
  };
  return {"roofline",
          "Roofline",
          {Paragraph{formatted("{} The roof was measured on {}: {}.", roofline.summary(), roofline.roof.device,
                               describeRoof(roofline.roof)),
                     Tone::Muted},
           Figure{"Each cluster's rate against its operations per byte", drawing}, std::move(table)}};
}

Section adviceOf(const Report& report) {
  if (!report.explanation) return {};
  if (report.explanation->advice.empty()) return {"advice", "Advice", {Paragraph{"Nothing stands out.", Tone::Muted}}};
  Section section{"advice", "Advice", {Paragraph{"The savings are estimates, and do not add up.", Tone::Muted}}};
  Table table{{"Finding", "At", ">Could save"}};
  Facts details;
  for (const Finding& finding : report.explanation->advice) {
    table.rows.push_back({{{finding.title},
                           {describeWhere(finding, *report.explanation->plan)},
                           {.text = "≈ " + formatMilliseconds(finding.saving), .number = finding.saving}},
                          finding.clusters});
    const std::string flags = remedyFlagsOf(finding, report.run->recipe);
    details.rows.emplace_back(
        finding.title, flags.empty() ? finding.advice : formatted("{} {}: {}", finding.advice, finding.remedy, flags));
  }
  section.blocks.emplace_back(std::move(table));
  section.blocks.emplace_back(std::move(details));
  return section;
}

}  // namespace fusescope::report
