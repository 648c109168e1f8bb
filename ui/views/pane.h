#pragma once

#include <QWidget>

#include "ui/canvas/canvas.h"

namespace fusescope::ui {

class Label;
struct Workbench;

/// A Canvas whose selection is the Document's, with a caption for when two stand side by side.
class Pane : public QWidget {
 public:
  Pane(const QString& name, Workbench& workbench);

  [[nodiscard]] Canvas* canvas() const { return m_canvas; }
  /// An empty one is hidden.
  void setCaption(const QString& title, const QString& detail = {});
  /// Folds and position carry over from the diagram before, unless that was null.
  void present(const DiagramPtr& diagram, const QString& placeholder, Overlay overlay);
  void addToCaption(QWidget* widget);

 private:
  void publishSelection();
  void followSelection(bool reveal);

  Workbench* m_workbench;
  Canvas* m_canvas;
  QWidget* m_caption;
  Label* m_title;
  Label* m_detail;
  bool m_isFollowing = false;
  bool m_isBehind = false;  ///< the selection changed while this was hidden
};

}  // namespace fusescope::ui
