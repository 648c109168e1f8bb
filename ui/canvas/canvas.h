#pragma once

#include <QWidget>
#include <optional>
#include <vector>

#include "renderers/export.h"
#include "renderers/paint/painter_surface.h"
#include "renderers/paint/scene_painter.h"
#include "ui/canvas/camera.h"
#include "ui/canvas/layout_job.h"

class QMenu;

namespace fusescope {

class Breadcrumbs;
class Minimap;

/// Shows a Diagram, with its minimap, breadcrumbs and legend. docs/viewer.md lists its gestures and keys.
class Canvas : public QWidget {
  Q_OBJECT

 public:
  /// From the widget's edge to what floats over the graph.
  static constexpr int inset = 12;

  explicit Canvas(QWidget* parent = nullptr);

  /// Opens at a depth that fits. With `keepView`, for a new diagram of the same model, folds and position carry over.
  /// The selection stays. Null shows the placeholder.
  void setDiagram(DiagramPtr diagram, bool keepView = false);
  [[nodiscard]] const DiagramPtr& diagram() const { return m_diagram; }
  /// Shown while there is no diagram: say what to do next.
  void setPlaceholder(const QString& text);
  void setTheme(const Theme& theme);
  void setOverlay(Overlay overlay);

  /// Lights up the items that hold these original nodes. Emits nothing and moves nothing.
  void setSelection(std::vector<NodePath> nodes);
  [[nodiscard]] const std::vector<NodePath>& selection() const { return m_selection; }
  /// Lights up the wires of the tensor of this name, in this diagram and in later ones, until something else is
  /// selected.
  void markEdge(const QString& tensor);
  /// The item that the user picked last, or `none`. It may be a block, or an input that stands for no node.
  [[nodiscard]] ItemId currentItem() const { return m_current; }
  /// Opens the blocks around the selection and brings it into view.
  void revealSelection();
  /// Reveals and selects an item as the user would: for the outline.
  void goTo(ItemId item);

  /// Marks what matches (see renderers/search.h) and returns how many do. Throws if the query is not valid.
  int search(const QString& query);
  /// Dims all but what the selection depends on, or what depends on it, until the selection changes.
  void trace(Direction direction);

  [[nodiscard]] const Folds& folds() const { return m_folds; }
  void setOpen(ItemId item, bool open);
  /// With these folds, and with `middle`, a point of the scene, in the middle.
  void showPlace(Folds folds, QPointF middle, double zoom);
  void expandAll();
  void collapseAll();

  void zoomIn();
  void zoomOut();
  void zoomToFit();
  void resetZoom();
  [[nodiscard]] double zoom() const { return m_camera.zoom; }

  void goBack();
  void goForward();
  [[nodiscard]] bool canGoBack() const { return !m_past.empty(); }
  [[nodiscard]] bool canGoForward() const { return !m_future.empty(); }

  /// For exportPicture: the whole graph as it is folded and coloured, or only the part in view.
  [[nodiscard]] Picture picture(bool onlyInView = false) const;
  /// Where the item, or the folded block that hides it, is in the widget.
  [[nodiscard]] QRectF rectOf(ItemId item) const;
  /// True while a layout is under way on another thread.
  [[nodiscard]] bool isBusy() const { return m_job.isBusy(); }

  // For the pointer, the keyboard, the minimap and the breadcrumbs.

  /// Null until the diagram's first layout is done. It can lag behind folds().
  [[nodiscard]] const ScenePtr& scene() const { return m_scene; }
  /// Needs a scene.
  [[nodiscard]] Look look() const { return {m_theme, *m_colouring, m_emphasis, m_camera.zoom}; }
  [[nodiscard]] const Camera& camera() const { return m_camera; }
  void setCamera(const Camera& camera);
  void panBy(QPointF pixels) { setCamera({m_camera.zoom, m_camera.offset + pixels}); }
  void zoomBy(double factor, QPointF around);
  /// The selection as items, the latest last.
  [[nodiscard]] const std::vector<ItemId>& picked() const { return m_picked; }
  /// Selects as the user does, with the signals.
  void pick(std::vector<ItemId> items);
  /// As pick(), but a wire in the place of any item. `target` is the item that it enters, if that is known.
  void pickEdge(int signal, ItemId target);
  /// Picks an item that can be seen, and scrolls to it.
  void moveTo(ItemId item);
  /// Folds or opens a block, or with `deeply` all in it too. It stays under `anchor`, or else its top stays in place.
  void toggle(ItemId item, std::optional<QPointF> anchor, bool deeply = false);
  void setHovered(ItemId item);
  /// The rubber band; null for none.
  void setBand(const QRectF& band);

 signals:
  /// The user changed the selection.
  void selectionChanged(const std::vector<fusescope::NodePath>& nodes);
  /// Comes after selectionChanged, so that an inspector can show the block, cluster or input itself.
  void currentItemChanged(fusescope::ItemId item);
  void edgePicked(int signal, fusescope::ItemId target);
  /// A new layout is on screen.
  void sceneChanged();
  void historyChanged();
  /// A context menu is about to open with the canvas's own actions; add to it.
  void contextMenuOpening(QMenu* menu);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void showEvent(QShowEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  /// A step of back and forward.
  struct Place {
    Folds folds;
    Camera camera;
    std::vector<ItemId> picked;
  };
  /// Says where to look, once there is a new scene.
  using Aim = std::function<Camera()>;

  void openToFit();
  void refold(Folds folds, Aim aim);
  void start(LayoutJob::Work work, Aim aim);
  [[nodiscard]] Camera overview() const;
  void reveal(std::vector<ItemId> items);
  void remember();
  void travel(std::vector<Place>& from, std::vector<Place>& to);
  void setPicked(std::vector<ItemId> items);
  void lookThrough(const Camera& camera);
  void restyle();

  DiagramPtr m_diagram;
  Folds m_folds;
  ScenePtr m_scene;
  Camera m_camera;
  int m_lastWidth = 0;           ///< a resize that came while hidden does not say what the size was
  bool m_choosesFolds = false;   ///< until the user folds something
  bool m_choosesCamera = false;  ///< until the user moves

  Theme m_theme = Theme::light();
  Overlay m_overlay;
  std::optional<Colouring> m_colouring;
  Emphasis m_emphasis;
  QString m_placeholder;
  QString m_failure;
  QRectF m_band;
  PaintCache m_paintCache;

  std::vector<NodePath> m_selection;
  std::vector<ItemId> m_picked;
  ItemId m_current = none;
  QString m_edge;
  QString m_query;
  std::vector<Place> m_past;
  std::vector<Place> m_future;

  Minimap* m_minimap;
  Breadcrumbs* m_breadcrumbs;
  LayoutJob m_job;
};

}  // namespace fusescope
