#include <QClipboard>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QTest>

#include "model/onnx_file.h"
#include "optimizer/options.h"
#include "profiler/inputs.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/ui/driver.h"
#include "ui/panels/cluster_panel.h"
#include "ui/widgets/chart_view.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

/// Choosing precisions, the Accuracy panel, the search, and their export.
class PrecisionWindowTest : public QObject {
  Q_OBJECT

  /// A norm written out, whose squares are near a million.
  static Model largeNorm() {
    return test::withSeededWeights(test::modelOf(R"(
        g (float[8,32] x, float[32,32] w) => (float[8,32] y) <float k = {1000}> {
          [scale] a = Mul(x, k)  [square] b = Mul(a, a)  [mean] c = ReduceMean(b)  [root] d = Sqrt(c)
          [divide] e = Div(a, d)  [project] f = MatMul(e, w)  [relu] y = Relu(f)
        })"));
  }

  static Model twoConvolutions() {
    return test::withSeededWeights(test::modelOf(R"(
        g (float[1,16,8,8] x, float[16,16,3,3] v, float[16,16,3,3] w) => (float[1,16,4,4] y) {
          [conv1] a = Conv(x, v)  [relu] b = Relu(a)  [conv2] y = Conv(b, w)
        })"));
  }

  static void showTab(const Driver& driver, const QString& title) {
    for (QTabBar* tabs : driver.window().findChildren<QTabBar*>()) {
      for (int tab = 0; tabs->isVisible() && tab < tabs->count(); ++tab) {
        if (tabs->tabText(tab) == title) QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(tab).center());
      }
    }
    driver.settle();
  }

  /// From the menu that the button opens.
  static void choose(const Driver& driver, const QString& button, const QString& entry) {
    driver.click(button);
    auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
    for (QAction* action : menu ? menu->actions() : QList<QAction*>()) {
      if (action->text() != entry) continue;
      QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(action).center());
      driver.settle();
      return;
    }
    giveUp("no menu offers " + entry.toStdString());
  }

  static void setOption(const Driver& driver, const char* name, const char* value) {
    Recipe recipe = driver.document().recipe();
    fusescope::setOption(recipe, name, value);
    driver.document().setRecipe(recipe, name);
    driver.settle();
  }

  static ItemId nodeNamed(const Driver& driver, const char* name) {
    return itemNamed(*driver.document().diagram(), name);
  }
  static const fusescope::Colouring& coloursIn(const Driver& driver) {
    return driver.find<Canvas>("Original").look().colouring;
  }
  static Mark markOn(const Driver& driver, const char* name) {
    return coloursIn(driver).markOf(nodeNamed(driver, name));
  }
  static QString badgeOn(const Driver& driver, const char* name) {
    return coloursIn(driver).mixOf(nodeNamed(driver, name))->badge();
  }

 private slots:
  void marksAnOverflowThatTheSearchClears() {
    const Driver driver;
    driver.open(largeNorm());
    driver.clickItem("Original", nodeNamed(driver, "square"));
    driver.settle();
    choose(driver, "Precision of the selection", "fp16");
    QCOMPARE(markOn(driver, "square"), Mark::Overflow);
    QCOMPARE(markOn(driver, "mean"), Mark::None);
    QCOMPARE(badgeOn(driver, "square"), "fp16");
    QCOMPARE(badgeOn(driver, "project"), "fp32");
    QCOMPARE(driver.find<QLabel>("Error change").text(), "over budget");
    driver.document().select({});
    driver.click("Show node");
    QCOMPARE(driver.document().selection().nodes, std::vector{NodePath{{1}}});

    showTab(driver, "Precision");
    driver.click("Search for fp16");
    driver.settle();
    QVERIFY(coloursIn(driver).marksShown().empty());
    QCOMPARE(badgeOn(driver, "square"), "fp32");
    QCOMPARE(badgeOn(driver, "project"), "fp16");
    QCOMPARE(driver.find<QLabel>("Error change").text(), "✓");
    QVERIFY(driver.textIn("Search result").contains("generated inputs"));

    // The first trial had every node in fp16.
    auto& chart = driver.find<ChartView>("Trials");
    showTab(driver, "Nodes kept");
    QCOMPARE(chart.chart().spots.size(), driver.workbench().searcher.trials().size());
    QTest::mouseClick(&chart, Qt::LeftButton, {}, chart.chart().spots.front().at.toPoint());
    driver.settle();
    QCOMPARE(markOn(driver, "square"), Mark::Overflow);
    driver.command("Undo");
    driver.settle();
    QCOMPARE(markOn(driver, "square"), Mark::None);
  }

  void showsEachTensorAndGreysWhatIsStale() {
    const Driver driver;
    driver.open(largeNorm());
    driver.command("Model in bf16");
    driver.command("Headroom");
    showTab(driver, "Accuracy");
    QCOMPARE(coloursIn(driver).heat()->badge(nodeNamed(driver, "square")), "none");
    const double headroom = coloursIn(driver).heat()->badge(nodeNamed(driver, "scale")).chopped(1).toDouble();
    const Tensor input = seededInputs(driver.document().model(), {}).front();
    double largest = 0;
    for (const double value : input.as<float>()) largest = std::max(largest, 1000 * std::abs(value));
    QCOMPARE_LT(std::abs(headroom * largest / 65'504 - 1), 0.02);

    showTab(driver, "Tensors");
    auto& table = driver.find<QTreeView>("Tensors' accuracy");
    Driver::clickRow(table, rowShowing(table, "1"));
    QCOMPARE(driver.document().selection().nodes, std::vector{NodePath{{0}}});
    QVERIFY(driver.textIn("Chosen tensor").startsWith("a\nSQNR 5"));  // 6 dB for each of 8 bits, and a little
    driver.document().select({.nodes = {{{6}}}});
    QVERIFY(driver.textIn("Chosen tensor").startsWith("y\n"));

    driver.command("Live");
    driver.command("Model in fp16");
    driver.settle();
    QVERIFY(coloursIn(driver).isStale());
    QCOMPARE(table.model()->index(0, 1).data(Qt::ForegroundRole).value<QColor>(), colorOf(Tone::Faint));
    QCOMPARE(markOn(driver, "square"), Mark::None);
    driver.click("Check");
    driver.settle();
    QVERIFY(!coloursIn(driver).isStale());
    QCOMPARE(markOn(driver, "square"), Mark::Overflow);
  }

  void calibratesInTheSameStepOfUndo() {
    const Driver driver;
    driver.open(twoConvolutions());
    showTab(driver, "Precision");
    choose(driver, "Precision of every Conv", "int8");
    QVERIFY(driver.document().recipe().precisions.calibration.ranges.contains("x"));
    QVERIFY(driver.textIn("Precision choices").contains("generated inputs"));
    const auto& clusters = driver.find<QTreeView>("Clusters");
    QVERIFY(!clusters.isColumnHidden(ClusterPanel::ComputesIn));
    driver.clickItem("Original", nodeNamed(driver, "conv1"));
    QVERIFY(driver.textIn("Inspector").contains("Gets\nint8\nRule\nset for every Conv"));

    driver.command("Undo");
    driver.settle();
    QVERIFY(driver.document().recipe() == Recipe());
    QVERIFY(clusters.isColumnHidden(ClusterPanel::ComputesIn));
  }

  void judgesAndExportsByTheBudget() {
    const Driver driver;
    driver.open(twoConvolutions());
    setOption(driver, "precision", "fp16");
    QCOMPARE(driver.find<QLabel>("Error change").text(), "✓");
    showTab(driver, "Precision");
    showTab(driver, "Budget and search");
    auto& field = driver.find<QLineEdit>("Bound on max-error");
    QTest::keyClicks(&field, "1e-6");
    QTest::keyClick(&field, Qt::Key_Return);
    driver.settle();
    QCOMPARE(driver.find<QLabel>("Error change").text(), "over budget");

    const auto file = toPath(driver.path("out.onnx"));
    driver.workbench().exporter.exportModel(file);
    driver.settle();
    QCOMPARE(driver.notice().actionText, "Search for a better mix");
    QVERIFY(!std::filesystem::exists(file));

    driver.command("Undo");
    setOption(driver, "target", "tensorrt");
    driver.workbench().exporter.exportModel(file);
    driver.settle();
    QVERIFY(driver.notice().text.contains("3 nodes in fp16"));
    QVERIFY(std::ranges::contains(readModel(file).graph->nodes, "Cast", &Node::op));
    driver.click("Copy the command");
    QVERIFY(QApplication::clipboard()->text().contains("out.onnx"));
  }

  void offersABudgetForARuinedChannel() {
    const Driver driver;
    driver.open(test::modelOf(R"(
        g (float[1,4,64] x) => (float[1,8,64] y) <float k = {640}, float[1] tiny = {1e-9}> {
          [boxes] a = Mul(x, k)  [scores] b = Mul(x, tiny)  [head] y = Concat<axis = 1>(a, b)
        })"));
    setOption(driver, "precision", "fp16");
    showTab(driver, "Accuracy");
    QVERIFY(driver.find<QLabel>("Verdict").text().startsWith("Within"));
    QCOMPARE(driver.find<QTreeView>("Outputs' accuracy").model()->rowCount(), 3);
    driver.click("Budget each channel");
    driver.settle();
    QVERIFY(driver.find<QLabel>("Verdict").text().startsWith("Over"));
  }

  void readsTheOutputsThatItSaved() {
    const Driver driver;
    driver.open(twoConvolutions());
    setOption(driver, "precision", "bf16");
    Checker& checker = driver.workbench().checker;
    const double error = checker.report()->verdict.maxError();
    QVERIFY(error > 1e-4);
    const auto file = toPath(driver.path("outputs.json"));
    driver.workbench().exporter.saveOutputs(checker.examination(), file, true);
    driver.settle();

    checker.setFiles({.golden = file});
    driver.settle();
    QCOMPARE(checker.report()->verdict.maxError(), 0.0);
    driver.command("Undo");
    checker.setFiles({.recorded = file});
    driver.settle();
    QCOMPARE(checker.report()->verdict.maxError(), error);
  }

  void keepsTheBestTrialWhenCancelled() {
    const Driver driver;
    driver.open(largeNorm());
    Searcher& searcher = driver.workbench().searcher;
    connect(&searcher, &Searcher::changed, &searcher, [&] {
      if (searcher.isBusy() && !searcher.trials().empty()) driver.document().activities().cancel();
    });
    driver.command("Search for Precisions");
    QTRY_VERIFY_WITH_TIMEOUT(searcher.result(), 60'000);
    QVERIFY(searcher.result()->best);
    QVERIFY(driver.textIn("Search result").startsWith("Trial"));
  }
};

FUSESCOPE_TEST(PrecisionWindowTest)

}  // namespace fusescope::ui

#include "precision_test.moc"
