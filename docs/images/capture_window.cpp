// capture_window MODEL PICTURE [dark]: profiles the model in the real window, selects the hottest cluster, and saves
// what the window shows.
#include <QApplication>
#include <QSettings>
#include <QTemporaryDir>
#include <QThread>
#include <QTreeView>

#include "ui/canvas/canvas.h"
#include "ui/document/workbench.h"
#include "ui/style/appearance.h"
#include "ui/views/views.h"
#include "ui/window/main_window.h"
#include "ui/window/workspace.h"

namespace {

using namespace fusescope;
using namespace fusescope::ui;

/// Sleeps between turns of the event loop, to leave the cores to the measurement.
void waitUntilIdle(const MainWindow& window) {
  for (int quietTurns = 0; quietTurns < 25; ++quietTurns) {
    QThread::msleep(20);
    QApplication::processEvents();
    if (window.workbench().document.activities().current() || window.workspace().views().canvas()->isBusy())
      quietTurns = 0;
  }
}

}  // namespace

int main(int argc, char** argv) {
  qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(argc, argv);
  const QStringList arguments = QApplication::arguments();
  if (arguments.size() < 3) {
    qCritical("Usage: capture_window MODEL PICTURE [dark]");
    return 2;
  }
  const QTemporaryDir settings;
  QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, settings.path());
  prepareApplication();
  Appearance::instance().setMode(arguments.value(3) == "dark" ? Appearance::Mode::Dark : Appearance::Mode::Light);

  MainWindow window;
  window.resize(1600, 1000);
  window.show();
  Workbench& workbench = window.workbench();
  QObject::connect(&workbench.document, &Document::noticed, [](const Notice& notice) {
    if (!notice.text.isEmpty()) qCritical("%s", qPrintable(notice.text));
  });
  workbench.document.open(std::filesystem::path(argv[1]));
  waitUntilIdle(window);
  workbench.measurer.profile();
  waitUntilIdle(window);
  if (!workbench.measurer.latest()) return 1;

  Canvas& canvas = *window.workspace().views().canvas();
  const DiagramPtr diagram = canvas.diagram();
  for (ItemId item = 0; item < std::ssize(diagram->items); ++item) {
    if (diagram->items[item].kind == Diagram::Kind::Block) canvas.setOpen(item, true);
  }
  waitUntilIdle(window);
  canvas.resetZoom();
  auto* clusters = window.findChild<QTreeView*>("Clusters");
  clusters->setCurrentIndex(clusters->model()->index(0, 0));
  waitUntilIdle(window);
  return window.grab().save(arguments[2]) ? 0 : 1;
}
