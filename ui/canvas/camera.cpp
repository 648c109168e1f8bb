#include "ui/canvas/camera.h"

#include <algorithm>

namespace fusescope {
namespace {

constexpr double leastZoomToRead = 0.6;
constexpr double zoomToRead = 0.85;

/// The least shift that puts the span inside the room, or its start where it cannot fit.
double shiftInto(double start, double end, double roomStart, double roomEnd) {
  return std::max(roomStart - start, std::min(0.0, roomEnd - end));
}

}  // namespace

Camera Camera::fitting(const QRectF& area, const QRectF& view) {
  const double zoom =
      std::min({1.0, std::max(view.width(), 1.0) / area.width(), std::max(view.height(), 1.0) / area.height()});
  return pinning(area.center(), view.center(), zoom);
}

Camera Camera::readable(const QRectF& area, double focusX, const QRectF& view) {
  if (const Camera whole = fitting(area, view); whole.zoom >= leastZoomToRead) return whole;
  const double zoom = std::clamp(view.width() / area.width(), leastZoomToRead, zoomToRead);
  const double x = area.width() * zoom <= view.width() + 1 ? area.center().x() : focusX;
  return pinning({x, area.top()}, {view.center().x(), view.top()}, zoom);
}

Camera Camera::showing(const QRectF& area, const QRectF& view) const {
  constexpr double margin = 40;
  const QRectF room = view.adjusted(margin, margin, -margin, -margin);
  const QRectF seen = toWidget(area);
  if (zoom < leastZoomToRead * 0.8) return readable(area, area.center().x(), room);
  if (view.contains(seen)) return *this;
  Camera moved =
      view.adjusted(-120, -120, 120, 120).intersects(seen) ? *this : pinning(area.center(), view.center(), zoom);
  const QRectF placed = moved.toWidget(area);
  const double across = placed.width() > room.width()
                            ? room.center().x() - placed.center().x()
                            : shiftInto(placed.left(), placed.right(), room.left(), room.right());
  moved.offset += QPointF(across, shiftInto(placed.top(), placed.bottom(), room.top(), room.bottom()));
  return moved;
}

Camera Camera::keptOn(const QRectF& scene, const QRectF& view) const {
  const QRectF seen = toWidget(scene);
  const double keptX = std::min({seen.width(), view.width() / 2, 160.0});
  const double keptY = std::min({seen.height(), view.height() / 2, 160.0});
  const auto back = [](double start, double end, double least, double most) {
    return std::max(0.0, least - end) + std::min(0.0, most - start);
  };
  return {zoom, offset + QPointF(back(seen.left(), seen.right(), view.left() + keptX, view.right() - keptX),
                                 back(seen.top(), seen.bottom(), view.top() + keptY, view.bottom() - keptY))};
}

}  // namespace fusescope
