#include "renderers/charts/treemap.h"

#include <QPainter>
#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "model/units.h"
#include "renderers/layout/metrics.h"
#include "renderers/paint/painter_surface.h"

namespace fusescope {
namespace {

constexpr std::size_t mostTiles = 60;
/// A block with more than this share of the whole is shown as its children.
constexpr double largestBlockShare = 0.34;

double valueOf(const Diagram::Item& item, Treemap::Measure measure) {
  return static_cast<double>(measure == Treemap::Measure::Macs ? item.cost.macs : item.cost.parameters);
}

std::vector<Treemap::Tile> tilesByOperator(const Diagram& diagram, Treemap::Measure measure) {
  std::map<QString, Treemap::Tile> tiles;
  for (ItemId id = 0; id < std::ssize(diagram.items); ++id) {
    const Diagram::Item& item = diagram.items[id];
    if (item.kind != Diagram::Kind::Operator) continue;
    Treemap::Tile& tile =
        tiles.try_emplace(item.title, Treemap::Tile{.label = item.title, .family = item.family}).first->second;
    tile.value += valueOf(item, measure);
    tile.items.push_back(id);
  }
  return {std::from_range, tiles | std::views::values};
}

Family mainFamily(const Diagram& diagram, ItemId block, Treemap::Measure measure) {
  std::array<double, familyCount> sums{};
  for (ItemId id = block; id < diagram.items[block].end; ++id) {
    const Diagram::Item& item = diagram.items[id];
    if (item.kind == Diagram::Kind::Operator) sums[static_cast<int>(item.family)] += valueOf(item, measure);
  }
  return static_cast<Family>(std::ranges::max_element(sums) - sums.begin());
}

std::vector<Treemap::Tile> tilesByBlock(const Diagram& diagram, Treemap::Measure measure) {
  const double total = valueOf(diagram.items[Diagram::root], measure);
  std::vector<Treemap::Tile> tiles;
  for (ItemId id = 1; id < std::ssize(diagram.items);) {
    const Diagram::Item& item = diagram.items[id];
    const double value = valueOf(item, measure);
    if (item.isFoldable() && value > total * largestBlockShare) {
      ++id;
      continue;
    }
    const QString label = item.isFoldable() || item.subtitle.isEmpty() ? item.title : item.subtitle;
    tiles.push_back({.label = (label + u' ' + repeatsLabel(item)).trimmed(),
                     .value = value,
                     .family = mainFamily(diagram, id, measure),
                     .items = {id}});
    id = item.end;
  }
  return tiles;
}

/// The worst ratio of sides among tiles of these areas, largest first, in a strip of this length.
double worstAspect(double largest, double smallest, double sum, double length) {
  const double thicknessSquared = sum * sum / (length * length);
  return std::max(largest / thicknessSquared, thicknessSquared / smallest);
}

}  // namespace

Treemap::Treemap(const Diagram& diagram, Measure measure, Grouping grouping)
    : m_tiles(grouping == Grouping::ByOperator ? tilesByOperator(diagram, measure) : tilesByBlock(diagram, measure)) {
  std::erase_if(m_tiles, [](const Tile& tile) { return tile.value <= 0; });
  std::ranges::stable_sort(m_tiles, std::greater(), &Tile::value);
  if (m_tiles.size() > mostTiles) {
    Tile rest{.label = QString::fromStdString(counted(std::ssize(m_tiles) - std::int64_t{mostTiles - 1}, "other")),
              .family = Family::Data};
    for (; m_tiles.size() >= mostTiles; m_tiles.pop_back()) {
      rest.value += m_tiles.back().value;
      rest.items.append_range(m_tiles.back().items);
    }
    m_tiles.insert(std::ranges::upper_bound(m_tiles, rest.value, std::greater(), &Tile::value), rest);
  }
  const double total = std::ranges::fold_left(m_tiles | std::views::transform(&Tile::value), 0.0, std::plus());
  for (Tile& tile : m_tiles)
    tile.figure = QString::fromStdString(formatCount(tile.value) + " · " + formatPercent(tile.value / total));
}

/// Squarified: a strip along the shorter side takes tiles for as long as that makes them squarer.
void Treemap::layOut(const QRectF& area) {
  QRectF free = area;
  const double total = std::ranges::fold_left(m_tiles | std::views::transform(&Tile::value), 0.0, std::plus());
  const auto areaOf = [&](std::size_t tile) { return m_tiles[tile].value / total * area.width() * area.height(); };
  for (std::size_t first = 0; first < m_tiles.size() && !area.isEmpty();) {
    const bool isUpright = free.width() > free.height();
    const double length = std::max(isUpright ? free.height() : free.width(), 1e-9);
    double sum = areaOf(first);
    std::size_t end = first + 1;
    while (end < m_tiles.size() && worstAspect(areaOf(first), areaOf(end), sum + areaOf(end), length) <=
                                       worstAspect(areaOf(first), areaOf(end - 1), sum, length)) {
      sum += areaOf(end++);
    }
    const double thickness = sum / length;
    for (double along = 0; first < end; ++first) {
      const double size = areaOf(first) / thickness;
      m_tiles[first].rect = isUpright ? QRectF(free.left(), free.top() + along, thickness, size)
                                      : QRectF(free.left() + along, free.top(), size, thickness);
      along += size;
    }
    free.adjust(isUpright ? thickness : 0, isUpright ? 0 : thickness, 0, 0);
  }
}

void Treemap::paint(QPainter& painter, const Theme& theme, const Tile* hovered) const {
  painter.save();
  PainterSurface surface(painter);
  for (const Tile& tile : m_tiles) {
    const QRectF rect = tile.rect.adjusted(1.5, 1.5, -1.5, -1.5);
    if (rect.isEmpty()) continue;
    const QColor hue = theme.colorOf(tile.family);
    const QColor fill = mixed(theme.surface, hue, &tile == hovered ? 0.34 : 0.2);
    surface.box(rect, 5, fill, {mixed(fill, hue, &tile == hovered ? 1 : 0.35)});

    // A label is shown whole or not at all; the tooltip has it either way.
    const auto fits = [&](const QString& text, TextStyle style, double bottom) {
      return textWidth(text, style) + 16 <= rect.width() && bottom <= rect.height();
    };
    const TextStyle style = fits(tile.label, TextStyle::Title, 42) ? TextStyle::Title : TextStyle::Badge;
    if (!fits(tile.label, style, 24)) continue;
    surface.text(rect.topLeft() + QPointF(8, style == TextStyle::Title ? 15 : 12), tile.label, style, theme.text,
                 Qt::AlignLeft);
    if (fits(tile.figure, TextStyle::Detail, 42)) {
      surface.text(rect.topLeft() + QPointF(8, 31), tile.figure, TextStyle::Detail, mixed(theme.text, fill, 0.25),
                   Qt::AlignLeft);
    }
  }
  painter.restore();
}

const Treemap::Tile* Treemap::tileAt(QPointF point) const {
  const auto found = std::ranges::find_if(m_tiles, [&](const Tile& tile) { return tile.rect.contains(point); });
  return found == m_tiles.end() ? nullptr : &*found;
}

}  // namespace fusescope
