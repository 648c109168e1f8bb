#include "ui/canvas/breadcrumbs.h"

#include <QMouseEvent>
#include <QPainter>

#include "ui/canvas/canvas.h"

namespace fusescope {
namespace {

constexpr int crumbHeight = 26;
constexpr double crumbPadding = 10;
constexpr double crumbGap = 18;

}  // namespace

Breadcrumbs::Breadcrumbs(Canvas& canvas) : QWidget(&canvas), m_canvas(canvas) {
  setObjectName("breadcrumbs");
  setAccessibleName("Breadcrumbs");
  setCursor(Qt::PointingHandCursor);
  hide();
}

ItemId Breadcrumbs::innermost() const {
  const Scene& scene = *m_canvas.scene();
  const QRectF view = m_canvas.camera().toScene(m_canvas.rect());
  if (const ItemId current = m_canvas.currentItem(); current != none && scene.rectOf(current).intersects(view))
    return current;
  // The innermost block whose own title has left the view.
  ItemId block = scene.itemAt(view.center());
  while (block != Diagram::root && (!scene.folds.isOpen(block) || scene.boxes[block].rect.top() >= view.top())) {
    block = scene.diagram->items[block].parent;
  }
  return block;
}

void Breadcrumbs::follow() {
  m_crumbs.clear();
  double width = 2 * crumbPadding - crumbGap;
  for (ItemId item = m_canvas.scene() ? innermost() : none; item != none;) {
    const Diagram::Item& step = m_canvas.scene()->diagram->items[item];
    const bool fits =
        width + textWidth(step.title, TextStyle::Detail) + 4 * crumbGap < m_canvas.width() - 2 * Canvas::inset;
    m_crumbs.insert(m_crumbs.begin(), {item, fits ? step.title : QStringLiteral("…")});
    width += textWidth(m_crumbs.front().text, TextStyle::Detail) + crumbGap;
    item = fits ? step.parent : none;
  }
  QStringList path;
  double x = crumbPadding;
  for (Crumb& crumb : m_crumbs) {
    crumb.left = x;
    crumb.right = x + textWidth(crumb.text, TextStyle::Detail);
    x = crumb.right + crumbGap;
    path += crumb.text;
  }
  if (const QString told = path.join(" / "); told != accessibleDescription()) setAccessibleDescription(told);
  setVisible(m_crumbs.size() > 1);
  setGeometry(Canvas::inset, Canvas::inset, qCeil(std::max(width, 0.0)), crumbHeight);
  update();
}

void Breadcrumbs::paintEvent(QPaintEvent* /*event*/) {
  if (!m_canvas.scene()) return;
  const Theme& theme = m_canvas.look().theme;
  QPainter painter(this);
  PainterSurface surface(painter);
  surface.box(rect(), 8, theme.surface, {theme.border});
  for (const Crumb& crumb : m_crumbs) {
    const bool isLast = &crumb == &m_crumbs.back();
    surface.text({crumb.left, height() / 2.0}, crumb.text, TextStyle::Detail, isLast ? theme.text : theme.mutedText,
                 Qt::AlignLeft);
    if (!isLast)
      surface.text({crumb.right + crumbGap / 2, height() / 2.0}, "/", TextStyle::Detail, theme.faintText,
                   Qt::AlignHCenter);
  }
}

void Breadcrumbs::mousePressEvent(QMouseEvent* event) { event->accept(); }

void Breadcrumbs::mouseReleaseEvent(QMouseEvent* event) {
  const auto crumb = std::ranges::find_if(
      m_crumbs, [&](const Crumb& one) { return event->position().x() < one.right + crumbGap / 2; });
  if (crumb == m_crumbs.end()) return;
  if (crumb->item == Diagram::root) {
    m_canvas.zoomToFit();
  } else {
    m_canvas.goTo(crumb->item);
  }
}

}  // namespace fusescope
