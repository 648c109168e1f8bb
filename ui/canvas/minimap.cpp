#include "ui/canvas/minimap.h"

#include <QMouseEvent>
#include <QPainter>

#include "renderers/paint/overview.h"
#include "ui/canvas/canvas.h"

namespace fusescope {
namespace {

constexpr int minimapPadding = 7;
constexpr QSizeF smallestMap(44, 36);

}  // namespace

Minimap::Minimap(Canvas& canvas) : QWidget(&canvas), m_canvas(canvas) {
  setObjectName("minimap");
  setAccessibleName("Minimap");
  setCursor(Qt::PointingHandCursor);
  hide();
}

QRect Minimap::mapRect() const { return rect().marginsRemoved(QMargins() + minimapPadding); }

void Minimap::follow() {
  const ScenePtr& scene = m_canvas.scene();
  constexpr double emptyBorder = 28;
  const bool isNeeded =
      scene && m_canvas.width() > 320 &&
      !m_canvas.camera().toScene(m_canvas.rect()).contains(scene->bounds().marginsRemoved(QMarginsF() + emptyBorder));
  setVisible(isNeeded);
  if (!isNeeded) return;
  // A long graph is stretched across, or it would be a hairline.
  const QSizeF largest(150, std::min(240.0, m_canvas.height() * 0.4));
  const QSize size = scene->bounds().size().scaled(largest, Qt::KeepAspectRatio).expandedTo(smallestMap).toSize();
  const QSize outer = size.grownBy(QMargins() + minimapPadding);
  setGeometry(
      {QPoint(m_canvas.width() - outer.width() - Canvas::inset, m_canvas.height() - outer.height() - Canvas::inset),
       outer});
  update();
}

void Minimap::redraw() {
  m_image = {};
  follow();
}

void Minimap::paintEvent(QPaintEvent* /*event*/) {
  if (!m_canvas.scene()) return;
  const Look look = m_canvas.look();
  const QRectF bounds = m_canvas.scene()->bounds();
  const QSize pixels = mapRect().size() * devicePixelRatio();
  if (m_image.size() != pixels) m_image = overviewOf(*m_canvas.scene(), pixels, look);

  QPainter painter(this);
  PainterSurface surface(painter);
  surface.box(rect(), 8, look.theme.surface, {look.theme.border});
  painter.drawImage(mapRect(), m_image);

  const QTransform shrink =
      QTransform::fromScale(mapRect().width() / bounds.width(), mapRect().height() / bounds.height());
  QRectF seen = shrink.mapRect(m_canvas.camera().toScene(m_canvas.rect())).translated(mapRect().topLeft());
  const QSizeF lacking = (QSizeF(6, 6) - seen.size()).expandedTo({0, 0}) / 2;
  seen.adjust(-lacking.width(), -lacking.height(), lacking.width(), lacking.height());
  QColor glass = look.theme.accent;
  glass.setAlphaF(0.1F);
  surface.box(seen.intersected(rect().marginsRemoved(QMargins() + 3)), 3, glass, {look.theme.accent});
}

void Minimap::mousePressEvent(QMouseEvent* event) { mouseMoveEvent(event); }

void Minimap::mouseMoveEvent(QMouseEvent* event) {
  if (!m_canvas.scene() || !event->buttons().testFlag(Qt::LeftButton)) return;
  const QPointF inside = event->position() - mapRect().topLeft();
  const QSizeF size = m_canvas.scene()->bounds().size();
  const QPointF target(std::clamp(inside.x() / mapRect().width(), 0.0, 1.0) * size.width(),
                       std::clamp(inside.y() / mapRect().height(), 0.0, 1.0) * size.height());
  m_canvas.setCamera(Camera::pinning(target, QRectF(m_canvas.rect()).center(), m_canvas.zoom()));
}

void Minimap::mouseReleaseEvent(QMouseEvent* event) { event->accept(); }

}  // namespace fusescope
