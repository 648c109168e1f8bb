#include "renderers/paint/scene_painter.h"

#include <algorithm>
#include <array>

namespace fusescope {
namespace {

using Share = Emphasis::Share;

// The zoom from which each detail is painted.
constexpr double zoomForWires = 0.08;
constexpr double zoomForTitles = 0.3;
constexpr double zoomForDetails = 0.48;
/// An open block that is narrower or lower than this on the screen is painted as one patch.
constexpr double fewestPixelsToEnter = 9;
constexpr double regionRadius = 10;

Share shareOf(const std::vector<Share>& shares, ItemId item) { return shares.empty() ? Share::None : shares[item]; }

struct CardColors {
  QColor fill;
  QColor edge;
  QColor title;
  QColor detail;
};

class ScenePainter {
 public:
  ScenePainter(Surface& surface, const Scene& scene, const QRectF& area, const Look& look)
      : m_surface(surface),
        m_scene(scene),
        m_diagram(*scene.diagram),
        m_area(area),
        m_look(look),
        m_theme(look.theme) {}

  /// Recurses once for each level of blocks.
  void paintContents(ItemId block, int depth) {
    for (const ItemId child : m_diagram.items[block].children) {
      const QRectF& rect = m_scene.boxes[child].rect;
      if (!rect.intersects(m_area)) continue;
      if (m_scene.folds.isOpen(child) && std::min(rect.width(), rect.height()) * m_look.zoom >= fewestPixelsToEnter) {
        paintRegion(child, depth);
        paintContents(child, depth + 1);
      } else {
        paintCard(child);
      }
    }
    if (m_look.zoom < zoomForWires) return;
    for (const bool lit : {false, true}) {  // those that are lit go on top
      for (const Scene::Wire& wire : m_scene.wiresIn(block)) {
        if (wire.bounds().intersects(m_area) && isLit(wire) == lit) paintWire(wire, lit);
      }
    }

    for (const Scene::Tag& tag : m_scene.tagsIn(block)) {
      if (tag.rect.intersects(m_area)) paintTag(tag);
    }
  }

 private:
  [[nodiscard]] bool isDimmed(ItemId item) const {
    return !m_look.emphasis.traced.empty() && m_look.emphasis.traced[item] == Share::None;
  }
  [[nodiscard]] QColor faded(const QColor& color, bool isDimmed) const {
    return isDimmed && color.isValid() ? mixed(color, m_theme.canvas, 0.72) : color;
  }

  /// A wire is lit if its value leaves or enters a selected card.
  [[nodiscard]] bool isLit(const Scene::Wire& wire) const {
    if (m_look.emphasis.selected.empty()) return false;
    const auto isSelected = [&](ItemId card) { return m_look.emphasis.selected[card] != Share::None; };
    if (isSelected(m_scene.folds.shownFor(m_diagram, m_diagram.tensors[wire.signal].producer))) return true;
    return wire.target != none && wire.hasArrow && isSelected(wire.target);
  }

  void paintWire(const Scene::Wire& wire, bool lit) {
    const bool dimmed =
        isDimmed(m_diagram.tensors[wire.signal].producer) || (wire.target != none && isDimmed(wire.target));
    const QColor color = faded(lit ? m_theme.accent : m_theme.wire, dimmed);
    const bool showsArrow = wire.hasArrow && m_look.zoom >= zoomForTitles;
    const QPointF end = wire.to - QPointF(0, showsArrow ? metrics::arrowLength - 1 : 0);
    m_surface.wire(wire.from, wire.bend, end, {color});
    if (!showsArrow) return;
    const double back = -metrics::arrowLength;
    m_surface.triangle(std::array{wire.to, wire.to + QPointF(-3.2, back), wire.to + QPointF(3.2, back)}, color);
  }

  void paintTag(const Scene::Tag& tag) {
    const bool lit = shareOf(m_look.emphasis.selected, tag.card) != Share::None ||
                     (tag.farEnd != none &&
                      shareOf(m_look.emphasis.selected, m_diagram.tensors[tag.signal].producer) != Share::None);
    const auto tone = [&](const QColor& plain) {
      return faded(tag.isBackward ? m_theme.danger : lit ? m_theme.accent : plain, isDimmed(tag.card));
    };
    const QPointF middle = tag.rect.center();
    if (tag.kind != Scene::Tag::Kind::Shape) {
      m_surface.box(tag.rect, tag.rect.height() / 2, {}, {tone(m_theme.outline)});
      if (m_look.zoom < zoomForTitles) return;
      const QPointF tip(tag.kind == Scene::Tag::Kind::StubIn ? tag.rect.right() + metrics::stubGap : tag.rect.left(),
                        middle.y());
      const double back = -metrics::arrowLength;
      m_surface.box({tip.x() - metrics::stubGap, tip.y() - 0.5, metrics::stubGap + back + 1, 1}, 0, tone(m_theme.wire),
                    {});
      m_surface.triangle(std::array{tip, tip + QPointF(back, -3.2), tip + QPointF(back, 3.2)}, tone(m_theme.wire));
    } else if (m_look.zoom < zoomForDetails) {  // the gap that the shape has in its wire is closed
      m_surface.wire({middle.x(), tag.rect.top()}, tag.rect.top(), {middle.x(), tag.rect.bottom()},
                     {tone(m_theme.wire)});
    }
    if (m_look.zoom >= zoomForDetails)
      m_surface.text(middle, tag.text, TextStyle::Shape, tone(m_theme.mutedText), Qt::AlignHCenter);
  }

  [[nodiscard]] CardColors colorsOf(ItemId id) const {
    const Diagram::Item& item = m_diagram.items[id];
    CardColors colors{m_theme.surface, m_theme.outline, m_theme.text, m_theme.mutedText};
    const bool hasFamily = item.kind == Diagram::Kind::Operator || item.kind == Diagram::Kind::Cluster;
    if (const std::optional<double> level = m_look.colouring.levelOf(id)) {
      colors.fill = m_theme.heat(*level, m_look.colouring.scale());
      colors.edge = mixed(colors.fill, m_theme.text, m_theme.isDark ? 0.16 : 0.2);
      colors.title = textOn(colors.fill);
      colors.detail = mixed(colors.title, colors.fill, 0.3 - 0.2 * std::min(1.0, 2 * *level));
    } else if (isTerminal(item)) {
      colors.fill = m_theme.hover;
    } else if (hasFamily && !m_look.colouring.heat()) {
      // From afar there is no text, and colour alone tells operators apart.
      const QColor hue = m_theme.colorOf(item.family);
      colors.fill = mixed(m_theme.surface, hue, m_look.zoom < zoomForTitles ? 0.6 : m_theme.isDark ? 0.16 : 0.11);
      colors.edge = mixed(colors.fill, hue, 0.5);
    } else if (m_look.zoom < zoomForTitles) {
      colors.fill = m_theme.border;
    }
    const bool dimmed = isDimmed(id);
    return {faded(colors.fill, dimmed), faded(colors.edge, dimmed), faded(colors.title, dimmed),
            faded(colors.detail, dimmed)};
  }

  /// `least` is the share of an emphasis that shows: an open block does not repeat what its contents show.
  [[nodiscard]] Surface::Stroke edgeOf(ItemId id, const QColor& plain, Share least) const {
    if (shareOf(m_look.emphasis.selected, id) >= least) return {m_theme.accent, 2};
    if (shareOf(m_look.emphasis.matched, id) >= least) return {m_theme.warning, 2};
    const Mark mark = m_look.colouring.markOf(id);
    if (mark != Mark::None && least == Share::Holds) {
      return {colorOf(mark, m_theme), 1.5, m_diagram.items[id].kind == Diagram::Kind::Missing};
    }
    return {id == m_look.emphasis.hovered ? mixed(plain, m_theme.text, 0.45) : plain};
  }

  void paintCard(ItemId id) {
    const Diagram::Item& item = m_diagram.items[id];
    const QRectF& rect = m_scene.boxes[id].rect;
    const CardColors colors = colorsOf(id);
    const Surface::Stroke edge = edgeOf(id, colors.edge, Share::Holds);
    if (m_look.zoom < zoomForWires)
      return m_surface.box(rect, 0, edge.width > 1 ? edge.color : mixed(colors.fill, colors.edge, 0.5), {});

    const double radius = isTerminal(item) && item.lines.isEmpty() ? rect.height() / 2 : 7;
    if (item.repeats > 1 && !m_scene.folds.isOpen(id)) {  // the edge of the next copy shows behind
      m_surface.box(rect.translated(4, -4), radius, mixed(colors.fill, m_theme.canvas, 0.4), {colors.edge});
    }
    m_surface.box(rect, radius, colors.fill, edge);
    if (m_look.zoom < zoomForTitles || m_scene.folds.isOpen(id)) return;
    paintHeader(id, colors);
    if (showsMix(item)) paintMix(id, colors);
    if (m_look.zoom >= zoomForDetails) paintDetails(id, colors);
    if (const Mark mark = m_look.colouring.markOf(id); mark != Mark::None) {
      const QRectF dot(rect.left() - 6, rect.top() - 6, 14, 14);
      m_surface.box(dot, 7, colorOf(mark, m_theme), {});
      m_surface.text(dot.center(), symbolOf(mark), TextStyle::Badge, m_theme.onAccent, Qt::AlignHCenter);
    }
  }

  /// The block's share of the whole where there is heat, and otherwise its operators by family.
  void paintMix(ItemId id, const CardColors& colors) {
    const Diagram::Item& item = m_diagram.items[id];
    const QRectF& rect = m_scene.boxes[id].rect;
    const QRectF strip(rect.left() + metrics::padding, rect.bottom() - metrics::mixHeight - 4,
                       rect.width() - 2 * metrics::padding, 3);
    if (const auto& heat = m_look.colouring.heat()) {
      const double share = heat->sums[id].value_or(0) / heat->sums[Diagram::root].value_or(1);
      m_surface.box(strip, 0, mixed(colors.fill, colors.title, 0.14), {});
      if (share > 0)
        m_surface.box({strip.topLeft(), QSizeF(strip.width() * std::min(share, 1.0), strip.height())}, 0,
                      mixed(colors.fill, colors.title, 0.6), {});
      return;
    }
    double x = strip.left();
    for (int family = 0; family < familyCount; ++family) {
      const double width = strip.width() * item.nodesByFamily[family] / item.nodeCount;
      const QColor color = faded(mixed(m_theme.colorOf(static_cast<Family>(family)), colors.fill, 0.25), isDimmed(id));
      if (width > 0) m_surface.box({x, strip.top(), std::max(1.0, width - 1.5), strip.height()}, 0, color, {});
      x += width;
    }
  }

  /// Without this, each level of blocks would fill the whole screen once more.
  [[nodiscard]] QRectF largestRegionIn(ItemId block) const {
    QRectF largest;
    for (const ItemId child : m_diagram.items[block].children) {
      if (!m_scene.folds.isOpen(child)) continue;
      const QRectF solid = m_scene.boxes[child].rect.marginsRemoved(QMarginsF() + regionRadius).intersected(m_area);
      if (solid.width() * solid.height() > largest.width() * largest.height()) largest = solid;
    }
    return largest;
  }

  void paintRegion(ItemId id, int depth) {
    const Diagram::Item& item = m_diagram.items[id];
    const QColor ground =
        mixed(m_theme.canvas, m_theme.isDark ? m_theme.text : m_theme.mutedText, depth % 2 == 0 ? 0.045 : 0.0);
    CardColors colors{ground, mixed(m_theme.border, m_theme.outline, 0.4), mixed(m_theme.text, ground, 0.2),
                      m_theme.mutedText};
    if (item.kind == Diagram::Kind::Cluster) {
      const std::optional<double> level = m_look.colouring.levelOf(id);
      const QColor tint =
          level ? m_theme.heat(0.15 + 0.85 * *level, m_look.colouring.scale()) : m_theme.colorOf(item.family);
      colors.fill = mixed(m_theme.canvas, tint, level ? 0.28 : 0.07);
      colors.edge = mixed(colors.edge, tint, 0.5);
    }
    colors.title = faded(colors.title, isDimmed(id));
    Surface::Stroke edge = edgeOf(id, colors.edge, Share::Is);
    edge.isDashed = item.kind == Diagram::Kind::Body && m_look.zoom >= zoomForTitles;
    const QRectF& rect = m_scene.boxes[id].rect;
    m_surface.ground(rect, regionRadius, colors.fill, edge, largestRegionIn(id));
    if (m_look.zoom >= zoomForTitles && rect.top() + metrics::titleHeight > m_area.top()) paintHeader(id, colors);
  }

  void paintHeader(ItemId id, const CardColors& colors) {
    const Diagram::Item& item = m_diagram.items[id];
    const QRectF& rect = m_scene.boxes[id].rect;
    QPointF at(rect.left() + metrics::padding, rect.top() + metrics::titleHeight / 2);
    const QPointF right(rect.right() - metrics::padding, at.y());
    if (item.isFoldable()) {
      m_surface.triangle(m_scene.folds.isOpen(id)
                             ? std::array{at + QPointF(4, 3), at + QPointF(0, -2), at + QPointF(8, -2)}
                             : std::array{at + QPointF(7, 0), at + QPointF(2, -4), at + QPointF(2, 4)},
                         colors.detail);
      at.rx() += metrics::iconWidth;
    } else if (isTerminal(item)) {
      const double slack =
          rect.width() - textWidth(item.title, TextStyle::Title) - textWidth(item.subtitle, TextStyle::Detail);
      at.setX(rect.left() + (slack - (item.subtitle.isEmpty() ? 0 : 8)) / 2);
    }
    m_surface.text(at, item.title, TextStyle::Title, colors.title, Qt::AlignLeft);
    if (m_look.zoom < zoomForDetails) return;

    at.rx() += textWidth(item.title, TextStyle::Title) + 8;
    if (hasSubtitleInHeader(item))
      m_surface.text(at + QPointF(0, 0.7), item.subtitle, TextStyle::Detail, colors.detail, Qt::AlignLeft);
    if (item.repeats > 1) {
      const QString label = repeatsLabel(item);
      const QRectF chip(at.x(), at.y() - 8, textWidth(label, TextStyle::Badge) + 10, 16);
      m_surface.box(chip, 4, mixed(colors.fill, colors.title, 0.12), {});
      m_surface.text(chip.center(), label, TextStyle::Badge, colors.title, Qt::AlignHCenter);
    }
    if (m_look.colouring.heat()) paintBadge(right, m_look.colouring.heat()->badge(id), colors);
  }

  /// Solid for a measurement; plain text for a count, an estimate or what is stale.
  void paintBadge(QPointF right, const QString& figure, const CardColors& colors) {
    if (figure.isEmpty()) return;
    if (m_look.colouring.scale() != HeatScale::Warm) {
      const QColor ink = m_look.colouring.isStale() ? mixed(colors.title, colors.fill, 0.5) : colors.title;
      return m_surface.text(right, figure, TextStyle::Badge, ink, Qt::AlignRight);
    }
    const double width = textWidth(figure, TextStyle::Badge) + 12;
    const QRectF pill(right.x() + 5 - width, right.y() - 8, width, 16);
    m_surface.box(pill, 8, mixed(m_theme.surface, colors.fill, 0.12), {mixed(colors.edge, colors.fill, 0.3)});
    m_surface.text(pill.center(), figure, TextStyle::Badge, m_theme.text, Qt::AlignHCenter);
  }

  void paintDetails(ItemId id, const CardColors& colors) {
    const Diagram::Item& item = m_diagram.items[id];
    const QRectF& rect = m_scene.boxes[id].rect;
    QPointF left(rect.left() + metrics::padding, rect.top() + metrics::titleHeight + 3);
    const auto flushRight = [&](const QString& text, const QColor& ink) {
      m_surface.text({rect.right() - metrics::padding, left.y()}, text, TextStyle::Detail, ink, Qt::AlignRight);
    };
    if (!item.subtitle.isEmpty() && !hasSubtitleInHeader(item)) {
      m_surface.text(left, item.subtitle, TextStyle::Detail, colors.detail, Qt::AlignLeft);
      if (item.isFoldable() && m_look.colouring.aside()) flushRight(m_look.colouring.aside()->badge(id), colors.detail);
      left.ry() += metrics::lineHeight;
    }
    for (const QString& line : item.lines) {
      const qsizetype tab = line.indexOf(u'\t');
      if (tab == 0) {
        m_surface.text(left, line.sliced(1), TextStyle::Badge, colors.title, Qt::AlignLeft);
      } else {
        m_surface.text(left, tab < 0 ? line : line.first(tab), TextStyle::Detail, colors.detail, Qt::AlignLeft);
        if (tab > 0) flushRight(line.sliced(tab + 1), mixed(colors.detail, colors.title, 0.5));
      }
      left.ry() += metrics::lineHeight;
    }
  }

  Surface& m_surface;
  const Scene& m_scene;
  const Diagram& m_diagram;
  QRectF m_area;
  const Look& m_look;
  const Theme& m_theme;
};

}  // namespace

std::vector<Share> Emphasis::spread(const Diagram& diagram, std::span<const ItemId> items) {
  std::vector<Share> shares(items.empty() ? 0 : diagram.items.size());
  for (const ItemId item : items) {
    shares[item] = Share::Is;
    for (ItemId block = diagram.items[item].parent; block != none && shares[block] == Share::None;) {
      shares[block] = Share::Holds;
      block = diagram.items[block].parent;
    }
  }
  return shares;
}

void paintScene(Surface& surface, const Scene& scene, const QRectF& area, const Look& look) {
  constexpr double overhang = 8;  // of marks, and of the copy behind a repeat
  ScenePainter(surface, scene, area.adjusted(-overhang, -overhang, overhang, overhang), look)
      .paintContents(Diagram::root, 0);
}

}  // namespace fusescope
