// The canvas's folding, camera and history.
#include <QResizeEvent>

#include "ui/canvas/breadcrumbs.h"
#include "ui/canvas/canvas.h"
#include "ui/canvas/minimap.h"

namespace fusescope {
namespace {

constexpr double zoomStep = 1.25;
constexpr double greatestZoom = 4;
constexpr std::size_t longestHistory = 100;

/// The point of a block's new rectangle that takes the place of a point in its old one.
QPointF samePointIn(const QRectF& after, const QRectF& before, QPointF point) {
  const QPointF local = point - before.topLeft();
  const bool isOnChevron = local.x() < metrics::padding + metrics::iconWidth;
  const double x = isOnChevron ? local.x() : local.x() + (after.width() - before.width()) / 2;
  return after.topLeft() +
         QPointF(std::clamp(x, 2.0, after.width() - 2), std::clamp(local.y(), 0.0, after.height() - 2));
}

}  // namespace

void Canvas::start(LayoutJob::Work work, Aim aim) {
  m_job.start(std::move(work), [this, aim = std::move(aim)](const ScenePtr& scene, const QString& failure) {
    m_failure = failure;
    m_scene = scene;
    if (m_scene) {
      m_folds = m_scene->folds;
      m_colouring.emplace(*m_scene, m_overlay);
      lookThrough(aim());
    }
    restyle();
    emit sceneChanged();
  });
  update();
}

Camera Canvas::overview() const {
  const std::vector<ItemId>& top = m_diagram->items[Diagram::root].children;
  const QRectF first = top.empty() ? m_scene->bounds() : m_scene->rectOf(top.front());
  return Camera::readable(m_scene->bounds(), first.center().x(), rect());
}

void Canvas::openToFit() {
  start([diagram = m_diagram, screen = size()](
            const std::stop_token& stop) { return layOut(diagram, Folds::fitting(diagram, screen, stop), stop); },
        [this] { return m_choosesCamera ? overview() : m_camera.keptOn(m_scene->bounds(), rect()); });
}

void Canvas::refold(Folds folds, Aim aim) {
  if (m_scene && !isBusy() && folds == m_folds) {
    lookThrough(aim());
    return;
  }
  m_choosesFolds = false;
  m_folds = std::move(folds);
  start([diagram = m_diagram, folds = m_folds](const std::stop_token& stop) { return layOut(diagram, folds, stop); },
        std::move(aim));
}

void Canvas::toggle(ItemId item, std::optional<QPointF> anchor, bool deeply) {
  if (!m_scene || item == Diagram::root || !m_diagram->items[item].isFoldable()) return;
  remember();
  Folds folds = m_folds;
  if (deeply) {
    folds.setOpenWithin(*m_diagram, item, !m_folds.isOpen(item));
  } else {
    folds.setOpen(*m_diagram, item, !m_folds.isOpen(item));
  }
  const QRectF before = m_scene->rectOf(item);
  const QPointF held = anchor.value_or(QPointF(rectOf(item).center().x(), rectOf(item).top()));
  refold(std::move(folds), [this, item, before, held, point = m_camera.toScene(held), zoom = zoom()] {
    return Camera::pinning(samePointIn(m_scene->rectOf(item), before, point), held, zoom)
        .keptOn(m_scene->bounds(), rect());
  });
}

void Canvas::setOpen(ItemId item, bool open) {
  if (m_diagram && m_folds.isOpen(item) != open) toggle(item, {});
}

void Canvas::showPlace(Folds folds, QPointF middle, double zoom) {
  m_choosesCamera = false;
  refold(std::move(folds), [this, middle, zoom = std::clamp(zoom, 1e-4, greatestZoom)] {
    return Camera::pinning(middle, QRectF(rect()).center(), zoom).keptOn(m_scene->bounds(), rect());
  });
}

void Canvas::expandAll() {
  if (!m_diagram) return;
  remember();
  refold(Folds::allOpen(*m_diagram), [this] {
    if (m_picked.empty()) return overview();
    return Camera::readable(m_scene->rectOf(m_picked.back()), m_scene->rectOf(m_picked.back()).center().x(), rect());
  });
}

void Canvas::collapseAll() {
  if (!m_diagram) return;
  remember();
  refold(Folds::toDepth(*m_diagram, 0), [this] { return overview(); });
}

void Canvas::reveal(std::vector<ItemId> items) {
  if (items.empty()) return;
  remember();
  // A cluster stands for its nodes, so it stays as it is folded.
  std::ranges::sort(items);
  const auto isWithin = [&](ItemId outer, ItemId item) { return m_diagram->contains(outer, item); };
  items.erase(std::ranges::unique(items, isWithin).begin(), items.end());
  Folds folds = m_folds;
  const auto isAllChosen = [&](ItemId block) {
    const auto chosen =
        std::ranges::lower_bound(items, m_diagram->items[block].end) - std::ranges::lower_bound(items, block);
    return chosen > 1 && std::ranges::includes(m_selection, m_diagram->originsOf({&block, 1}));
  };
  for (std::size_t next = 0; next < items.size();) {
    // Nor need a block open if all of it is chosen.
    ItemId shown = items[next];
    while (m_diagram->items[shown].parent != Diagram::root && isAllChosen(m_diagram->items[shown].parent)) {
      shown = m_diagram->items[shown].parent;
    }
    folds.reveal(*m_diagram, shown);
    while (next < items.size() && isWithin(shown, items[next])) ++next;
  }
  refold(std::move(folds), [this, items] {
    QRectF area;
    for (const ItemId item : items) area |= m_scene->rectOf(item);
    return m_camera.showing(area, rect());
  });
}

void Canvas::revealSelection() {
  if (m_diagram) reveal(m_picked);
}

void Canvas::goTo(ItemId item) {
  if (!m_diagram || item <= Diagram::root) return;
  reveal({item});
  pick({item});
}

void Canvas::moveTo(ItemId item) {
  setCamera(m_camera.showing(m_scene->rectOf(item), rect()));
  pick({item});
}

void Canvas::lookThrough(const Camera& camera) {
  m_camera = camera;
  m_minimap->follow();
  m_breadcrumbs->follow();
  update();
}

void Canvas::setCamera(const Camera& camera) {
  if (!m_scene) return;
  m_choosesCamera = m_choosesFolds = false;
  lookThrough(camera.keptOn(m_scene->bounds(), rect()));
}

void Canvas::zoomBy(double factor, QPointF around) {
  if (!m_scene) return;
  const double least = std::min(0.25, Camera::fitting(m_scene->bounds(), rect()).zoom * 0.8);
  setCamera(Camera::pinning(m_camera.toScene(around), around,
                            std::clamp(zoom() * factor, std::min(least, zoom()), greatestZoom)));
}

void Canvas::zoomIn() { zoomBy(zoomStep, QRectF(rect()).center()); }

void Canvas::zoomOut() { zoomBy(1 / zoomStep, QRectF(rect()).center()); }

void Canvas::resetZoom() { zoomBy(1 / zoom(), QRectF(rect()).center()); }

void Canvas::zoomToFit() {
  if (!m_scene) return;
  remember();
  setCamera(Camera::fitting(m_scene->bounds(), rect()));
}

void Canvas::remember() {
  m_choosesCamera = false;
  if (!m_scene) return;
  const bool isKnown = !m_past.empty() && m_past.back().camera == m_camera && m_past.back().folds == m_folds &&
                       m_past.back().picked == m_picked;
  if (!isKnown) m_past.push_back({m_folds, m_camera, m_picked});
  if (m_past.size() > longestHistory) m_past.erase(m_past.begin());
  m_future.clear();
  emit historyChanged();
}

void Canvas::travel(std::vector<Place>& from, std::vector<Place>& to) {
  if (from.empty()) return;
  Place place = std::move(from.back());
  from.pop_back();
  to.push_back({m_folds, m_camera, m_picked});
  refold(std::move(place.folds), [camera = place.camera] { return camera; });
  pick(std::move(place.picked));
  emit historyChanged();
}

void Canvas::goBack() { travel(m_past, m_future); }

void Canvas::goForward() { travel(m_future, m_past); }

void Canvas::resizeEvent(QResizeEvent* event) {
  const QPointF growth((event->size().width() - std::exchange(m_lastWidth, event->size().width())) / 2.0, 0);
  if (!m_scene) return;
  lookThrough(m_choosesCamera ? overview() : Camera{zoom(), m_camera.offset + growth});
}

/// A hidden widget does not know its size yet.
void Canvas::showEvent(QShowEvent* event) {
  if (m_diagram && m_choosesFolds && m_choosesCamera && !event->spontaneous()) openToFit();
}

}  // namespace fusescope
