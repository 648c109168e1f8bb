#pragma once

#include <QWidget>
#include <memory>
#include <vector>

#include "renderers/export.h"

class QMenu;

namespace fusescope {

/// Shows a Diagram, with its minimap, breadcrumbs and legend. docs/viewer.md lists its gestures and keys.
class Canvas : public QWidget {
  Q_OBJECT

 public:
  explicit Canvas(QWidget* parent = nullptr);
  ~Canvas() override;

  /// Opens at a depth that fits. With `keepView`, for a new diagram of the same model, folds and position carry over.
  /// The selection stays. Null shows the placeholder.
  void setDiagram(DiagramPtr diagram, bool keepView = false);
  [[nodiscard]] DiagramPtr diagram() const;
  /// Shown while there is no diagram: say what to do next.
  void setPlaceholder(const QString& text);
  void setTheme(const Theme& theme);
  void setOverlay(Overlay overlay);

  /// Lights up the items that hold these original nodes. Emits nothing and moves nothing.
  void setSelection(std::vector<NodePath> nodes);
  [[nodiscard]] const std::vector<NodePath>& selection() const;
  /// The item that the user picked last, or `none`. It may be a block, or an input that stands for no node.
  [[nodiscard]] ItemId currentItem() const;
  /// Opens the blocks around the selection and brings it into view.
  void revealSelection();
  /// Reveals and selects an item as the user would: for the outline.
  void goTo(ItemId item);

  /// Marks what matches (see renderers/search.h) and returns how many do. Throws if the query is not valid.
  int search(const QString& query);
  /// Goes to the next match, or the one before; returns its place among the matches, or `none`.
  int findNext(bool backwards = false);
  /// Dims all but what the selection depends on, or what depends on it, until the selection changes.
  void trace(Direction direction);

  [[nodiscard]] const Folds& folds() const;
  void setOpen(ItemId item, bool open);
  void expandAll();
  void collapseAll();

  void zoomIn();
  void zoomOut();
  void zoomToFit();
  void resetZoom();
  [[nodiscard]] double zoom() const;

  void goBack();
  void goForward();
  [[nodiscard]] bool canGoBack() const;
  [[nodiscard]] bool canGoForward() const;

  /// For exportPicture: the whole graph as it is folded and coloured, or only the part in view.
  [[nodiscard]] Picture picture(bool onlyInView = false) const;
  /// Where the item, or the folded block that hides it, is in the widget.
  [[nodiscard]] QRectF rectOf(ItemId item) const;
  /// True while a layout is under way on another thread.
  [[nodiscard]] bool isBusy() const;

 signals:
  /// The user changed the selection.
  void selectionChanged(const std::vector<fusescope::NodePath>& nodes);
  /// Comes after selectionChanged, so that an inspector can show the block, cluster or input itself.
  void currentItemChanged(fusescope::ItemId item);
  /// A new layout is on screen.
  void sceneChanged();
  void zoomChanged(double zoom);
  void historyChanged();
  /// A context menu is about to open with the canvas's own actions; add to it.
  void contextMenuOpening(QMenu* menu);
};

}  // namespace fusescope
