#include "ui/canvas/descriptions.h"

#include "model/units.h"
#include "renderers/diagram/labels.h"
#include "renderers/layout/metrics.h"
#include "renderers/printable.h"

namespace fusescope {
namespace {

constexpr int longestInTooltip = 110;

QStringList describeTag(const Scene::Tag& tag, const Diagram& diagram) {
  const Diagram::Signal& signal = diagram.tensors[tag.signal];
  QStringList lines{signal.name, printable(nameOf(signal.type)) + signal.shape};
  if (tag.isBackward) lines += "It closes a cycle";
  if (tag.kind == Scene::Tag::Kind::Shape) lines += "Click to see whether it is fused, and why not";
  if (tag.kind == Scene::Tag::Kind::StubIn) lines += "Click to go to where it comes from";
  if (tag.kind == Scene::Tag::Kind::StubOut) lines += "Click to go to its next use";
  return lines;
}

}  // namespace

QStringList describeItem(const Diagram& diagram, ItemId id, const Colouring& colouring) {
  const Diagram::Item& item = diagram.items[id];
  QStringList lines{(item.title + u' ' + repeatsLabel(item)).trimmed()};
  if (item.name != item.title) lines += item.name;
  if (item.kind != Diagram::Kind::Operator) lines += item.subtitle;
  lines += countsLine(item.cost.macs, item.cost.parameters);
  for (const auto* totals : {&colouring.heat(), &colouring.aside()}) {
    if (!*totals) continue;
    const auto& [series, sums, shared] = **totals;
    const QString staleness = colouring.isStale() ? " (out of date)" : "";
    if (sums[id]) {
      const double whole = sums[Diagram::root].value_or(0);
      const bool isShare = whole > 0 && series.addsUp() && series.source != Series::Source::Imported;
      const QString share =
          isShare ? QString::fromStdString(", " + formatPercent(*sums[id] / whole) + " of the model") : "";
      lines += series.title + ": " + series.format(*sums[id]) + share + staleness;
    } else if (shared[id]) {
      lines += series.title + ": " + series.format(*shared[id]) + ", together with other nodes" + staleness;
    }
  }
  if (const PrecisionMix* mix = colouring.mixOf(id); mix && mix->total() > 0) lines += "Precision: " + mix->text();
  lines += item.problem.isEmpty() ? nameOf(colouring.markOf(id)) : item.problem;
  lines.removeAll(QString());
  return lines;
}

QString tooltipAt(QPointF point, const Scene& scene, const Colouring& colouring) {
  const ItemId item = scene.itemAt(point);
  QStringList lines;
  if (const Scene::Tag* tag = scene.tagAt(point)) {
    lines = describeTag(*tag, *scene.diagram);
  } else if (item != Diagram::root &&
             (!scene.folds.isOpen(item) || point.y() < scene.boxes[item].rect.top() + metrics::titleHeight)) {
    lines = describeItem(*scene.diagram, item, colouring);
    if (scene.diagram->items[item].isFoldable())
      lines += scene.folds.isOpen(item) ? "Double-click to fold" : "Double-click to open";
  }
  if (lines.isEmpty()) return {};
  for (QString& line : lines) line = shortened(line, longestInTooltip).toHtmlEscaped();
  lines.front() = "<b>" + lines.front() + "</b>";
  return "<p style='white-space:pre'>" + lines.join("<br>") + "</p>";
}

}  // namespace fusescope
