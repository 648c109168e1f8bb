#include "ui/panels/memory_view.h"

#include <QMouseEvent>

#include "model/text.h"
#include "model/units.h"
#include "profiler/memory/budget.h"
#include "profiler/memory/figures.h"
#include "ui/style/appearance.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

std::string describeMemoryBlock(const Plan& plan, const MemoryMap::Block& block) {
  const auto nameAll = [&](const char* role, const std::vector<int>& clusters) {
    constexpr std::size_t most = 3;
    if (clusters.empty()) return std::string();
    return formatted(
        "\n{} {}{}", role,
        joined(clusters | std::views::take(most), ", ", [&](int cluster) { return plan.clusters.at(cluster).summary; }),
        clusters.size() > most ? formatted(" and {} more", clusters.size() - most) : "");
  };
  return formatted("{}\n{}, {}\nAt offset {}, in {}{}{}", block.name, nameOf(block.kind),
                   formatBytes(static_cast<double>(block.bytes)), formatBytes(static_cast<double>(block.offset)),
                   describeLife(block), nameAll("Written by", block.producers), nameAll("Read by", block.consumers));
}

}  // namespace

MemoryView::MemoryView() : ZoomableChart("Memory map") { setMinimumHeight(90); }

void MemoryView::setPlan(PlanPtr plan, const QString& placeholder) {
  setPlaceholder(placeholder);
  if (plan == m_plan) return;
  m_plan = std::move(plan);
  m_chart.hoveredBlock = none;
  m_chart.selectedBlocks.clear();
  m_chart.selectedSteps.clear();
  m_chart.content = m_plan ? std::make_shared<const MemoryShapes>(m_plan->memory) : nullptr;
  if (!m_plan) {
    releaseBudget();
    m_bounds = {};
    setAccessibleDescription(placeholder);
    return;
  }
  const QRectF before = std::exchange(m_bounds, m_chart.content->bounds());
  if (std::exchange(m_keepsScale, false)) {
    const double most = 1.6 * std::max(m_bounds.height(), m_chart.content->levelOf(m_budget));
    m_bounds.setHeight(std::clamp(before.height(), m_bounds.height(), most));
  }
  showWindow(before.isEmpty()
                 ? m_bounds
                 : QTransform::fromScale(m_bounds.width() / before.width(), m_bounds.height() / before.height())
                       .mapRect(m_chart.window));
  const MemoryMap& map = *m_plan->memory;
  setAccessibleDescription(shown(formatted("{}; the peak is at {}", counted(std::ssize(map.blocks), "buffer"),
                                           describeStep(*m_plan, map.peakStep))));
}

void MemoryView::setBudget(std::int64_t budget, bool isStale) {
  m_budget = budget;
  if (!m_dragsBudget) m_chart.budget = budget;
  m_chart.isStale = isStale;
  viewport()->update();
}

void MemoryView::setSelected(std::vector<int> blocks, std::vector<int> steps, bool reveal) {
  m_chart.selectedBlocks = std::move(blocks);
  m_chart.selectedSteps = std::move(steps);
  viewport()->update();
  const QRectF& window = m_chart.window;
  const auto isInView = [&](int step) { return step + 1 > window.left() && step < window.right(); };
  if (reveal && !m_chart.selectedSteps.empty() && std::ranges::none_of(m_chart.selectedSteps, isInView))
    showWindow(window.translated(m_chart.selectedSteps.front() + 0.5 - window.center().x(), 0));
}

void MemoryView::zoomToFit() {
  if (!m_plan) return;
  m_bounds = m_chart.content->bounds();
  showWindow(m_bounds);
}

QPointF MemoryView::middle() const {
  if (!m_plan) return {};
  const QRectF& window = m_chart.window;
  const double step = m_chart.selectedSteps.empty() ? -1 : m_chart.selectedSteps.front() + 0.5;
  return m_chart.pointOf(
      {step >= window.left() && step <= window.right() ? step : window.center().x(), window.center().y()});
}

void MemoryView::showWindow(QRectF window) {
  window.setSize(window.size().boundedTo(m_bounds.size()));
  window.moveTo(std::clamp(window.left(), 0.0, m_bounds.width() - window.width()),
                std::clamp(window.top(), 0.0, m_bounds.height() - window.height()));
  m_chart.window = window;
  viewport()->update();
}

void MemoryView::zoomBy(QSizeF factors, QPointF fixed) {
  if (!m_plan) return;
  constexpr QSizeF least(3, 256);
  const QRectF& window = m_chart.window;
  const QSizeF size = QSizeF(window.width() / factors.width(), window.height() / factors.height())
                          .expandedTo(least)
                          .boundedTo(m_bounds.size());
  const QPointF value = m_chart.valueAt(fixed);
  const QPointF before = value - window.topLeft();
  showWindow({value - QPointF(before.x() * size.width() / window.width(), before.y() * size.height() / window.height()),
              size});
}

void MemoryView::panBy(QPointF pixels) {
  showWindow(m_chart.window.translated(m_chart.valueAt(pixels) - m_chart.valueAt({})));
}

void MemoryView::step(int direction) {
  const MemoryMap& map = *m_plan->memory;
  if (map.steps.empty()) return;
  const std::vector<int>& selected = m_chart.selectedSteps;
  const int next = selected.empty() ? map.peakStep : (direction < 0 ? selected.front() : selected.back()) + direction;
  emit stepPicked(std::clamp(next, 0, static_cast<int>(map.steps.size()) - 1));
}

void MemoryView::hover(std::optional<QPointF> point) {
  const bool isOnBudget = m_dragsBudget || (point && m_chart.isOnBudget(*point));
  const int block = point && !isOnBudget ? m_chart.blockAt(*point) : none;
  if (block == m_chart.hoveredBlock && isOnBudget == m_chart.isBudgetHovered) return;
  m_chart.hoveredBlock = block;
  m_chart.isBudgetHovered = isOnBudget;
  viewport()->setCursor(isOnBudget ? Qt::SplitVCursor : Qt::ArrowCursor);
  viewport()->update();
}

void MemoryView::releaseBudget() {
  m_grip.reset();
  m_dragsBudget = false;
  m_chart.budget = m_budget;
  m_chart.isBudgetHovered = false;
  viewport()->unsetCursor();
  viewport()->update();
}

QString MemoryView::describe(QPointF point) const {
  const MemoryMap& map = *m_plan->memory;
  if (m_chart.isOnBudget(point)) {
    return shown(formatted("The budget counts {}.\nDrag it up or down{}.", whatIsCounted(map.countsTotal),
                           m_budget > 0 ? ", or double-click to remove it" : ""));
  }
  if (const int block = m_chart.blockAt(point); block != none)
    return shown(describeMemoryBlock(*m_plan, map.blocks[block]));
  const int step = m_chart.stepAt(point);
  if (step == none) return {};
  return sentence(formatted("{}\n{} alive", describeStep(*m_plan, step),
                            formatBytes(static_cast<double>(map.steps[step].liveBytes))));
}

void MemoryView::paintChart(Surface& surface) const { m_chart.paint(surface, currentTheme()); }

/// The offsets zoom with Ctrl, or over their axis.
bool MemoryView::zoomsUpright(const QWheelEvent& event) const {
  return event.modifiers() & Qt::ControlModifier || event.position().x() < m_chart.plot().area().left();
}

void MemoryView::click(const QMouseEvent& event) {
  const int block = m_chart.blockAt(event.position());
  if (const int step = m_chart.stepAt(event.position()); step != none && block == none) {
    emit stepPicked(step);
  } else {
    emit blockPicked(block);
  }
}

bool MemoryView::event(QEvent* event) {
  if (event->type() != QEvent::ShortcutOverride || !m_dragsBudget) return ZoomableChart::event(event);
  event->accept();  // so that Escape ends the drag
  return true;
}

void MemoryView::resizeEvent(QResizeEvent* /*event*/) { m_chart.size = viewport()->size(); }

void MemoryView::mousePressEvent(QMouseEvent* event) {
  if (m_plan && event->button() == Qt::LeftButton && m_chart.isOnBudget(event->position())) {
    m_grip = event->position();
  } else {
    ZoomableChart::mousePressEvent(event);
  }
}

void MemoryView::mouseMoveEvent(QMouseEvent* event) {
  if (!m_grip) {
    ZoomableChart::mouseMoveEvent(event);
    return;
  }
  const QPointF at = event->position();
  m_dragsBudget = m_dragsBudget || (at - *m_grip).manhattanLength() >= 3;
  if (!m_dragsBudget) return;
  // With as many digits as one pixel can tell.
  const double pixel = m_chart.window.height() / m_chart.plot().area().height();
  const double bytes = std::max(m_chart.content->budgetAt(m_chart.valueAt(at).y()), pixel);
  m_chart.budget = roundedBudget(bytes, bytes < 300 * pixel ? 2 : 3);
  viewport()->update();
}

void MemoryView::mouseReleaseEvent(QMouseEvent* event) {
  if (!m_grip || event->button() != Qt::LeftButton) {
    ZoomableChart::mouseReleaseEvent(event);
    return;
  }
  const bool wasDragged = m_dragsBudget;
  const std::int64_t budget = m_chart.budget;
  releaseBudget();
  if (!wasDragged) return;
  m_keepsScale = budget != m_budget;
  emit budgetChosen(budget);
}

void MemoryView::mouseDoubleClickEvent(QMouseEvent* event) {
  if (!m_plan) return;
  if (m_chart.isOnBudget(event->position())) {
    emit budgetChosen(0);
  } else if (const int block = m_chart.blockAt(event->position()); block != none) {
    const QRectF& rect = m_chart.content->shapes[block].rect;
    showWindow(rect.adjusted(-rect.width() - 1, -rect.height(), rect.width() + 1, rect.height()));
  } else {
    zoomToFit();
  }
}

void MemoryView::contextMenuEvent(QContextMenuEvent* event) {
  const int block = m_plan ? m_chart.blockAt(event->pos()) : none;
  if (block == none) return;
  emit blockPicked(block);
  emit menuRequested(block, event->globalPos());
}

void MemoryView::keyPressEvent(QKeyEvent* event) {
  if (!m_plan || event->key() != Qt::Key_Escape) {
    ZoomableChart::keyPressEvent(event);
  } else if (m_grip) {
    releaseBudget();
  } else {
    emit blockPicked(none);
  }
}

}  // namespace fusescope::ui
