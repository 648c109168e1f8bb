#include <QLabel>
#include <QTest>
#include <QTreeView>

#include "model/system/files.h"
#include "optimizer/fusion/switches.h"
#include "optimizer/fusion/tally.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/wrong_rewrite.h"
#include "tests/ui/driver.h"
#include "ui/canvas/canvas.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

/// The Fusion panel, edges on the canvas, the live check, the ranking, and an export that goes wrong.
class FusionWindowTest : public QObject {
  Q_OBJECT

  static Model twoLayers() {
    return test::withSeededWeights(test::modelOf(R"(
        g (float[1,4,8,8] x, float[4,4,1,1] w, float[4] s) => (float[1,4,8,8] y) <float[4] v = {1, 2, 3, 4}> {
          [conv1] c1 = Conv(x, w)  [norm1] n1 = BatchNormalization(c1, s, s, s, v)  [relu1] r1 = Relu(n1)
          [conv2] c2 = Conv(r1, w)  [norm2] n2 = BatchNormalization(c2, s, s, s, v)  [relu2] y = Relu(n2)
        })"));
  }

  static Tally tallyIn(const Driver& driver, const char* pattern) {
    return tallyOf(driver.workbench().planner.plan()->decisions, pattern);
  }
  static std::size_t clustersIn(const Driver& driver) { return driver.workbench().planner.plan()->clusters.size(); }

  /// Just above the arrow at which the tensor's wire ends.
  static void clickEdge(const Driver& driver, const QString& view, const QString& tensor) {
    auto& canvas = driver.find<Canvas>(view);
    canvas.expandAll();
    driver.settle();
    for (const Scene::Wire& wire : canvas.scene()->wires) {
      if (!wire.hasArrow || canvas.diagram()->tensors[wire.signal].name != tensor) continue;
      const QPointF point = wire.to - QPointF(0, 4);
      canvas.setCamera({1, QRectF(canvas.rect()).center() - point});
      QTest::mouseClick(&canvas, Qt::LeftButton, {},
                        canvas.camera().toWidget(QRectF(point, point)).topLeft().toPoint());
      driver.settle();
      return;
    }
    giveUp("no wire carries " + tensor.toStdString());
  }

 private slots:
  void aRecipeOfAnotherModelIsReportedByEachEdit() {
    const Driver driver;
    driver.openSample("Small CNN");
    const Recipe foreign{.boundaries = {{"split", {{{900}}, "elsewhere"}}}};
    driver.document().setRecipe(foreign, "opening a Recipe");
    driver.settle();
    driver.document().select({.nodes = {{{0}}}});
    for (const char* command : {"Split the Cluster", "Ask to Join", "Switch Fusion Off"}) {
      emit driver.document().noticed({});
      driver.command(command);
      QVERIFY(driver.notice().text.contains("elsewhere"));
      QVERIFY(driver.document().recipe() == foreign);
    }
  }

  void switchesOneOccurrence() {
    const Driver driver;
    driver.open(twoLayers());
    auto& view = driver.find<QTreeView>("Fusion");
    const QModelIndex row = rowShowing(view, "batch-norm");
    QCOMPARE(row.siblingAtColumn(1).data(), "2");
    view.expand(row);
    const QModelIndex second = view.model()->index(1, 0, row);
    const auto tick = [&] {
      const QRect cell = view.visualRect(second);
      QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, {cell.left() + 13, cell.center().y()});
      driver.settle();
    };

    tick();
    QCOMPARE(row.siblingAtColumn(1).data(), "1");
    QCOMPARE(row.data(Qt::AccessibleTextRole), "batch-norm 1 off");
    QCOMPARE(second.data(Qt::CheckStateRole), Qt::Unchecked);
    QVERIFY(driver.document().selection() == Selection());
    tick();
    QVERIFY(driver.document().recipe() == Recipe());
  }

  void switchesWithinASelection() {
    const Driver driver;
    driver.open(twoLayers());
    driver.document().select({.nodes = {{{0}}, {{1}}, {{2}}}});
    driver.settle();
    driver.click("batch-norm here");
    driver.settle();
    QCOMPARE(tallyIn(driver, "batch-norm").applied, 1);

    driver.command("Switch Fusion Off in");
    driver.settle();
    QCOMPARE_GE(clustersIn(driver), 4);
    driver.command("Switch Fusion On in");
    QVERIFY(driver.document().recipe() == Recipe());
  }

  void listsWhatMatchesAndPicturesAnyPattern() {
    const Driver driver;
    driver.open(twoLayers());
    auto& view = driver.find<QTreeView>("Fusion");
    const QModelIndex gelu = rowShowing(view, "gelu");
    QVERIFY(view.isRowHidden(gelu.row(), {}) && !view.isRowHidden(rowShowing(view, "batch-norm").row(), {}));
    driver.click("All patterns");
    Driver::clickRow(view, gelu);
    driver.settle();
    QVERIFY(driver.textIn("Inspector").contains(shown(findSwitch("gelu")->description)));
    QTRY_COMPARE_GT(driver.find<QWidget>("Pattern picture").height(), 100);
  }

  void splitsAndJoinsAtAnEdge() {
    const Driver driver;
    driver.open(twoLayers());
    const std::size_t fused = clustersIn(driver);
    clickEdge(driver, "Original", "c1");
    QVERIFY2(driver.textIn("Inspector").contains("A rewrite has done away"), qPrintable(driver.textIn("Inspector")));

    driver.show(Views::View::Dfp);
    clickEdge(driver, "DFP", "n1");
    QCOMPARE(driver.workbench().prober.tensorsOf(driver.document().selection()), std::vector<std::string>{"n1"});
    driver.click("Split the cluster here");
    driver.settle();
    QCOMPARE(clustersIn(driver), fused + 1);
    QVERIFY2(driver.textIn("Inspector").contains("Why not fused?"), qPrintable(driver.textIn("Inspector")));
    driver.click("Take that back");
    driver.settle();
    QCOMPARE(clustersIn(driver), fused);
  }

  void joinTakesBackASplitAfterARewrittenNode() {
    const Driver driver;
    driver.open(twoLayers());
    const std::size_t fused = clustersIn(driver);
    driver.document().select({.nodes = {{{0}}, {{1}}}});  // one Conv, after the rewrites
    driver.command("Split the Cluster Here");
    driver.settle();
    QCOMPARE(clustersIn(driver), fused + 1);
    driver.command("Ask to Join");
    driver.settle();
    QVERIFY(driver.document().recipe() == Recipe());
  }

  void offersTheRemedy() {
    const Driver driver;
    driver.open(twoLayers());
    const std::size_t fused = clustersIn(driver);
    driver.toggleFusion("epilogues");
    driver.show(Views::View::Dfp);
    clickEdge(driver, "DFP", "n1");
    driver.click("Switch on 'epilogues'");
    driver.settle();
    QCOMPARE(clustersIn(driver), fused);
  }

  void checksEveryMeasurement() {
    const Driver driver;
    driver.open(twoLayers());
    driver.profile();
    driver.toggleFusion("batch-norm");
    const int process = driver.document().worker().processId();
    driver.settle();
    QCOMPARE(driver.find<QLabel>("Error change").text(), "✓");
    QCOMPARE(driver.workbench().journal.log().runs.size(), 2);
    for (const RunPtr& run : driver.workbench().journal.log().runs) QCOMPARE_LT(run->error.value(), 1e-5);
    QCOMPARE(driver.document().worker().processId(), process);

    Recipe exact = driver.document().recipe();
    exact.fusionOff = {};
    exact.tolerance = 0;  // which folding the weights does not meet
    driver.document().setRecipe(exact, "tightening");
    driver.settle();
    QCOMPARE(driver.find<QLabel>("Error change").text(), "over 0");
  }

  void ranksOnWhatTheModelShipsOn() {
    const Driver driver;
    driver.open(twoLayers());
    const auto& ranking = driver.find<QTreeView>("Ranking");
    const auto ranked = [&] {
      driver.click("Measure each");
      driver.settle();
      QStringList names;
      for (int row = 0; row < ranking.model()->rowCount(); ++row)
        names << ranking.model()->index(row, 0).data().toString();
      return names;
    };
    QVERIFY(ranked().contains("epilogues") && ranking.isVisible());

    driver.document().setRecipe({.running = {.backend = "onnxruntime"}}, "shipping");
    QVERIFY(driver.find<QLabel>("Ranking method").text().contains("has changed"));
    const QStringList names = ranked();
    QVERIFY(names.contains("batch-norm") && !names.contains("epilogues"));
    QVERIFY(driver.find<QLabel>("Ranking method").text().contains("ONNX Runtime"));
    QCOMPARE(rowShowing(driver.find<QTreeView>("Fusion"), "Clustering").data(Qt::AccessibleTextRole),
             "Clustering not on ONNX Runtime");
  }

  void writesAndReadsASwitchFile() {
    const Driver driver;
    driver.open(twoLayers());
    driver.toggleFusion("batch-norm");
    const Recipe chosen = driver.document().recipe();
    driver.command("Write a Fusion Switch");
    driver.answerFileDialog(driver.path("switches.cfg"));
    driver.settle();
    driver.command("Undo");
    driver.command("Read a Fusion Switch");
    driver.answerFileDialog(driver.path("switches.cfg"));
    driver.settle();
    QVERIFY(driver.document().recipe() == chosen);
  }

  void readsAnotherToolsPrecisionFile() {
    const Driver driver;
    driver.open(twoLayers());
    writeFile(toPath(driver.path("types.cfg")), "conv2::InputDtype:float16,float16,OutputDtype:float16");
    driver.command("customize_dtypes");
    driver.answerFileDialog(driver.path("types.cfg"));
    driver.settle();
    const std::vector<PrecisionDecision>& precisions = driver.workbench().planner.plan()->precisions;
    QCOMPARE(std::ranges::count(precisions, Precision::Fp16, &PrecisionDecision::given), 1);
  }

  void offersToSwitchOffAWrongRewrite() {
    const Driver driver;
    driver.open(test::layersWithAbs(3));
    const std::filesystem::path file = toPath(driver.path("fast.onnx"));
    driver.workbench().exporter.exportModel(file, {.moreRules = {&test::wrongRewrite}});
    driver.settle();
    QVERIFY2(driver.notice().text.contains("at Abs 'abs3'"), qPrintable(driver.notice().text));
    QVERIFY(!std::filesystem::exists(file));

    driver.click("Switch it off and export");
    driver.settle();
    QCOMPARE(driver.notice().kind, Notice::Kind::Done);
    QCOMPARE(driver.document().recipe().fusionOffAt.size(), 1);
    QVERIFY(std::filesystem::exists(file));
  }
};

FUSESCOPE_TEST(FusionWindowTest)

}  // namespace fusescope::ui

#include "fusion_test.moc"
