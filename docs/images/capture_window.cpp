// Makes the manual's screenshots by working the real window.
//   capture_window FOLDER: takes the steps of the three walk-throughs, and saves their pictures there.
//   capture_window MODEL PICTURE [dark] [int8]: profiles the model, and selects the hottest cluster. With int8, it
//   shows that precision's error on the samples beside the model instead.
#include <QApplication>
#include <QDir>
#include <QLineEdit>
#include <QSettings>
#include <QSpinBox>
#include <QTest>

#include "tests/ui/driver.h"
#include "ui/style/appearance.h"

namespace {

using namespace fusescope;
using namespace fusescope::ui;

void require(bool holds, const char* what) {
  if (!holds) giveUp(formatted("the manual says that {}", what));
}

void capture(const Driver& driver, const QString& file) {
  driver.settle();
  QTest::qWait(300);  // for the inspector's own small jobs
  constexpr int smallest = 0;
  if (!driver.window().grab().toImage().convertToFormat(QImage::Format_RGB888).save(file, "png", smallest))
    giveUp("cannot write " + file.toStdString());
}

void take(const Driver& driver, const QString& command) {
  driver.command(command);
  driver.settle();
}

void selectHottestCluster(const Driver& driver) {
  auto& clusters = driver.find<QTreeView>("Clusters");
  Driver::clickRow(clusters, clusters.model()->index(0, 1));
  driver.settle();
}

void startOn(const Driver& driver, const QString& sample) {
  driver.window().resize(1440, 900);
  driver.openSample(sample);
  driver.find<QSpinBox>("CPU threads").setValue(1);
  driver.settle();
}

void findTheBottleneck(const QDir& folder) {
  const Driver driver;
  startOn(driver, "Small CNN");
  driver.profile();
  selectHottestCluster(driver);
  require(driver.textIn("Inspector").contains("/stem/conv/Conv"), "the first convolution is the slowest cluster");
  capture(driver, folder.filePath("bottleneck.png"));
}

void fixAnOverflow(const QDir& folder) {
  const Driver driver;
  const Checker& checker = driver.workbench().checker;
  startOn(driver, "Small speech model");
  driver.clickTab("Precision");
  take(driver, "Model in fp16");
  driver.click("Show node");
  driver.clickTab("Accuracy");
  require(driver.notice().text.contains("/spectrogram/Pow"), "Pow overflows");
  capture(driver, folder.filePath("overflow.png"));

  driver.click("Search for fp16");
  driver.settle();
  require(!checker.isStale() && checker.report()->verdict.passes(), "the search meets the budget");
  capture(driver, folder.filePath("overflow-fixed.png"));
}

void fitABudget(const QDir& folder) {
  const Driver driver;
  startOn(driver, "Small CNN");
  driver.profile();
  take(driver, "Show the Memory Map");
  auto* budget = driver.find<QWidget>("Memory choices").findChild<QLineEdit*>();
  QTest::keyClicks(budget, "512 KiB");
  QTest::keyClick(budget, Qt::Key_Return);
  driver.settle();
  require(driver.workbench().planner.plan()->activationBytes <= 512 << 10, "the model fits in 512 KiB");
  capture(driver, folder.filePath("budget.png"));
}

void showErrorOfInt8(const Driver& driver) {
  take(driver, "Model in int8");
  take(driver, "Added error");
  for (const char* tab : {"Accuracy", "Precision"}) driver.clickTab(tab);
  if (const AccuracyReportPtr& report = driver.workbench().checker.report()) {
    const auto added = [](const TensorAccuracy& tensor) { return tensor.added.value_or(Difference()).relative; };
    driver.document().select({.nodes = std::ranges::max(report->tensors, {}, added).nodes});
  }
}

void captureModel(const QString& model, const QString& picture, bool inInt8) {
  const Driver driver;
  driver.open(QFileInfo(model).absoluteFilePath());
  if (inInt8) driver.document().setSamples({{driver.document().file().parent_path().string()}});
  driver.settle();
  driver.profile();
  if (!driver.workbench().measurer.latest()) giveUp(driver.notice().text.toStdString());

  Canvas& canvas = *driver.views().canvas();
  const DiagramPtr diagram = canvas.diagram();
  for (ItemId item = 0; item < std::ssize(diagram->items); ++item) {
    if (diagram->items[item].kind == Diagram::Kind::Block) canvas.setOpen(item, true);
  }
  driver.settle();
  canvas.resetZoom();
  selectHottestCluster(driver);
  if (inInt8) showErrorOfInt8(driver);
  capture(driver, picture);
}

}  // namespace

int main(int argc, char** argv) {
  qputenv("QT_QPA_PLATFORM", "offscreen");
  QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
  const QApplication application(argc, argv);
  const QStringList arguments = QApplication::arguments();
  if (arguments.size() < 2) {
    qCritical("Usage: capture_window FOLDER, or capture_window MODEL PICTURE [dark] [int8]");
    return 2;
  }
  const QTemporaryDir home;
  QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, home.path());
  qputenv("FUSESCOPE_CACHE", home.filePath("cache").toLocal8Bit());
  prepareApplication();
  Appearance::instance().setMode(arguments.contains("dark") ? Appearance::Mode::Dark : Appearance::Mode::Light);

  if (arguments.size() > 2) {
    captureModel(arguments[1], arguments[2], arguments.contains("int8"));
  } else {
    for (const auto walk : {findTheBottleneck, fixAnOverflow, fitABudget}) walk(QDir(arguments[1]));
  }
}
