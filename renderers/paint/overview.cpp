#include "renderers/paint/overview.h"

#include <QPainter>

namespace fusescope {
namespace {

QColor patchColor(const Diagram::Item& item, ItemId id, const Look& look) {
  const auto has = [id](const auto& shares) { return !shares.empty() && shares[id] != Emphasis::Share::None; };
  if (has(look.emphasis.selected)) return look.theme.accent;
  if (has(look.emphasis.matched)) return look.theme.warning;
  if (const Mark mark = look.colouring.markOf(id); mark > Mark::Sparse) return colorOf(mark, look.theme);
  if (const auto level = look.colouring.levelOf(id)) return look.colouring.tintAt(*level, 0.12, look.theme);
  if (const auto hue = look.colouring.hueOf(id, look.theme)) return mixed(look.theme.surface, *hue, 0.8);
  const bool showsFamily =
      look.colouring.showsFamilies() && (item.kind == Diagram::Kind::Operator || item.kind == Diagram::Kind::Cluster);
  return showsFamily ? mixed(look.theme.surface, look.theme.colorOf(item.family), 0.6) : look.theme.outline;
}

}  // namespace

QImage overviewOf(const Scene& scene, QSize size, const Look& look) {
  QImage image(size, QImage::Format_ARGB32_Premultiplied);
  image.fill(Qt::transparent);
  QPainter painter(&image);
  const QTransform shrink =
      QTransform::fromScale(size.width() / scene.bounds().width(), size.height() / scene.bounds().height());
  QColor region = look.theme.mutedText;
  region.setAlphaF(0.08F);
  std::vector<std::pair<QRect, QColor>> emphasized;  // painted last, as many patches can fall on one pixel
  for (ItemId id = 1; id < std::ssize(scene.boxes);) {
    const Diagram::Item& item = scene.diagram->items[id];
    const QRectF exact = shrink.mapRect(scene.boxes[id].rect);
    const QRect rect(exact.topLeft().toPoint(), exact.size().toSize().expandedTo({1, 1}));
    const bool enters = scene.folds.isOpen(id) && exact.height() > 2;
    const QColor color = enters ? region : patchColor(item, id, look);
    painter.fillRect(rect, color);
    if (color == look.theme.accent || color == look.theme.danger) emphasized.emplace_back(rect, color);
    id = enters ? id + 1 : item.end;
  }
  for (const auto& [rect, color] : emphasized) painter.fillRect(rect, color);
  return image;
}

}  // namespace fusescope
