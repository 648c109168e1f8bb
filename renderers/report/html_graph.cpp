#include <nlohmann/json.hpp>

#include "model/units.h"
#include "renderers/export.h"
#include "renderers/measured_times.h"
#include "renderers/paint/scene_painter.h"
#include "renderers/paint/svg_surface.h"
#include "renderers/printable.h"
#include "renderers/report/html.h"
#include "renderers/report/sections.h"

namespace fusescope::report {
namespace {

/// Blocks are open down to the clusters, as a page cannot lay out again, unless there are too many for a browser.
Folds foldsFor(const DiagramPtr& diagram, std::size_t clusters) {
  constexpr std::size_t mostCards = 1500;
  if (clusters > mostCards) return foldsOf({.diagram = diagram});
  Folds folds = Folds::toDepth(*diagram, 0);
  for (ItemId id = 1; id < std::ssize(diagram->items); ++id) {
    if (diagram->items[id].kind == Diagram::Kind::Cluster) folds.reveal(*diagram, id);
  }
  return folds;
}

std::string layerOf(const Scene& scene, const Colouring& colouring, const Theme& theme) {
  SvgSurface surface(scene.bounds(), theme.canvas);
  paintScene(surface, scene, scene.bounds(), {theme, colouring, Emphasis()});
  const std::string svg = std::move(surface).finish();
  return formatted(R"(<g class="{}">{}</g>)", theme.isDark ? "dark" : "light", svg.substr(svg.find("<svg")));
}

std::string legendOf(const Colouring& colouring, const Series& series) {
  std::string bars;
  for (const Theme* theme : {&Theme::light(), &Theme::dark()}) {
    const std::string stops = joined(std::views::iota(0, 5), ",", [&](int stop) {
      return theme->heat(stop / 4.0, colouring.scale()).name().toStdString();
    });
    bars += formatted(R"html(<i class="{}" style="background:linear-gradient(90deg,{})"></i>)html",
                      theme->isDark ? "dark" : "light", stops);
  }
  if (series.source == Series::Source::Difference && colouring.high() == 0)
    return formatted("<div>{}</div><span>all within noise</span>", bars);
  return formatted("<span>{}</span><div>{}</div><span>{}</span>", inHtml(series.format(colouring.low()).toStdString()),
                   bars, inHtml(series.format(colouring.high()).toStdString()));
}

/// A clear rectangle over each card that holds clusters.
std::string targetsOf(const Scene& scene) {
  const Diagram& diagram = *scene.diagram;
  std::map<ItemId, std::string> clustersIn;
  for (ItemId id = 1; id < std::ssize(diagram.items); ++id) {
    if (diagram.items[id].kind == Diagram::Kind::Cluster)
      clustersIn[scene.folds.shownFor(diagram, id)] += formatted(" {}", diagram.items[id].cluster);
  }
  std::string html;
  for (const auto& [id, clusters] : clustersIn) {
    const QRectF rect = scene.boxes[id].rect.translated(-scene.bounds().topLeft());
    html += formatted(R"(<rect data-clusters="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" rx="7"/>)",
                      clusters.substr(1), rect.x(), rect.y(), rect.width(), rect.height());
  }
  return html;
}

Json detailsOf(const MeasuredCluster& cluster, const Report& report, double total, const std::string& change) {
  constexpr std::size_t mostNodes = 40;
  Json facts = Json::array();
  const auto add = [&](const char* name, const std::string& value) {
    if (!value.empty()) facts.push_back(Json::array({name, printableProse(value)}));
  };
  const auto figure = [](std::int64_t value, std::string (*format)(double)) {
    return value > 0 ? format(static_cast<double>(value)) : "";
  };
  add("Time", formatted("{} · {}", formatMilliseconds(cluster.milliseconds),
                        formatPercent(total > 0 ? cluster.milliseconds / total : 0)));
  add("Change", change);
  add("Runs", cluster.repeats > 1 ? counted(cluster.repeats, "time") : "");
  add("MACs", figure(cluster.macs, formatCount));
  add("Weights", figure(cluster.weightBytes, formatBytes));
  add("Own memory", figure(cluster.ownBytes, formatBytes));
  add("Live memory", figure(cluster.liveBytes.value_or(0), formatBytes));
  add("Ran on", cluster.backend);
  add("Runs as", cluster.implementation);
  add("Ends here", cluster.boundary);
  std::vector<std::string> nodes;
  for (const NodePath& node : cluster.nodes | std::views::take(mostNodes))
    nodes.push_back(printableProse(nameIn(*report.outline, node)));
  if (cluster.nodes.size() > mostNodes) nodes.push_back(formatted("and {} more", cluster.nodes.size() - mostNodes));
  return {{"title", printableProse(cluster.summary)},
          {"name", printableProse(cluster.name)},
          {"time", cluster.milliseconds},
          {"facts", facts},
          {"nodes", nodes}};
}

}  // namespace

std::string graphAsHtml(const Report& report) {
  requireFonts();
  const Run& run = *report.run;
  const DiagramPtr diagram = diagramOf(*report.plan, report.model);
  const ScenePtr scene = layOut(diagram, foldsFor(diagram, run.clusters.size()));

  std::vector<Series> overlays{timeSeries(*report.plan, run)};
  std::vector<std::string> changes(run.clusters.size());
  if (report.baseline) {
    const RunComparison comparison = compareRuns(report.baseline, report.run);
    overlays.push_back(changeSeries(comparison));
    for (const RunComparison::Group& group : comparison.groups) {
      const std::string others = group.after.size() > 1 ? formatted(", for {} clusters", group.after.size()) : "";
      for (const int place : group.after)
        changes[place] =
            formatted("{} · {}{}", formatDifference(group.time.difference()), group.time.verdict(), others);
    }
  }

  std::string choices;
  std::string layers;
  std::string legends;
  for (int place = 0; const Series& series : overlays) {
    const Colouring colouring(*scene, {.heat = series});
    const std::string marks = formatted(R"(data-overlay="{}"{})", place, place == 0 ? " data-on" : "");
    choices += formatted("<button {}>{}</button>", marks, inHtml(series.title.toStdString()));
    layers += formatted("<g {}>{}{}</g>", marks, layerOf(*scene, colouring, Theme::light()),
                        layerOf(*scene, colouring, Theme::dark()));
    legends += formatted(R"(<div class="legend" {}>{}</div>)", marks, legendOf(colouring, series));
    ++place;
  }
  Json details = Json::array();
  const double total = run.clusterMilliseconds();
  for (const auto& [cluster, change] : std::views::zip(run.clusters, changes))
    details.push_back(detailsOf(cluster, report, total, change));

  return formatted(R"(<div class="card viewer">
<div class="tools"><div class="buttons">{}</div>{}<div class="buttons"><button data-zoom="0.8" aria-label="Zoom out">−</button><button data-zoom="1.25" aria-label="Zoom in">+</button><button data-zoom="fit">Fit</button></div></div>
<svg id="canvas" tabindex="0" role="img" aria-label="The clusters, coloured by time" data-width="{:.1f}" data-height="{:.1f}"><g id="camera">{}<g id="targets">{}</g></g></svg>
<aside id="details" aria-live="polite" data-details="{}"></aside></div>
<p class="muted">Drag to pan. Click a cluster for its figures; the wheel then zooms, as do + and −. A row of a table shows its cluster here.</p>)",
                   choices, legends, scene->bounds().width(), scene->bounds().height(), layers, targetsOf(*scene),
                   inHtml(textOf(details, -1)));
}

}  // namespace fusescope::report
