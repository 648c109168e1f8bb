#pragma once

#include <QWidget>
#include <functional>
#include <optional>

#include "renderers/charts/chart.h"

namespace fusescope::ui {

/// Shows a Chart at its own size and in the window's theme. Its spots have tool tips, and can be picked with a click
/// or the arrow keys.
class ChartView : public QWidget {
  Q_OBJECT

 public:
  /// Each must keep alive all that it reads, and may be null.
  struct Content {
    std::function<Chart(QSizeF size, const Theme& theme)> make;
    std::function<QString(int record)> describe;
    std::function<void(int record)> pick;
    int current = none;  ///< from which the arrow keys go on
  };

  explicit ChartView(const QString& name);

  void setContent(Content content);
  /// Shown in the place of a chart.
  void setPlaceholder(const QString& text);
  /// Has no spots while there is nothing to show.
  [[nodiscard]] const Chart& chart();

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void outdate();
  void hover(const Chart::Spot* spot);
  void pick(int record) const;

  Content m_content;
  QString m_placeholder;
  std::optional<Chart> m_chart;
  std::optional<QPointF> m_hovered;
};

}  // namespace fusescope::ui
