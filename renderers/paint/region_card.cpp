#include "renderers/paint/region_card.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "renderers/diagram/labels.h"

namespace fusescope {
namespace {

constexpr double regionSquare = 56;

/// The first axis that the region cuts runs down, and the second across.
QRectF partOfSquare(const Diagram::Region& region, const QRectF& square) {
  std::vector<std::pair<double, double>> sides;
  for (std::size_t axis = 0; axis < region.extents.size(); ++axis) {
    if (region.size[axis] == region.extents[axis]) continue;
    const double scale = regionSquare / static_cast<double>(region.extents[axis]);
    const double length = std::max(2.0, scale * static_cast<double>(region.size[axis]));
    sides.emplace_back(std::min(scale * static_cast<double>(region.start[axis]), regionSquare - length), length);
  }
  sides.resize(2, {0, regionSquare});
  return {square.left() + sides[1].first, square.top() + sides[0].first, sides[1].second, sides[0].second};
}

}  // namespace

std::span<const Diagram::Region> regionsAround(const Diagram& diagram, ItemId item) {
  while (item != none && diagram.items[item].kind != Diagram::Kind::Cluster) item = diagram.items[item].parent;
  return item == none ? std::span<const Diagram::Region>() : diagram.items[item].regions;
}

void paintRegionCard(Surface& surface, QPointF topRight, double mostWidth, std::span<const Diagram::Region> regions,
                     const Theme& theme) {
  constexpr double padding = 12;
  constexpr double gap = 18;
  const QString title = "What one tile of the result reads";
  double column = regionSquare;
  for (const Diagram::Region& region : regions) {
    column = std::max({column, textWidth(region.name, TextStyle::Badge),
                       textWidth("of " + dimensionsOf(region.extents), TextStyle::Shape)});
  }
  const double fitting = std::floor((mostWidth - (2 * padding) + gap) / (column + gap));
  if (fitting < 2 || regions.empty()) return;
  regions = regions.last(std::min(regions.size(), static_cast<std::size_t>(fitting)));
  const double row = (static_cast<double>(regions.size()) * (column + gap)) - gap;
  const double width = std::max(row, textWidth(title, TextStyle::Badge)) + (2 * padding);
  const QRectF card(std::round(topRight.x() - width), topRight.y(), std::round(width), regionSquare + 92);
  surface.box(card, 8, theme.surface, {theme.border});
  surface.text(card.topLeft() + QPointF(padding, 16), title, TextStyle::Badge, theme.text, Qt::AlignLeft);

  double middle = card.center().x() - ((row - column) / 2);
  for (const Diagram::Region& region : regions) {
    const bool isResult = &region == &regions.back();
    const QRectF square(std::round(middle - (regionSquare / 2)), card.top() + 32, regionSquare, regionSquare);
    surface.box(square, 0, theme.hover, {theme.outline});
    surface.box(partOfSquare(region, square), 0, mixed(theme.accent, theme.surface, isResult ? 0 : 0.4), {});
    const auto write = [&](double below, const QString& text, TextStyle style, const QColor& color) {
      surface.text({middle, square.bottom() + below}, text, style, color, Qt::AlignHCenter);
    };
    write(13, region.name, TextStyle::Badge, theme.text);
    write(29, dimensionsOf(region.size), TextStyle::Shape, theme.text);
    write(43, "of " + dimensionsOf(region.extents), TextStyle::Shape, theme.mutedText);
    const QPointF tip(middle + ((column + gap) / 2) + 3, square.center().y());
    if (!isResult) surface.triangle(std::array{tip, tip + QPointF(-6, -4), tip + QPointF(-6, 4)}, theme.faintText);
    middle += column + gap;
  }
}

}  // namespace fusescope
