#include "renderers/paint/scene_painter.h"

#include <algorithm>
#include <array>

#include "renderers/paint/painting.h"

namespace fusescope {
namespace {

/// An open block that is narrower or lower than this on the screen is painted as one patch.
constexpr double fewestPixelsToEnter = 9;
constexpr double regionRadius = 10;

struct CardColors {
  QColor fill;
  QColor edge;
  QColor title;
  QColor detail;
};

class ScenePainter : Painting {
 public:
  explicit ScenePainter(const Painting& painting) : Painting(painting) {}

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
    if (m_look.zoom >= zoomForWires) paintWires(*this, block);
  }

 private:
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
    } else if (const std::optional<QColor> ofPrecision = m_look.colouring.hueOf(id, m_theme)) {
      colors.fill = mixed(m_theme.surface, *ofPrecision, m_look.zoom < zoomForTitles ? 0.7 : 0.2);
      colors.edge = mixed(colors.fill, *ofPrecision, 0.6);
      colors.detail = mixed(colors.detail, colors.title, 0.3);
    } else if (hasFamily && m_look.colouring.showsFamilies()) {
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
    if (mark > Mark::Sparse && least == Share::Holds) {
      return {colorOf(mark, m_theme), 1.5, m_diagram.items[id].kind == Diagram::Kind::Missing};
    }
    return {id == m_look.emphasis.hovered ? mixed(plain, m_theme.text, 0.45) : plain};
  }

  void paintCard(ItemId id) {
    const Diagram::Item& item = m_diagram.items[id];
    const QRectF& rect = m_scene.boxes[id].rect;
    const CardColors colors = colorsOf(id);
    const Surface::Stroke edge = edgeOf(id, colors.edge, Share::Holds);
    if (m_look.zoom < zoomForWires) {
      m_surface.box(rect, 0, edge.width > 1 ? edge.color : mixed(colors.fill, colors.edge, 0.5), {});
      return;
    }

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
      const bool isOverflow = mark == Mark::Overflow || mark == Mark::OldOverflow;
      const QString label = symbolOf(mark) + (isOverflow ? " overflow" : "");
      const QRectF dot(rect.left() - 6, rect.top() - (isOverflow ? 8 : 6),
                       isOverflow ? textWidth(label, TextStyle::Badge) + 12 : 14, 14);
      m_surface.box(dot, 7, colorOf(mark, m_theme), {});
      m_surface.text(dot.center(), label, TextStyle::Badge, m_theme.onAccent, Qt::AlignHCenter);
    }
  }

  /// The block's share of the whole where there is heat, and otherwise its operators by precision or by family.
  void paintMix(ItemId id, const CardColors& colors) {
    const Diagram::Item& item = m_diagram.items[id];
    const QRectF& rect = m_scene.boxes[id].rect;
    const QRectF strip(rect.left() + metrics::padding, rect.bottom() - metrics::mixHeight - 4,
                       rect.width() - 2 * metrics::padding, 3);
    if (m_look.colouring.heat()) {
      const double share = m_look.colouring.shareOf(id);
      m_surface.box(strip, 0, mixed(colors.fill, colors.title, 0.14), {});
      if (share > 0)
        m_surface.box({strip.topLeft(), QSizeF(strip.width() * std::min(share, 1.0), strip.height())}, 0,
                      mixed(colors.fill, colors.title, 0.6), {});
      return;
    }
    double x = strip.left();
    const auto paintPart = [&](int part, int whole, const QColor& hue) {
      if (part == 0) return;
      const double width = strip.width() * part / whole;
      m_surface.box({x, strip.top(), std::max(1.0, width - 1.5), strip.height()}, 0, faded(hue, isDimmed(id)), {});
      x += width;
    };
    if (const PrecisionMix* mix = m_look.colouring.mixOf(id)) {
      for (int place = precisionCount - 1; place >= 0; --place)
        paintPart(mix->nodes[place], mix->total(), m_look.colouring.hueOf(static_cast<Precision>(place), m_theme));
      return;
    }
    for (int family = 0; family < familyCount; ++family) {
      paintPart(item.nodesByFamily[family], item.nodeCount,
                mixed(m_theme.colorOf(static_cast<Family>(family)), colors.fill, 0.25));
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
      const QColor tint = level ? m_look.colouring.tintAt(*level, 0.15, m_theme)
                                : m_look.colouring.hueOf(id, m_theme).value_or(m_theme.colorOf(item.family));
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
    if (const PrecisionMix* mix = m_look.colouring.mixOf(id)) paintBadge(right, mix->badge(), colors);
  }

  /// Solid for a measurement; plain text for a count, an imported figure or what is stale.
  void paintBadge(QPointF right, const QString& figure, const CardColors& colors) {
    if (figure.isEmpty()) return;
    if (const HeatScale scale = m_look.colouring.scale(); scale == HeatScale::Cool || scale == HeatScale::Grey) {
      const QColor ink = m_look.colouring.isStale() ? mixed(colors.title, colors.fill, 0.5) : colors.title;
      m_surface.text(right, figure, TextStyle::Badge, ink, Qt::AlignRight);
      return;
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
};

}  // namespace

std::vector<Emphasis::Share> Emphasis::spread(const Diagram& diagram, std::span<const ItemId> items) {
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
  ScenePainter({surface, scene, area.adjusted(-overhang, -overhang, overhang, overhang), look})
      .paintContents(Diagram::root, 0);
}

}  // namespace fusescope
