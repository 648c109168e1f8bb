#pragma once

#include <QKeySequence>
#include <QObject>
#include <functional>
#include <string_view>

class QAction;
class QMainWindow;
class QMenu;

namespace fusescope::ui {

class Workspace;
struct Workbench;

/// Every command, in the window's menu bar. The tool bar and the command palette take theirs from here.
class Menus : public QObject {
 public:
  /// Those that have a button too.
  struct Buttons {
    QAction* open = nullptr;
    QAction* undo = nullptr;
    QAction* redo = nullptr;
    QAction* profile = nullptr;
    QAction* live = nullptr;
    QAction* shapes = nullptr;
    QAction* options = nullptr;
    QAction* palette = nullptr;
    QMenu* exports = nullptr;
  };

  Menus(QMainWindow& window, Workbench& workbench, Workspace& workspace);

  [[nodiscard]] const Buttons& buttons() const { return m_buttons; }
  /// Colours by the choice at this place in Colouring::titles(), and asks for the file if it needs one.
  void colourBy(int choice);

 private:
  void addFileMenu();
  void addRecentFiles(QMenu& menu);
  void addUnsavedWork(QMenu& menu);
  void addExports(QMenu& menu);
  void askForReport();
  void addEditMenu();
  void addViewMenu();
  void addCanvasCommands(QMenu& menu);
  void addOptimizeMenu();
  void addLocalChoices(QMenu& menu);
  void addPrecisionCommands(QMenu& menu);
  QMenu* addPrecisions(QMenu& menu, const QString& title, const QString& subject,
                       const std::function<void(std::string_view)>& chosen);
  void addMemoryCommands(QMenu& optimize);
  void addRunMenu();
  void addTrainingCommands(QMenu& menu);
  void addDeviceCommands(QMenu& menu);
  void addTensorCommands(QMenu& menu);
  void addHelpMenu();

  QAction* add(QMenu& menu, const QString& text, const QString& icon, const QKeySequence& shortcut,
               const std::function<void()>& triggered);
  /// As add(), but disabled until a model is open.
  QAction* addForModel(QMenu& menu, const QString& text, const QString& icon, const QKeySequence& shortcut,
                       const std::function<void()>& triggered);
  /// Checkable commands of which one is checked.
  QList<QAction*> addChoices(QMenu& menu, const QStringList& titles, const std::function<void(int)>& chosen);
  void requireModel(QAction* action);
  /// Calls `enable` now, and whenever the selection or the Recipe changes.
  void keepEnabling(const std::function<void()>& enable);

  QMainWindow* m_window;
  Workbench* m_workbench;
  Workspace* m_workspace;
  Buttons m_buttons;
};

}  // namespace fusescope::ui
