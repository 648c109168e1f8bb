#include "ui/widgets/histogram_view.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include "model/text.h"
#include "model/units.h"
#include "renderers/charts/histogram.h"
#include "ui/style/appearance.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

HistogramView::HistogramView() { setAccessibleName("Histogram"); }

void HistogramView::setStatistics(WeightStatistics statistics) {
  setAccessibleDescription(shown(formatNumber(statistics.min) + " to " + formatNumber(statistics.max)));
  m_statistics = std::move(statistics);
  update();
}

void HistogramView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  if (m_statistics) paintHistogram(painter, contentsRect(), *m_statistics, currentTheme());
}

bool HistogramView::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip || !m_statistics) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  QToolTip::showText(help->globalPos(), describeHistogramAt(help->pos(), contentsRect(), *m_statistics), this);
  return true;
}

QString describeStatistics(const WeightStatistics& statistics, std::string_view separator) {
  const double zeros = static_cast<double>(statistics.zeros) / static_cast<double>(statistics.count);
  return shown(formatted("Mean {}, deviation {}{}Zeros {} · NaNs {} · infinities {}", formatNumber(statistics.mean),
                         formatNumber(statistics.standardDeviation), separator,
                         statistics.zeros == 0 ? "0" : formatPercent(zeros), formatInteger(statistics.nans),
                         formatInteger(statistics.infinities)));
}

}  // namespace fusescope::ui
