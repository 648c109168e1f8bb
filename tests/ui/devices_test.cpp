#include <QComboBox>
#include <QHeaderView>
#include <QPlainTextEdit>
#include <QScopeGuard>
#include <QTabBar>
#include <QTest>
#include <QWheelEvent>

#include "model/system/files.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/ui/driver.h"
#include "ui/panels/cluster_panel.h"
#include "ui/panels/timeline_view.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

/// Vulkan is Lavapipe here, whatever else the machine has.
class DevicesWindowTest : public QObject {
  Q_OBJECT

  static Model threeProducts() {
    return test::withSeededWeights(test::modelOf(R"(
        g (float[64,64] x, float[64,64] u, float[64,64] v, float[64,64] w) => (float[64,64] y) {
          [first] a = MatMul(x, u) [middle] b = MatMul(a, v) [last] y = MatMul(b, w) })"));
  }

  /// Waits until the box has such a line.
  static void chooseDevice(const Driver& driver, const QString& text) {
    auto& box = driver.find<QComboBox>("Device");
    if (!QTest::qWaitFor([&] { return box.findText(text) >= 0; }, std::chrono::minutes(1))) giveUp("no such device");
    emit box.activated(box.findText(text));
    driver.settle();
  }

  static void openOnLavapipe(const Driver& driver) {
    driver.open(threeProducts());
    chooseDevice(driver, "Vulkan: llvmpipe (software device)");
  }

  static void selectCluster(const Driver& driver, int cluster) {
    driver.document().select(driver.workbench().planner.selectionOf({&cluster, 1}));
    driver.settle();
  }

  static std::string backendsIn(const Driver& driver) {
    return joined(driver.workbench().measurer.latest()->profile.clusters, " ", std::mem_fn(&ClusterProfile::backend));
  }

  static QString titleOf(const QTreeView& table, int column) {
    return table.isColumnHidden(column) ? "" : table.model()->headerData(column, Qt::Horizontal).toString();
  }

 private slots:
  void measuresOnASoftwareDeviceAndSaysSo() {
    const Driver driver;
    openOnLavapipe(driver);
    driver.profile();
    QCOMPARE(backendsIn(driver), "vulkan vulkan vulkan");
    const QString label = "llvmpipe (software device)";
    QCOMPARE(driver.workbench().colouring.overlay().heat->title, "Time on " + label);
    QVERIFY(driver.textIn("Strip").contains("software"));
    QVERIFY(driver.textIn("Timeline panel").contains(label));
    QVERIFY(titleOf(driver.find<QTreeView>("Clusters"), ClusterPanel::Time).contains("software"));
    for (const char* fact : {"Upload", "Download", "Host", "Staging", ", planned "})
      QVERIFY2(driver.textIn("Inspector").contains(fact), fact);
    QCOMPARE(driver.workbench().journal.current()->device(), "vulkan: " + label.toStdString());
    const QAbstractItemModel& runs = *driver.find<QTreeView>("Runs").model();
    QVERIFY(runs.index(0, 1).data().toString().startsWith("Vulkan (software): "));
  }

  void pinsTheSelection() {
    const Driver driver;
    openOnLavapipe(driver);
    driver.profile();
    selectCluster(driver, 1);
    driver.command("Pin the Selection to the CPU");
    driver.settle();
    QCOMPARE(backendsIn(driver), "vulkan cpu vulkan");
    QCOMPARE(driver.workbench().measurer.latest()->profile.trace.transfers.size(), 4);
    QCOMPARE(titleOf(driver.find<QTreeView>("Clusters"), ClusterPanel::Backend), "Ran on");
    const Diagram& diagram = *driver.workbench().planner.diagram();
    QCOMPARE(diagram.items[diagram.itemOfCluster(1)].subtitle, "on the CPU · middle");
    QVERIFY(driver.textIn("Inspector").contains("Download\n16.0 KiB"));

    auto& pin = driver.find<QTabBar>("Pin");
    QCOMPARE(pin.tabText(pin.currentIndex()), "CPU");
    QTest::mouseClick(&pin, Qt::LeftButton, {}, pin.tabRect(0).center());
    driver.settle();
    QCOMPARE(backendsIn(driver), "vulkan vulkan vulkan");
    driver.command("Undo");
    driver.settle();
    QCOMPARE(backendsIn(driver), "vulkan cpu vulkan");
  }

  void comparesTheCpuWithVulkan() {
    const Driver driver;
    openOnLavapipe(driver);
    const auto& table = driver.find<QTreeView>("Clusters");
    QCOMPARE(titleOf(table, ClusterPanel::Ratio), "");
    driver.command("Compare the CPU and Vulkan");
    driver.settle();
    QCOMPARE(titleOf(table, ClusterPanel::OnVulkan), "Vulkan (software)");
    for (const int column : {ClusterPanel::OnCpu, ClusterPanel::OnVulkan})
      QVERIFY(table.model()->index(2, column).data().toString().endsWith('s'));
    QCOMPARE(driver.workbench().colouring.overlay().heat->figures.size(), 3);

    chooseDevice(driver, "CPU");
    driver.profile();
    QVERIFY(driver.workbench().deviceComparer.isOf(*driver.workbench().journal.current()));
    QVERIFY(!driver.workbench().colouring.overlay().stale);
    driver.toggleFusion("epilogues");
    QVERIFY(driver.workbench().colouring.overlay().stale);
  }

  void showsTheCodeOfEitherDevice() {
    const Driver driver;
    driver.open(threeProducts());
    selectCluster(driver, 0);
    driver.command("Show the Selection's Code");
    driver.settle();
    const auto& code = driver.find<QPlainTextEdit>("Code");
    QVERIFY(code.toPlainText().contains("define "));
    driver.find<QTabBar>("Language").setCurrentIndex(1);
    QVERIFY(code.toPlainText().contains("\tret"));

    chooseDevice(driver, "Vulkan: llvmpipe (software device)");
    QVERIFY(code.toPlainText().contains("#version"));
    QVERIFY(driver.textIn("Code panel").contains("workgroup"));
  }

  void linksTheTimelineToTheSelection() {
    const Driver driver;
    openOnLavapipe(driver);
    driver.command("Show the Timeline");
    driver.profile();
    auto& view = driver.find<TimelineView>("Timeline");
    const TimelineChart& chart = view.chart();
    QCOMPARE(view.timeline().lanes().at(2).name, "Vulkan queue");
    const std::vector<Timeline::Span>& spans = view.timeline().lanes()[2].spans;
    const auto pointOf = [&](const Timeline::Span& span) {
      const double share = (((span.start + span.end) / 2) - chart.from) / (chart.to - chart.from);
      return QPointF(chart.plot().left() + (share * chart.plot().width()),
                     chart.plot().top() + (2.5 * chart.laneHeight()));
    };

    // Zooming keeps what is under the pointer there.
    const QPointF pointer = pointOf(spans.at(1));
    QWheelEvent wheel(pointer, pointer, {}, {0, 2400}, {}, Qt::ControlModifier, Qt::NoScrollPhase, false);
    QApplication::sendEvent(view.viewport(), &wheel);
    QCOMPARE_LT(chart.to - chart.from, view.timeline().milliseconds() / 100);
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, pointer.toPoint());
    QCOMPARE(driver.workbench().planner.clustersOf(driver.document().selection()), std::vector{1});

    selectCluster(driver, 2);
    QCOMPARE(chart.selected, std::vector{2});
    QVERIFY(spans[2].start < chart.to && chart.from < spans[2].end);
    QTest::keyClick(&view, Qt::Key_Left);
    QCOMPARE(driver.workbench().planner.clustersOf(driver.document().selection()), std::vector{1});
    QTest::keyClick(&view, Qt::Key_F);
    QCOMPARE(chart.to - chart.from, view.timeline().milliseconds());

    driver.command("Trace of a Run");
    driver.answerFileDialog(driver.path("run.json"));
    driver.settle();
    QCOMPARE(readFile(toPath(driver.path("run.json"))), toChromeTrace(view.timeline()));
  }

  void losesOneMeasurementToAHungKernel() {
    qputenv("FUSESCOPE_VULKAN_TIMEOUT", "0.000001");
    const auto restore = qScopeGuard([] { qunsetenv("FUSESCOPE_VULKAN_TIMEOUT"); });
    const Driver driver;
    openOnLavapipe(driver);
    driver.profile();
    QVERIFY2(driver.notice().text.contains("a kernel may have hung"), qPrintable(driver.notice().text));
    qunsetenv("FUSESCOPE_VULKAN_TIMEOUT");  // only a new worker sees this
    driver.profile();
    QCOMPARE(backendsIn(driver), "vulkan vulkan vulkan");
  }

  void staysOnTheCpuWithNoVulkan() {
    qputenv("FUSESCOPE_VULKAN_LOADER", "libmissing.so");
    const auto restore = qScopeGuard([] { qunsetenv("FUSESCOPE_VULKAN_LOADER"); });
    const Driver driver;
    driver.open(threeProducts());
    chooseDevice(driver, "Vulkan (not available)");
    QVERIFY(driver.notice().text.contains("its loader cannot be loaded"));
    QCOMPARE(driver.find<QComboBox>("Device").currentText(), "CPU");
    driver.profile();
    QCOMPARE(backendsIn(driver), "cpu cpu cpu");
  }
};

FUSESCOPE_TEST(DevicesWindowTest)

}  // namespace fusescope::ui

#include "devices_test.moc"
