#pragma once

#include <QWidget>
#include <optional>

#include "renderers/charts/memory_chart.h"
#include "renderers/paint/painter_surface.h"

namespace fusescope::ui {

/// A Plan's memory map, which can be panned and zoomed, whose blocks and steps can be picked, and whose budget can be
/// dragged.
class MemoryView : public QWidget {
  Q_OBJECT

 public:
  MemoryView();

  /// One that has a map, or null for the placeholder. What is in view stays so, as a share of the whole.
  void setPlan(PlanPtr plan, const QString& placeholder = {});
  /// The Recipe's budget, which a stale map has yet to be planned for.
  void setBudget(std::int64_t budget, bool isStale);
  /// Both are sorted. With `reveal`, the view moves to the steps if none is in it.
  void setSelected(std::vector<int> blocks, std::vector<int> steps, bool reveal);
  [[nodiscard]] const PlanPtr& plan() const { return m_plan; }
  [[nodiscard]] const MemoryChart& chart() const { return m_chart; }

  void zoomIn() { zoomBy({2, 1}, middle()); }
  void zoomOut() { zoomBy({0.5, 0.5}, middle()); }
  void zoomToFit();

 signals:
  /// `none` for a click on nothing.
  void blockPicked(int block);
  void stepPicked(int step);
  /// 0 for none.
  void budgetChosen(std::int64_t bytes);
  /// The block has been picked by then.
  void menuRequested(int block, QPoint at);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  enum class Drag : std::uint8_t { None, Pan, Budget };

  /// The selection's, if that is in view, so that zooming closes in on it.
  [[nodiscard]] QPointF middle() const;
  [[nodiscard]] QString describe(QPointF point) const;
  void showWindow(QRectF window);
  void zoomBy(QSizeF factors, QPointF fixed);
  void panBy(QPointF pixels);
  void hover(int block, bool isOnBudget);
  void step(int direction);
  void endDrag();

  PlanPtr m_plan;
  QString m_placeholder;
  MemoryChart m_chart{.offersBudget = true};
  QRectF m_bounds;
  std::int64_t m_budget = 0;
  /// After a drag, so that the line stays where it was dropped and the plan is seen to shrink under it.
  bool m_keepsScale = false;
  PaintCache m_cache;
  std::optional<QPointF> m_pressed;  ///< or where a drag has got to
  Drag m_drag = Drag::None;
};

}  // namespace fusescope::ui
