#include "ui/window/main_window.h"

#include <QApplication>
#include <QDialog>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>

#include "ui/canvas/canvas.h"
#include "ui/document/workbench.h"
#include "ui/views/views.h"
#include "ui/views/welcome_page.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/strings.h"
#include "ui/window/dropping.h"
#include "ui/window/menus.h"
#include "ui/window/strip.h"
#include "ui/window/tool_bar.h"
#include "ui/window/workspace.h"

namespace fusescope::ui {
namespace {

constexpr auto geometryKey = "window/geometry";
constexpr auto docksKey = "window/docks";
/// Raise this when docks are added or removed, so that an old layout is not restored.
constexpr int docksVersion = 1;

}  // namespace

void prepareApplication() {
  QApplication::setOrganizationName("fusescope");
  QApplication::setApplicationName("fusescope");
  QApplication::setApplicationDisplayName("Fusescope");
  QApplication::setDesktopFileName("fusescope");
  Appearance::instance();
  QApplication::setWindowIcon(QIcon(":/icons/fusescope.svg"));
}

MainWindow::MainWindow() : m_workbench(std::make_unique<Workbench>()), m_workspace(new Workspace(*m_workbench)) {
  Document& document = m_workbench->document;
  auto* menus = new Menus(*this, *m_workbench, *m_workspace);
  auto* work = new QWidget;
  QVBoxLayout* column = makeColumn(work);
  column->addWidget(new ToolBar(*m_workbench, *menus));
  column->addWidget(new Strip(*m_workbench));
  column->addWidget(m_workspace, 1);
  auto* pages = new QStackedWidget;
  pages->addWidget(new WelcomePage(document, menus->buttons().open));
  pages->addWidget(work);
  setCentralWidget(pages);
  setAcceptDrops(true);
  pages->setFocus();

  connect(&document, &Document::opened, pages, [this, pages, work] {
    pages->setCurrentWidget(work);
    m_workspace->views().canvas()->setFocus();
  });
  connect(&m_workbench->keeper, &Keeper::fileChanged, this, [this, &document] {
    const std::filesystem::path& workspace = m_workbench->keeper.file();
    setWindowTitle(fromPath(document.file().parent_path().filename() / document.file().filename()) +
                   (workspace.empty() ? "" : " · " + fromPath(workspace.filename())));
  });
  const QSettings settings;
  if (!restoreGeometry(settings.value(geometryKey).toByteArray()))
    resize(QSize(1600, 1000).boundedTo(screen()->availableSize()));
  m_workspace->restoreState(settings.value(docksKey).toByteArray(), docksVersion);
}

MainWindow::~MainWindow() {
  m_workbench->keeper.setViewSource(nullptr);
  // The widgets refer to the workbench, so they go first, and hear no more of the focus as they do.
  if (QWidget* focused = focusWidget()) focused->clearFocus();
  qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly));
  delete centralWidget();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (!droppedFile(*event).isEmpty()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  openDropped(*m_workbench, *event);
  event->acceptProposedAction();
}

void MainWindow::closeEvent(QCloseEvent* event) {
  QSettings settings;
  settings.setValue(geometryKey, saveGeometry());
  if (m_workbench->document.isOpen()) settings.setValue(docksKey, m_workspace->saveState(docksVersion));
  QMainWindow::closeEvent(event);
}

}  // namespace fusescope::ui
