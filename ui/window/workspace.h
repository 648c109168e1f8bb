#pragma once

#include <QMainWindow>

namespace fusescope::ui {

class MemoryMapPanel;
class PanelDock;
class SearchPanel;
class Views;
struct Workbench;

/// The views with the docks around them: what the window shows while a model is open.
class Workspace : public QMainWindow {
 public:
  explicit Workspace(Workbench& workbench);

  [[nodiscard]] Views& views() const { return *m_views; }
  [[nodiscard]] SearchPanel& search() const { return *m_search; }
  /// Each shows or hides a dock.
  [[nodiscard]] QList<QAction*> dockActions() const;
  void showRuns();
  void showNotes();
  void showTimeline();
  /// The map, and the choices beside it.
  void showMemory();
  void showCode();
  void showAccuracy();
  void showTuning();
  void showRoofline();
  void showAdvice();
  /// Hides them all, or shows them all if none is showing.
  void toggleDocks();
  void resetDocks();

 private:
  Views* m_views;
  SearchPanel* m_search;
  QWidget* m_runs;
  QWidget* m_notes;
  QWidget* m_timeline;
  MemoryMapPanel* m_memoryMap;
  QWidget* m_memory;
  QWidget* m_code;
  QWidget* m_accuracy;
  QWidget* m_tuning;
  QWidget* m_roofline;
  QWidget* m_advice;
  PanelDock* m_outline;
  PanelDock* m_fusion;
  PanelDock* m_inspector;
  PanelDock* m_tables;
};

}  // namespace fusescope::ui
