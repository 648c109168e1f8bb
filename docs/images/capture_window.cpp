// capture_window MODEL PICTURE [dark] [int8]: profiles the model in the real window, selects the hottest cluster, and
// saves what the window shows. With int8, it shows that precision's error on the samples beside the model instead.
#include <QApplication>
#include <QSettings>
#include <QTabBar>
#include <QTemporaryDir>
#include <QThread>
#include <QTreeView>

#include "ui/canvas/canvas.h"
#include "ui/document/precision_choices.h"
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

void showErrorOfInt8(const MainWindow& window) {
  Workbench& workbench = window.workbench();
  chooseModelPrecision(workbench.document, "int8");
  workbench.colouring.setBy(ui::Colouring::By::AddedError);
  window.workspace().showAccuracy();
  for (QTabBar* tabs : window.findChildren<QTabBar*>()) {
    if (tabs->tabText(1) == "Precision") tabs->setCurrentIndex(1);
  }
  waitUntilIdle(window);
  if (const AccuracyReportPtr& report = workbench.checker.report()) {
    const auto added = [](const TensorAccuracy& tensor) { return tensor.added.value_or(Difference()).relative; };
    workbench.document.select({.nodes = std::ranges::max(report->tensors, {}, added).nodes});
  }
}

}  // namespace

int main(int argc, char** argv) {
  qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(argc, argv);
  const QStringList arguments = QApplication::arguments();
  if (arguments.size() < 3) {
    qCritical("Usage: capture_window MODEL PICTURE [dark] [int8]");
    return 2;
  }
  const QTemporaryDir settings;
  QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, settings.path());
  prepareApplication();
  Appearance::instance().setMode(arguments.contains("dark") ? Appearance::Mode::Dark : Appearance::Mode::Light);

  MainWindow window;
  window.resize(1600, 1000);
  window.show();
  Workbench& workbench = window.workbench();
  QObject::connect(&workbench.document, &Document::noticed, [](const Notice& notice) {
    if (!notice.text.isEmpty()) qCritical("%s", qPrintable(notice.text));
  });
  workbench.document.open(std::filesystem::path(argv[1]));
  waitUntilIdle(window);
  if (arguments.contains("int8")) workbench.document.setSamples({{workbench.document.file().parent_path().string()}});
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
  if (arguments.contains("int8")) showErrorOfInt8(window);
  waitUntilIdle(window);
  return window.grab().save(arguments[2]) ? 0 : 1;
}
