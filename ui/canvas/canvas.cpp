// What the canvas shows, and what is selected in it. canvas_navigation.cpp has folding, the camera and history.
#include "ui/canvas/canvas.h"

#include <QKeyEvent>
#include <QPainter>

#include "renderers/paint/legend.h"
#include "renderers/paint/region_card.h"
#include "renderers/search.h"
#include "ui/canvas/breadcrumbs.h"
#include "ui/canvas/descriptions.h"
#include "ui/canvas/keyboard.h"
#include "ui/canvas/minimap.h"
#include "ui/canvas/pointer.h"

namespace fusescope {

Canvas::Canvas(QWidget* parent)
    : QWidget(parent), m_minimap(new Minimap(*this)), m_breadcrumbs(new Breadcrumbs(*this)) {
  setAccessibleName("Graph");
  setAttribute(Qt::WA_OpaquePaintEvent);
  setFocusPolicy(Qt::StrongFocus);
  setMinimumSize(160, 120);
  new Pointer(*this);
}

void Canvas::setDiagram(DiagramPtr diagram, bool keepView) {
  m_job.cancel();
  const ScenePtr before = std::exchange(m_scene, nullptr);
  m_diagram = std::move(diagram);
  m_colouring.reset();
  m_emphasis = {};
  m_failure.clear();
  m_current = none;
  m_past.clear();
  m_future.clear();
  m_folds = m_diagram ? Folds::toDepth(*m_diagram, 0) : Folds();
  setPicked(m_diagram ? m_diagram->itemsOf(m_selection) : std::vector<ItemId>());
  markEdge(m_edge);
  search(m_query);
  emit historyChanged();
  if (!m_diagram) return;

  if (keepView && before && !m_choosesFolds) {
    refold(before->folds.carriedOver(*before->diagram, *m_diagram),
           [this] { return m_camera.keptOn(m_scene->bounds(), rect()); });
  } else {
    m_choosesFolds = true;
    m_choosesCamera = m_choosesCamera || !keepView || !before;
    openToFit();
  }
}

void Canvas::setPlaceholder(const QString& text) {
  m_placeholder = text;
  update();
}

void Canvas::setTheme(const Theme& theme) {
  m_theme = theme;
  restyle();
}

void Canvas::setOverlay(Overlay overlay) {
  m_overlay = std::move(overlay);
  if (m_scene) m_colouring.emplace(*m_scene, m_overlay);
  restyle();
}

void Canvas::restyle() {
  m_minimap->redraw();
  m_breadcrumbs->follow();
  update();
}

void Canvas::setPicked(std::vector<ItemId> items) {
  m_picked = std::move(items);
  m_emphasis.traced.clear();
  if (m_diagram) m_emphasis.selected = Emphasis::spread(*m_diagram, m_picked);
  restyle();
}

void Canvas::setSelection(std::vector<NodePath> nodes) {
  std::ranges::sort(nodes);
  if (nodes == m_selection && !nodes.empty()) return;  // a block that was picked stays a block
  m_selection = std::move(nodes);
  m_current = none;
  setPicked(m_diagram ? m_diagram->itemsOf(m_selection) : std::vector<ItemId>());
}

void Canvas::markEdge(const QString& tensor) {
  m_edge = tensor;
  m_emphasis.signal = none;
  if (m_diagram && !tensor.isEmpty()) {
    const auto found = std::ranges::find(m_diagram->tensors, tensor, &Diagram::Signal::name);
    if (found != m_diagram->tensors.end()) m_emphasis.signal = static_cast<int>(found - m_diagram->tensors.begin());
  }
  update();
}

void Canvas::pickEdge(int signal, ItemId target) {
  setSelection({});
  m_edge = m_diagram->tensors[signal].name;
  m_emphasis.signal = signal;
  emit edgePicked(signal, target);
}

void Canvas::pick(std::vector<ItemId> items) {
  if (!m_diagram) return;
  markEdge({});
  const ItemId current = m_current = items.empty() ? none : items.back();
  const std::vector<NodePath> nodes = m_selection = m_diagram->originsOf(items);
  setPicked(std::move(items));
  setAccessibleDescription(current != none && m_colouring ? describeItem(*m_diagram, current, *m_colouring).join(". ")
                                                          : QString());
  emit selectionChanged(nodes);
  emit currentItemChanged(current);
}

int Canvas::search(const QString& query) {
  const std::vector<ItemId> matches = m_diagram ? fusescope::search(*m_diagram, query) : std::vector<ItemId>();
  if (m_diagram) {  // a query that was not tried is not kept
    m_query = query;
    m_emphasis.matched = Emphasis::spread(*m_diagram, matches);
  }
  restyle();
  return static_cast<int>(matches.size());
}

void Canvas::trace(Direction direction) {
  if (!m_diagram) return;
  m_emphasis.traced = Emphasis::spread(*m_diagram, fusescope::trace(*m_diagram, m_picked, direction));
  update();
}

void Canvas::setHovered(ItemId item) {
  if (std::exchange(m_emphasis.hovered, item) != item) update();
}

void Canvas::setBand(const QRectF& band) {
  m_band = band;
  update();
}

Picture Canvas::picture(bool onlyInView) const {
  Picture picture{.diagram = m_diagram, .folds = m_folds, .overlay = m_overlay, .theme = m_theme};
  if (onlyInView && m_scene) {
    picture.folds = m_scene->folds;
    picture.region = m_camera.toScene(rect());
  }
  return picture;
}

QRectF Canvas::rectOf(ItemId item) const { return m_scene ? m_camera.toWidget(m_scene->rectOf(item)) : QRectF(); }

void Canvas::paintEvent(QPaintEvent* event) {
  QPainter painter(this);
  painter.fillRect(event->rect(), m_theme.canvas);
  if (!m_scene || m_diagram->items.size() == 1) {
    const QString waiting = m_scene ? "This graph is empty." : m_failure.isEmpty() ? "Laying out…" : m_failure;
    painter.setPen(m_theme.mutedText);
    painter.drawText(rect().marginsRemoved(QMargins() + 32), Qt::AlignCenter | Qt::TextWordWrap,
                     m_diagram ? waiting : m_placeholder);
    return;
  }
  PainterSurface graph(painter, m_camera.zoom, m_camera.offset, &m_paintCache);
  paintScene(graph, *m_scene, m_camera.toScene(event->rect()), look());

  PainterSurface glass(painter, 1, {}, &m_paintCache);
  const QSizeF legend = legendSize(*m_colouring);
  const bool wouldHideGraph = legend.height() * 2 > height() || (legend.height() > 100 && legend.width() * 3 > width());
  if (!wouldHideGraph) paintLegend(glass, {inset, height() - inset - legend.height()}, *m_colouring, m_theme);
  constexpr int belowBreadcrumbs = 46;
  paintRegionCard(glass, QPointF(width() - inset, belowBreadcrumbs), std::min(width() * 0.6, 620.0),
                  regionsAround(*m_scene->diagram, m_emphasis.hovered), m_theme);
  QColor tint = m_theme.accent;
  tint.setAlphaF(0.1F);
  glass.box(m_band, 0, tint, {m_theme.accent});
  if (isBusy()) {
    const QRectF note(width() - inset - 96, inset, 96, 26);
    glass.box(note, 8, m_theme.surface, {m_theme.border});
    glass.text(note.center(), "Laying out…", TextStyle::Detail, m_theme.mutedText, Qt::AlignHCenter);
  }
}

void Canvas::keyPressEvent(QKeyEvent* event) {
  if (!m_scene || !handleKey(*this, *event)) QWidget::keyPressEvent(event);
}

}  // namespace fusescope
