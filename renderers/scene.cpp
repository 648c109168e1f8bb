#include "renderers/scene.h"

#include <QLineF>
#include <algorithm>

namespace fusescope {

QRectF Scene::Wire::bounds() const { return QRectF(from, to).normalized().adjusted(-4, 0, 4, 0); }

double Scene::Wire::distanceTo(QPointF point) const {
  double least = QLineF(point, {from.x(), std::clamp(point.y(), from.y(), std::max(from.y(), bend))}).length();
  // The S is a cubic curve whose two control points lie half way down.
  const int steps = 8 + static_cast<int>((std::abs(to.x() - from.x()) + to.y() - bend) / 2);
  for (int step = 0; step <= steps; ++step) {
    const double t = static_cast<double>(step) / steps;
    const QPointF on(std::lerp(from.x(), to.x(), t * t * (3 - 2 * t)),
                     std::lerp(bend, to.y(), t * (1.5 * (1 - t) + t * t)));
    least = std::min(least, QLineF(point, on).length());
  }
  return least;
}

ItemId Scene::itemAt(QPointF point) const {
  ItemId found = Diagram::root;
  for (ItemId item = 1; item < diagram->items[found].end;) {
    if (boxes[item].rect.contains(point)) {
      found = item++;
      if (!folds.isOpen(found)) break;
    } else {
      item = diagram->items[item].end;
    }
  }
  return found;
}

const Scene::Tag* Scene::tagAt(QPointF point) const {
  const std::span<const Tag> near = tagsIn(itemAt(point));
  const auto found = std::ranges::find_if(near, [&](const Tag& tag) { return tag.rect.contains(point); });
  return found == near.end() ? nullptr : &*found;
}

const Scene::Wire* Scene::wireAt(QPointF point, double reach) const {
  const Wire* nearest = nullptr;
  for (const Wire& wire : wiresIn(itemAt(point))) {
    if (!wire.bounds().adjusted(-reach, -1, reach, 1).contains(point)) continue;
    if (const double distance = wire.distanceTo(point); distance <= reach) {
      reach = distance;
      nearest = &wire;
    }
  }
  return nearest;
}

std::vector<ItemId> Scene::cardsIn(const QRectF& area) const {
  std::vector<ItemId> found;
  for (ItemId item = 1; item < std::ssize(boxes);) {
    const bool touches = boxes[item].rect.intersects(area);
    if (touches && !folds.isOpen(item)) found.push_back(item);
    item = touches && folds.isOpen(item) ? item + 1 : diagram->items[item].end;
  }
  return found;
}

}  // namespace fusescope
