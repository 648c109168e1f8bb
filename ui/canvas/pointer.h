#pragma once

#include <QObject>
#include <QPointF>
#include <cstdint>

#include "renderers/diagram.h"
#include "renderers/scene.h"

class QContextMenuEvent;
class QMouseEvent;
class QNativeGestureEvent;
class QWheelEvent;

namespace fusescope {

class Canvas;

/// Turns the mouse and the trackpad into a Canvas's commands.
class Pointer : public QObject {
 public:
  explicit Pointer(Canvas& canvas);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  enum class Drag : std::uint8_t { None, Undecided, Pan, Band };

  [[nodiscard]] ItemId itemAt(QPointF position) const;
  [[nodiscard]] bool isOnChevron(QPointF position) const;
  /// Also that of a shape, which stands in its wire.
  [[nodiscard]] std::optional<Scene::Wire> wireAt(QPointF position) const;
  void press(const QMouseEvent& event);
  void move(const QMouseEvent& event);
  void release(const QMouseEvent& event);
  void click(const QMouseEvent& event);
  void doubleClick(const QMouseEvent& event);
  void scroll(const QWheelEvent& event);
  void gesture(const QNativeGestureEvent& event);
  void openMenu(const QContextMenuEvent& event);
  void hover(QPointF position);

  Canvas& m_canvas;
  Drag m_drag = Drag::None;
  QPointF m_pressedAt;
  QPointF m_lastAt;
  bool m_clickFolded = false;  ///< so that a double click on a chevron does not undo its own first half
};

}  // namespace fusescope
