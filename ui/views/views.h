#pragma once

#include <QTimer>
#include <QWidget>
#include <array>
#include <cstdint>

#include "renderers/diagram.h"

class QAbstractItemView;
class QHBoxLayout;
class QMenu;
class QSpacerItem;
class QStackedWidget;
class QTabBar;

namespace fusescope {
class Canvas;
}

namespace fusescope::ui {

class Pane;
struct Workbench;

/// The middle of the window: a tab for each way to look at the model.
class Views : public QWidget {
  Q_OBJECT

 public:
  enum class View : std::uint8_t { Original, Optimized, Dfp, SideBySide, Model, Compare };
  /// In the order of View.
  static QStringList titles();

  explicit Views(Workbench& workbench);

  [[nodiscard]] View view() const;
  void setView(View view);
  /// What the outline and the search speak of: the graph in front, or the left of two. May be null.
  [[nodiscard]] const DiagramPtr& diagram() const { return m_diagram; }
  /// The canvas that commands go to: of two, the one that had the focus last.
  [[nodiscard]] Canvas* canvas() const;
  void markMatches(const QString& query);
  /// Buttons go before fields.
  void addToHeader(QWidget* widget);
  /// Gives a list whose rows select nodes the commands of the graph's context menu.
  void offerCommandsOn(QAbstractItemView& list);

 signals:
  void viewChanged();
  void diagramChanged();
  void historyChanged();
  /// For the commands on the selection to be added.
  void contextMenuOpening(QMenu* menu);

 private:
  enum PaneId : std::uint8_t { OriginalPane, OptimizedPane, DfpPane, OtherPane, PaneCount };

  QWidget* makePanes();
  void followWorkbench();
  [[nodiscard]] std::vector<PaneId> panesInFront() const;
  void arrange();
  void present(PaneId pane);
  void refresh();

  Workbench* m_workbench;
  QTabBar* m_tabs;
  QHBoxLayout* m_header;
  QSpacerItem* m_gap;  ///< between the header's buttons and fields
  QStackedWidget* m_pages;
  std::array<Pane*, PaneCount> m_panes{};
  PaneId m_beside = DfpPane;  ///< the right half of Side by side
  PaneId m_focused = OriginalPane;
  DiagramPtr m_diagram;
  QString m_query;
  /// Refreshing waits for the event loop: a canvas must have its size before it chooses what to unfold.
  QTimer m_pending;
};

}  // namespace fusescope::ui
