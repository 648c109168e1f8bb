#pragma once

#include <QAbstractScrollArea>
#include <optional>

#include "renderers/charts/timeline_chart.h"
#include "renderers/paint/painter_surface.h"

namespace fusescope::ui {

/// A Timeline that can be panned and zoomed, and whose clusters can be picked.
class TimelineView : public QAbstractScrollArea {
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

  void zoomIn() { zoomBy(2, middle()); }
  void zoomOut() { zoomBy(0.5, middle()); }
  void zoomToFit() { showRange(0, m_timeline.milliseconds()); }

 signals:
  /// The user changed the selection.
  void picked(const std::vector<int>& clusters);

 protected:
  bool viewportEvent(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  /// The selection's, if that is in view, so that zooming closes in on it.
  [[nodiscard]] double middle() const;
  [[nodiscard]] double length() const { return m_chart.to - m_chart.from; }
  /// The selected span that is nearest to the middle of the view; null if there is none.
  [[nodiscard]] const Timeline::Span* nearestSelected() const;
  void showRange(double from, double length);
  void zoomBy(double factor, double time);
  void panBy(double pixels);
  void step(int direction);
  void hover(const Timeline::Span* span);
  void fitScrollBars();

  Timeline m_timeline;
  TimelineChart m_chart{.timeline = &m_timeline};
  PaintCache m_cache;
  std::optional<QPointF> m_pressed;  ///< or where a drag has got to
  bool m_isDragging = false;
};

}  // namespace fusescope::ui
