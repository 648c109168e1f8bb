#pragma once

#include "renderers/charts/timeline_chart.h"
#include "ui/widgets/zoomable_chart.h"

namespace fusescope::ui {

/// A Timeline that can be panned and zoomed, and whose clusters can be picked.
class TimelineView : public ZoomableChart {
  Q_OBJECT

 public:
  TimelineView();

  /// What is in view stays so, as a share of the whole.
  void setTimeline(Timeline timeline);
  void setStale(bool isStale);
  /// `clusters` is sorted. With `reveal`, the view moves to them if none is in it.
  void setSelected(std::vector<int> clusters, bool reveal);
  [[nodiscard]] const Timeline& timeline() const { return m_timeline; }
  [[nodiscard]] const TimelineChart& chart() const { return m_chart; }

  void zoomToFit() override { showRange(0, m_timeline.milliseconds()); }

 signals:
  /// The user changed the selection.
  void picked(const std::vector<int>& clusters);

 protected:
  [[nodiscard]] bool isEmpty() const override { return m_timeline.lanes().empty(); }
  void paintChart(Surface& surface) const override;
  [[nodiscard]] QString describe(QPointF point) const override;
  [[nodiscard]] QPointF middle() const override;
  void zoomBy(QSizeF factors, QPointF fixed) override;
  void panBy(QPointF pixels) override;
  void step(int direction) override;
  void hover(std::optional<QPointF> point) override;
  void click(const QMouseEvent& event) override;

  void resizeEvent(QResizeEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;

 private:
  [[nodiscard]] double length() const { return m_chart.to - m_chart.from; }
  /// The selected span that is nearest to the middle of the view; null if there is none.
  [[nodiscard]] const Timeline::Span* nearestSelected() const;
  void showRange(double from, double length);
  void fitScrollBars();

  Timeline m_timeline;
  TimelineChart m_chart{.timeline = &m_timeline};
};

}  // namespace fusescope::ui
