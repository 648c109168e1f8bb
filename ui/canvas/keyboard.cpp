#include "ui/canvas/keyboard.h"

#include <QKeyEvent>
#include <QLineF>

#include "ui/canvas/canvas.h"

namespace fusescope {
namespace {

/// Up and down follow the links; left and right go to what stands beside.
std::vector<ItemId> neighboursOf(const Scene& scene, ItemId item, QPoint direction) {
  const Diagram& diagram = *scene.diagram;
  if (direction.y() > 0 && scene.folds.isOpen(item)) return {diagram.items[item].children.front()};
  if (direction.y() != 0) return direction.y() > 0 ? diagram.consumersOf(item) : diagram.producersOf(item);
  QRectF beside = scene.boxes[item].rect.adjusted(0, -40, 0, 40);
  if (direction.x() > 0) {
    beside.setCoords(beside.right(), beside.top(), scene.bounds().right(), beside.bottom());
  } else {
    beside.setCoords(0, beside.top(), beside.left(), beside.bottom());
  }
  return scene.cardsIn(beside);
}

void step(Canvas& canvas, QPoint direction) {
  const Scene& scene = *canvas.scene();
  const QRectF view = canvas.camera().toScene(canvas.rect());
  const ItemId from = canvas.picked().empty() ? none : scene.folds.shownFor(*scene.diagram, canvas.picked().back());
  const std::vector<ItemId> near = from == none ? scene.cardsIn(view) : neighboursOf(scene, from, direction);
  if (near.empty()) return;
  const QPointF start = from == none ? QPointF(view.center().x(), view.top()) : scene.rectOf(from).center();
  const ItemId nearest =
      std::ranges::min(near, {}, [&](ItemId item) { return QLineF(start, scene.rectOf(item).center()).length(); });
  canvas.moveTo(scene.folds.shownFor(*scene.diagram, nearest));
}

bool actOnCurrent(Canvas& canvas, const QKeyEvent& event) {
  if (canvas.picked().empty()) return false;
  const Diagram& diagram = *canvas.diagram();
  const ItemId item = canvas.folds().shownFor(diagram, canvas.picked().back());
  switch (event.key()) {
    case Qt::Key_Return:
    case Qt::Key_Enter:
    case Qt::Key_Space: canvas.toggle(item, {}, event.modifiers().testFlag(Qt::ShiftModifier)); return true;
    case Qt::Key_Backspace:
      if (diagram.items[item].parent != Diagram::root) canvas.moveTo(diagram.items[item].parent);
      return true;
    case Qt::Key_Escape: canvas.pick({}); return true;
    case Qt::Key_P: canvas.trace(Direction::Producers); return true;
    case Qt::Key_C: canvas.trace(Direction::Consumers); return true;
    default: return false;
  }
}

}  // namespace

bool handleKey(Canvas& canvas, const QKeyEvent& event) {
  const std::vector<ItemId>& top = canvas.diagram()->items[Diagram::root].children;
  if (event.matches(QKeySequence::SelectAll)) {
    canvas.pick(top);
    return true;
  }
  if (top.empty() || event.modifiers().testAnyFlags(Qt::ControlModifier | Qt::AltModifier | Qt::MetaModifier))
    return false;
  const auto arrow = [&](QPoint direction) {
    constexpr int panStep = 80;
    if (event.modifiers().testFlag(Qt::ShiftModifier)) {
      canvas.panBy(-direction * panStep);
    } else {
      step(canvas, direction);
    }
  };
  switch (event.key()) {
    case Qt::Key_Up: arrow({0, -1}); return true;
    case Qt::Key_Down: arrow({0, 1}); return true;
    case Qt::Key_Left: arrow({-1, 0}); return true;
    case Qt::Key_Right: arrow({1, 0}); return true;
    case Qt::Key_PageUp: canvas.panBy({0, canvas.height() * 0.85}); return true;
    case Qt::Key_PageDown: canvas.panBy({0, canvas.height() * -0.85}); return true;
    case Qt::Key_Home: canvas.moveTo(top.front()); return true;
    case Qt::Key_End: canvas.moveTo(top.back()); return true;
    case Qt::Key_Plus:
    case Qt::Key_Equal: canvas.zoomIn(); return true;
    case Qt::Key_Minus: canvas.zoomOut(); return true;
    case Qt::Key_F: canvas.zoomToFit(); return true;
    default: return actOnCurrent(canvas, event);
  }
}

}  // namespace fusescope
