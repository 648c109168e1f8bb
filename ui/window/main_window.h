#pragma once

#include <QMainWindow>
#include <memory>

namespace fusescope::ui {

class Workspace;
struct Workbench;

/// The welcome page, or the workspace around an open model.
class MainWindow : public QMainWindow {
 public:
  MainWindow();
  ~MainWindow() override;

  [[nodiscard]] Workbench& workbench() const { return *m_workbench; }
  [[nodiscard]] Workspace& workspace() const { return *m_workspace; }

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;
  void closeEvent(QCloseEvent* event) override;

 private:
  std::unique_ptr<Workbench> m_workbench;
  Workspace* m_workspace;
};

/// Names the application, for its settings, and gives it its icon and theme. Call it before making a window.
void prepareApplication();

}  // namespace fusescope::ui
