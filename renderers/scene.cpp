#include "renderers/scene.h"

#include <algorithm>

namespace fusescope {

QRectF Scene::Wire::bounds() const { return QRectF(from, to).normalized().adjusted(-4, 0, 4, 0); }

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
