#include "ui/canvas/pointer.h"

#include <QApplication>
#include <QClipboard>
#include <QMenu>
#include <QMouseEvent>
#include <QToolTip>
#include <cmath>

#include "renderers/paint/painting.h"
#include "ui/canvas/canvas.h"
#include "ui/canvas/descriptions.h"

namespace fusescope {

Pointer::Pointer(Canvas& canvas) : QObject(&canvas), m_canvas(canvas) {
  canvas.setMouseTracking(true);
  canvas.installEventFilter(this);
}

bool Pointer::eventFilter(QObject* /*watched*/, QEvent* event) {
  const bool isInput = event->isInputEvent() || event->type() == QEvent::ToolTip || event->type() == QEvent::Leave;
  if (!isInput || !m_canvas.scene()) return false;
  switch (event->type()) {
    case QEvent::MouseButtonPress: press(*static_cast<QMouseEvent*>(event)); return true;
    case QEvent::MouseMove: move(*static_cast<QMouseEvent*>(event)); return true;
    case QEvent::MouseButtonRelease: release(*static_cast<QMouseEvent*>(event)); return true;
    case QEvent::MouseButtonDblClick: doubleClick(*static_cast<QMouseEvent*>(event)); return true;
    case QEvent::Wheel: scroll(*static_cast<QWheelEvent*>(event)); return true;
    case QEvent::NativeGesture: gesture(*static_cast<QNativeGestureEvent*>(event)); return true;
    case QEvent::ContextMenu: openMenu(*static_cast<QContextMenuEvent*>(event)); return true;
    case QEvent::Leave: m_canvas.setHovered(none); return false;
    case QEvent::ToolTip: {
      const auto& help = *static_cast<QHelpEvent*>(event);
      const QString text =
          tooltipAt(m_canvas.camera().toScene(help.pos()), *m_canvas.scene(), m_canvas.look().colouring);
      QToolTip::showText(help.globalPos(), text, &m_canvas,
                         QRect(help.pos(), QSize(1, 1)).marginsAdded(QMargins() + 12));
      return true;
    }
    default: return false;
  }
}

ItemId Pointer::itemAt(QPointF position) const {
  const ItemId item = m_canvas.scene()->itemAt(m_canvas.camera().toScene(position));
  return item == Diagram::root ? none : item;
}

bool Pointer::isOnChevron(QPointF position) const {
  const ItemId item = itemAt(position);
  if (item == none || !m_canvas.diagram()->items[item].isFoldable()) return false;
  const QSizeF size(metrics::padding + metrics::iconWidth, metrics::titleHeight);
  return QRectF(m_canvas.rectOf(item).topLeft(), size * m_canvas.zoom()).contains(position);
}

std::optional<Scene::Wire> Pointer::wireAt(QPointF position) const {
  constexpr double reach = 5;  // pixels
  const QPointF point = m_canvas.camera().toScene(position);
  if (const Scene::Tag* tag = m_canvas.scene()->tagAt(point)) return Scene::Wire{.signal = tag->signal};
  if (m_canvas.zoom() < zoomForTitles) return std::nullopt;  // a click there is meant for the block
  const Scene::Wire* wire = m_canvas.scene()->wireAt(point, reach / m_canvas.zoom());
  return wire ? std::optional(*wire) : std::nullopt;
}

void Pointer::press(const QMouseEvent& event) {
  m_pressedAt = m_lastAt = event.position();
  m_clickFolded = false;
  switch (event.button()) {
    case Qt::LeftButton: m_drag = Drag::Undecided; break;
    case Qt::MiddleButton: m_drag = Drag::Pan; break;
    case Qt::BackButton: m_canvas.goBack(); break;
    case Qt::ForwardButton: m_canvas.goForward(); break;
    default: break;
  }
}

void Pointer::move(const QMouseEvent& event) {
  const QPointF position = event.position();
  if (m_drag == Drag::Undecided && (position - m_pressedAt).manhattanLength() >= QApplication::startDragDistance()) {
    m_drag = event.modifiers().testAnyFlags(Qt::ShiftModifier | Qt::ControlModifier) ? Drag::Band : Drag::Pan;
  }
  if (m_drag == Drag::Pan) {
    m_canvas.setCursor(Qt::ClosedHandCursor);
    m_canvas.panBy(position - std::exchange(m_lastAt, position));
  } else if (m_drag == Drag::Band) {
    m_canvas.setBand(QRectF(m_pressedAt, position).normalized());
  } else {
    hover(position);
  }
}

void Pointer::hover(QPointF position) {
  m_canvas.setHovered(itemAt(position));
  m_canvas.setCursor(isOnChevron(position) || wireAt(position) ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void Pointer::release(const QMouseEvent& event) {
  const Drag drag = std::exchange(m_drag, Drag::None);
  if (drag == Drag::Undecided) click(event);
  if (drag == Drag::Band) {
    std::vector<ItemId> items =
        event.modifiers().testFlag(Qt::ControlModifier) ? m_canvas.picked() : std::vector<ItemId>();
    items.append_range(
        m_canvas.scene()->cardsIn(m_canvas.camera().toScene(QRectF(m_pressedAt, event.position()).normalized())));
    m_canvas.setBand({});
    m_canvas.pick(std::move(items));
  }
  if (m_canvas.scene()) hover(event.position());
}

void Pointer::click(const QMouseEvent& event) {
  const ItemId item = itemAt(event.position());
  const Scene::Tag* tag = m_canvas.scene()->tagAt(m_canvas.camera().toScene(event.position()));
  if (tag && tag->farEnd != none) {
    m_canvas.goTo(tag->farEnd);
  } else if (isOnChevron(event.position())) {
    m_clickFolded = true;
    m_canvas.toggle(item, event.position());
  } else if (event.modifiers().testAnyFlags(Qt::ShiftModifier | Qt::ControlModifier)) {
    std::vector<ItemId> items = m_canvas.picked();
    if (item != none && std::erase(items, item) == 0) items.push_back(item);
    m_canvas.pick(std::move(items));
  } else if (const std::optional<Scene::Wire> wire = wireAt(event.position())) {
    m_canvas.pickEdge(wire->signal, wire->target);
  } else {
    m_canvas.pick(item == none ? std::vector<ItemId>() : std::vector{item});
  }
}

void Pointer::doubleClick(const QMouseEvent& event) {
  if (event.button() != Qt::LeftButton) {
    press(event);
    return;
  }
  m_drag = Drag::None;
  const ItemId item = itemAt(event.position());
  if (item != none && !m_clickFolded)
    m_canvas.toggle(item, event.position(), event.modifiers().testFlag(Qt::AltModifier));
}

void Pointer::scroll(const QWheelEvent& event) {
  // A trackpad gives pixels; a wheel gives eighths of a degree, 120 to the notch.
  QPointF step = event.pixelDelta().isNull() ? QPointF(event.angleDelta()) * 0.75 : QPointF(event.pixelDelta());
  if (event.modifiers().testFlag(Qt::ControlModifier)) {
    m_canvas.zoomBy(std::exp2(step.y() / 320), event.position());
    return;
  }
  if (event.modifiers().testFlag(Qt::ShiftModifier) && step.x() == 0) step = step.transposed();
  m_canvas.panBy(step);
}

void Pointer::gesture(const QNativeGestureEvent& event) {
  switch (event.gestureType()) {
    case Qt::ZoomNativeGesture: m_canvas.zoomBy(std::max(0.1, 1 + event.value()), event.position()); break;
    case Qt::PanNativeGesture: m_canvas.panBy(event.delta()); break;
    case Qt::SmartZoomNativeGesture: m_canvas.zoomToFit(); break;
    default: break;
  }
}

void Pointer::openMenu(const QContextMenuEvent& event) {
  const bool isByMouse = event.reason() == QContextMenuEvent::Mouse;
  const std::optional<Scene::Wire> wire = isByMouse ? wireAt(event.pos()) : std::nullopt;
  const ItemId item = wire ? none : isByMouse ? itemAt(event.pos()) : m_canvas.currentItem();
  if (wire) m_canvas.pickEdge(wire->signal, wire->target);
  if (item != none && !std::ranges::contains(m_canvas.picked(), item)) m_canvas.pick({item});
  auto* menu = new QMenu(&m_canvas);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  connect(&m_canvas, &Canvas::sceneChanged, menu, &QMenu::close);  // its item may be gone
  if (item != none) {
    const Diagram::Item& chosen = m_canvas.diagram()->items[item];
    const bool isOpen = m_canvas.folds().isOpen(item);
    const QPointF at = event.pos();
    if (chosen.isFoldable()) {
      menu->addAction(isOpen ? "Fold" : "Open", this, [this, item, at] { m_canvas.toggle(item, at); });
      menu->addAction(isOpen ? "Fold All Inside" : "Open All Inside", this,
                      [this, item, at] { m_canvas.toggle(item, at, true); });
    }
    if (chosen.parent != Diagram::root) {
      menu->addAction("Fold the Block Around It", this,
                      [this, block = chosen.parent, at] { m_canvas.toggle(block, at); });
    }
    menu->addSeparator();
    menu->addAction("Trace Producers", this, [this] { m_canvas.trace(Direction::Producers); });
    menu->addAction("Trace Consumers", this, [this] { m_canvas.trace(Direction::Consumers); });
    menu->addAction("Copy Name", this, [name = chosen.name.isEmpty() ? chosen.title : chosen.name] {
      QApplication::clipboard()->setText(name);
    });
    menu->addSeparator();
  }
  menu->addAction("Zoom to Fit", &m_canvas, &Canvas::zoomToFit);
  menu->addAction("Expand All Blocks", &m_canvas, &Canvas::expandAll);
  menu->addAction("Fold All Blocks", &m_canvas, &Canvas::collapseAll);
  emit m_canvas.contextMenuOpening(menu);
  menu->popup(event.globalPos());
}

}  // namespace fusescope
