#include <array>

#include "renderers/paint/painting.h"

namespace fusescope {
namespace {

class WirePainter : Painting {
 public:
  explicit WirePainter(const Painting& painting) : Painting(painting) {}

  void paint(ItemId block) {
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
  /// A wire is lit if its value leaves or enters a selected card.
  [[nodiscard]] bool isLit(const Scene::Wire& wire) const {
    if (wire.signal == m_look.emphasis.signal) return true;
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
    m_surface.wire(wire.from, wire.bend, end, {color, wire.signal == m_look.emphasis.signal ? 2.0 : 1.0});
    if (!showsArrow) return;
    const double back = -metrics::arrowLength;
    m_surface.triangle(std::array{wire.to, wire.to + QPointF(-3.2, back), wire.to + QPointF(3.2, back)}, color);
  }

  void paintTag(const Scene::Tag& tag) {
    const bool lit = tag.signal == m_look.emphasis.signal ||
                     shareOf(m_look.emphasis.selected, tag.card) != Share::None ||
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
};

}  // namespace

void paintWires(const Painting& painting, ItemId block) { WirePainter(painting).paint(block); }

}  // namespace fusescope
