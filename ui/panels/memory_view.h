#pragma once

#include <optional>

#include "renderers/charts/memory_chart.h"
#include "ui/widgets/zoomable_chart.h"

namespace fusescope::ui {

/// A Plan's memory map, which can be panned and zoomed, whose blocks and steps can be picked, and whose budget can be
/// dragged.
class MemoryView : public ZoomableChart {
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

  void zoomToFit() override;

 signals:
  /// `none` for a click on nothing.
  void blockPicked(int block);
  void stepPicked(int step);
  /// 0 for none.
  void budgetChosen(std::int64_t bytes);
  /// The block has been picked by then.
  void menuRequested(int block, QPoint at);

 protected:
  [[nodiscard]] bool isEmpty() const override { return !m_plan; }
  void paintChart(Surface& surface) const override;
  [[nodiscard]] QString describe(QPointF point) const override;
  [[nodiscard]] QPointF middle() const override;
  [[nodiscard]] bool zoomsUpright(const QWheelEvent& event) const override;
  void zoomBy(QSizeF factors, QPointF fixed) override;
  void panBy(QPointF pixels) override;
  void step(int direction) override;
  void hover(std::optional<QPointF> point) override;
  void click(const QMouseEvent& event) override;

  bool event(QEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void showWindow(QRectF window);
  void releaseBudget();

  PlanPtr m_plan;
  MemoryChart m_chart{.offersBudget = true};
  QRectF m_bounds;
  std::int64_t m_budget = 0;
  /// After a drag, so that the line stays where it was dropped and the plan is seen to shrink under it.
  bool m_keepsScale = false;
  std::optional<QPointF> m_grip;  ///< where the budget was taken hold of
  bool m_dragsBudget = false;
};

}  // namespace fusescope::ui
