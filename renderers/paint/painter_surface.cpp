#include "renderers/paint/painter_surface.h"

#include <QGlyphRun>
#include <QPaintEngine>
#include <QPainter>
#include <QPainterPath>
#include <QVarLengthArray>
#include <array>
#include <cmath>

namespace fusescope {
namespace {

constexpr std::size_t mostSpritesKept = 512;

}  // namespace

/// Sizes come in quarter pixels, so that zooming finds most of its glyphs already drawn.
const QRawFont& PaintCache::font(TextStyle style, double zoom) {
  const double size = fontOf(style).pixelSize() * zoom;
  const int quarters = size < 16 ? qRound(size * 4) : qRound(size) * 4;
  QRawFont& font = m_fonts[{style, quarters}];
  if (!font.isValid()) {
    font = QRawFont::fromFont(fontOf(style));
    font.setPixelSize(quarters / 4.0);
  }
  return font;
}

const QImage& PaintCache::corners(int radius, int width, const QColor& inside, const QColor& edge) {
  const auto rgba = [](const QColor& color) { return color.isValid() ? color.rgba() : 0; };
  if (m_corners.size() > mostSpritesKept) m_corners.clear();
  QImage& sprite = m_corners[{radius, width, rgba(inside), rgba(edge)}];
  if (sprite.isNull()) {
    sprite = QImage(2 * radius, 2 * radius, QImage::Format_ARGB32_Premultiplied);
    sprite.fill(Qt::transparent);
    QPainter painter(&sprite);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(width > 0 ? QPen(edge, width) : QPen(Qt::NoPen));
    painter.setBrush(QColor::fromRgba(rgba(inside)));
    painter.drawEllipse(QPointF(radius, radius), radius - width / 2.0, radius - width / 2.0);
  }
  return sprite;
}

PainterSurface::PainterSurface(QPainter& painter, double zoom, QPointF offset, PaintCache* cache)
    : m_painter(painter),
      m_cache(cache ? *cache : m_ownCache),
      m_zoom(zoom),
      m_offset(offset),
      m_density(painter.paintEngine()->type() == QPaintEngine::Pdf ? 0 : painter.device()->devicePixelRatio()),
      m_limits(QRectF(0, 0, painter.device()->width(), painter.device()->height()).adjusted(-200, -200, 200, 200)) {
  m_painter.setRenderHints(QPainter::Antialiasing | QPainter::TextAntialiasing);
}

double PainterSurface::snapped(double length) const {
  return m_density > 0 ? std::floor(length * m_density + 0.5) / m_density : length;
}

double PainterSurface::thickness(const Stroke& stroke) const {
  if (!stroke.color.isValid()) return 0;
  if (m_density == 0) return stroke.width * m_zoom;
  // Thick strokes mark the selection, which must stay visible from afar.
  const double zoom = stroke.width > 1 ? std::max(m_zoom, 0.75) : m_zoom;
  return std::max(1.0, std::floor(stroke.width * zoom * m_density + 0.5)) / m_density;
}

void PainterSurface::fill(const QRectF& rect, const QColor& color) {
  if (!color.isValid() || rect.isEmpty()) return;
  m_painter.setRenderHint(QPainter::Antialiasing, false);  // it is on the pixels already, and this is far quicker
  m_painter.fillRect(rect, color);
}

void PainterSurface::fillAround(const QRectF& rect, const QRectF& hole, const QColor& color) {
  const QRectF left = hole.intersected(rect);
  if (left.isEmpty()) {
    fill(rect, color);
    return;
  }
  fill({rect.topLeft(), QPointF(rect.right(), left.top())}, color);
  fill({QPointF(rect.left(), left.top()), left.bottomLeft()}, color);
  fill({left.topRight(), QPointF(rect.right(), left.bottom())}, color);
  fill({QPointF(rect.left(), left.bottom()), rect.bottomRight()}, color);
}

QRectF PainterSurface::snapped(const QRectF& rect) const {
  return {QPointF(snapped(rect.left()), snapped(rect.top())), QPointF(snapped(rect.right()), snapped(rect.bottom()))};
}

void PainterSurface::box(const QRectF& rect, double radius, const QColor& fill, const Stroke& stroke) {
  ground(rect, radius, fill, stroke, {});
}

void PainterSurface::ground(const QRectF& rect, double radius, const QColor& fill, const Stroke& stroke,
                            const QRectF& covered) {
  const QRectF seen = QRectF(mapped(rect.topLeft()), rect.size() * m_zoom).intersected(m_limits);
  if (seen.isEmpty()) return;
  QRectF edges = snapped(seen);
  const double width = thickness(stroke);
  if (m_density > 0 && !stroke.isDashed) {
    edges.setSize(edges.size().expandedTo({1 / m_density, 1 / m_density}));
    const double roundest = std::min({radius * m_zoom + 0.5 / m_density, edges.width() / 2, edges.height() / 2});
    roundBox(edges, std::floor(roundest * m_density) / m_density, fill, stroke.color, width,
             snapped(QRectF(mapped(covered.topLeft()), covered.size() * m_zoom)));
    return;
  }
  m_painter.setRenderHint(QPainter::Antialiasing);
  m_painter.setPen(width > 0 ? QPen(stroke.color, width, stroke.isDashed ? Qt::DashLine : Qt::SolidLine)
                             : QPen(Qt::NoPen));
  m_painter.setBrush(fill.isValid() ? QBrush(fill) : QBrush());
  m_painter.drawRoundedRect(edges.adjusted(width / 2, width / 2, -width / 2, -width / 2), radius * m_zoom,
                            radius * m_zoom);
}

/// From plain rectangles and four cached corners: far quicker than a smoothed path.
void PainterSurface::roundBox(const QRectF& rect, double radius, const QColor& inside, const QColor& edge, double width,
                              const QRectF& hole) {
  const int corner = qRound(radius * m_density);
  if (corner < 2 || radius < width) {
    fillAround(rect.adjusted(width, width, -width, -width), hole, inside);
    if (width == 0) return;
    fill({rect.left(), rect.top(), rect.width(), width}, edge);
    fill({rect.left(), rect.bottom() - width, rect.width(), width}, edge);
    fill({rect.left(), rect.top(), width, rect.height()}, edge);
    fill({rect.right() - width, rect.top(), width, rect.height()}, edge);
    return;
  }
  const QRectF core = rect.adjusted(radius, radius, -radius, -radius);
  fillAround({rect.left() + width, core.top(), rect.width() - 2 * width, core.height()}, hole, inside);
  fill({core.left(), rect.top() + width, core.width(), radius - width}, inside);
  fill({core.left(), core.bottom(), core.width(), radius - width}, inside);
  fill({core.left(), rect.top(), core.width(), width}, edge);
  fill({core.left(), rect.bottom() - width, core.width(), width}, edge);
  fill({rect.left(), core.top(), width, core.height()}, edge);
  fill({rect.right() - width, core.top(), width, core.height()}, edge);
  const QImage& sprite = m_cache.corners(corner, qRound(width * m_density), inside, edge);
  m_painter.setRenderHint(QPainter::Antialiasing, false);
  for (const int x : {0, 1}) {
    for (const int y : {0, 1}) {
      const QRectF target(x == 0 ? rect.left() : core.right(), y == 0 ? rect.top() : core.bottom(), radius, radius);
      m_painter.drawImage(target, sprite, QRectF(x * corner, y * corner, corner, corner));
    }
  }
}

void PainterSurface::wire(QPointF from, double bend, QPointF to, const Stroke& stroke) {
  const double width = thickness(stroke);
  const QPointF start(lineMiddle(mapped(from).x(), width), snapped(mapped(from).y()));
  const QPointF end(lineMiddle(mapped(to).x(), width), snapped(mapped(to).y()));
  const double turn = start.x() == end.x() ? end.y() : snapped(mapped({0, bend}).y());
  fill(QRectF(start.x() - width / 2, start.y(), width, turn - start.y()).intersected(m_limits), stroke.color);
  if (start.x() == end.x()) return;

  const double middle = (turn + end.y()) / 2;
  QPainterPath path({start.x(), turn});
  path.cubicTo({start.x(), middle}, {end.x(), middle}, end);
  m_painter.setRenderHint(QPainter::Antialiasing);
  m_painter.strokePath(path, QPen(stroke.color, width, Qt::SolidLine, Qt::FlatCap));
}

void PainterSurface::line(std::span<const QPointF> points, const Stroke& stroke) {
  if (!stroke.color.isValid()) return;
  QPolygonF path;
  for (const QPointF& point : points) path << mapped(point);
  QPen pen(stroke.color, stroke.width * m_zoom, Qt::SolidLine, Qt::FlatCap, Qt::RoundJoin);
  if (stroke.isDashed) pen.setDashPattern({4 / stroke.width, 2 / stroke.width});
  m_painter.setRenderHint(QPainter::Antialiasing);
  m_painter.setPen(pen);
  m_painter.drawPolyline(path);
}

void PainterSurface::triangle(std::span<const QPointF, 3> corners, const QColor& fill) {
  // Moved as its first corner's line is, so that an arrow stays on its wire.
  const double x = mapped(corners[0]).x();
  const QPointF shift(lineMiddle(x, thickness({fill})) - x, 0);
  const std::array points{mapped(corners[0]) + shift, mapped(corners[1]) + shift, mapped(corners[2]) + shift};
  m_painter.setRenderHint(QPainter::Antialiasing);
  m_painter.setPen(Qt::NoPen);
  m_painter.setBrush(fill);
  m_painter.drawConvexPolygon(points.data(), points.size());
}

/// Skips Qt's text shaping, which Latin text without kerning does not need.
bool PainterSurface::drawGlyphs(QPointF baseline, const QString& text, TextStyle style) {
  const QRawFont& font = m_cache.font(style, m_zoom);
  if (!font.isValid()) return false;
  const QList<quint32> glyphs = font.glyphIndexesForString(text);
  if (!isPlainLatin(text) || glyphs.size() != text.size() || glyphs.contains(0)) return false;
  QVarLengthArray<QPointF, 64> positions;
  double x = 0;
  for (qsizetype i = 0; i < text.size(); ++i) {
    positions.append({x, 0});
    x += textWidth(QStringView(text).sliced(i, 1), style) * m_zoom;
  }
  QGlyphRun run;
  run.setRawFont(font);
  run.setRawData(glyphs.data(), positions.data(), static_cast<int>(glyphs.size()));
  m_painter.drawGlyphRun({baseline.x(), snapped(baseline.y())}, run);
  return true;
}

void PainterSurface::text(QPointF at, const QString& text, TextStyle style, const QColor& color,
                          Qt::AlignmentFlag alignment) {
  if (text.isEmpty()) return;
  if (alignment != Qt::AlignLeft) at.rx() -= textWidth(text, style) / (alignment == Qt::AlignRight ? 1 : 2);
  const QPointF baseline = mapped(at + QPointF(0, baselineBelowMiddle(style)));
  m_painter.setPen(color);
  if (m_density > 0 && drawGlyphs(baseline, text, style)) return;
  m_painter.save();
  m_painter.translate(baseline);
  m_painter.scale(m_zoom, m_zoom);
  m_painter.setFont(fontOf(style));
  m_painter.drawText(QPointF(), text);
  m_painter.restore();
}

}  // namespace fusescope
