#include <QComboBox>
#include <QImage>
#include <QLineEdit>
#include <QSpinBox>
#include <QTest>
#include <csignal>

#include "model/onnx_file.h"
#include "model/system/files.h"
#include "model/units.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/inputs.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/ui/driver.h"
#include "ui/panels/cluster_panel.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

/// The window's main loop: see, change, measure, export.
class ProfilingTest : public QObject {
  Q_OBJECT

 private slots:
  void aTrainingStepIsDrawnAndTimedByPhase() {
    const Driver driver;
    driver.openSample("Small CNN");
    const auto& table = driver.find<QTreeView>("Clusters");
    QVERIFY(table.isColumnHidden(ClusterPanel::Phase));

    driver.command("Train by Cross-Entropy");
    driver.settle();
    QCOMPARE(driver.document().recipe().edits.loss, "cross-entropy");
    driver.profile();
    const auto& phases = driver.find<QLabel>("Phases");
    QVERIFY2(phases.isVisible(), qPrintable(driver.notice().text));
    for (const char* phase : {"Forward", "Data gradient", "Filter gradient"}) QVERIFY(phases.text().contains(phase));
    QVERIFY(!table.isColumnHidden(ClusterPanel::Phase));

    driver.command("No Training Step");
    driver.settle();
    driver.profile();
    QVERIFY(driver.document().recipe().edits == Edits());
    QVERIFY(!phases.isVisible());
  }

  void opensProfilesTogglesUndoesAndExports() {
    const Driver driver;
    driver.openSample("Small CNN");
    QCOMPARE(driver.find<QLabel>("Latency").text(), "–");

    driver.profile();
    const Measurer& measurer = driver.workbench().measurer;
    const MeasurementPtr first = measurer.latest();
    QVERIFY2(first, qPrintable(driver.notice().text));
    QCOMPARE(driver.find<QLabel>("Latency").text(), shown(formatMilliseconds(first->profile.latency.median)));
    QCOMPARE(driver.views().view(), Views::View::Dfp);
    const auto& canvas = driver.find<Canvas>("DFP");
    QCOMPARE(canvas.picture().overlay.heat->source, Series::Source::Measured);

    // The hottest cluster is on top, and selecting it shows everywhere.
    auto& table = driver.find<QTreeView>("Clusters");
    Driver::clickRow(table, table.model()->index(0, ClusterPanel::Title));
    const auto hottest = std::ranges::max_element(first->profile.clusters, {}, &ClusterProfile::milliseconds);
    const Cluster& cluster = first->job.plan->clusters[hottest - first->profile.clusters.begin()];
    QCOMPARE(canvas.selection(), cluster.origins);
    const QString inspected = driver.textIn("Inspector");
    QVERIFY(inspected.contains(shown(cluster.summary)));
    QVERIFY(inspected.contains(shown(formatMilliseconds(hottest->milliseconds))));
    QVERIFY(inspected.contains(shown(formatBytes(static_cast<double>(cluster.liveBytes)))));

    const int fused = table.model()->rowCount();
    driver.toggleFusion("epilogues");
    QCOMPARE(driver.find<QLabel>("Latency").text(), shown(formatMilliseconds(first->profile.latency.median)));
    QCOMPARE(toneOf(driver, "Latency"), Tone::Faint);
    driver.settle();
    QCOMPARE_GT(table.model()->rowCount(), fused);
    QCOMPARE(std::ssize(measurer.latest()->profile.clusters), table.model()->rowCount());
    QCOMPARE(driver.workbench().journal.baseline()->number, 1);
    QCOMPARE(toneOf(driver, "Latency"), Tone::Normal);
    QVERIFY(!driver.find<QLabel>("Latency change").text().isEmpty());

    QTest::keySequence(&driver.window(), QKeySequence::Undo);
    driver.settle();
    QCOMPARE(table.model()->rowCount(), fused);
    QCOMPARE(rowShowing(driver.find<QTreeView>("Fusion"), "epilogues").data(Qt::CheckStateRole), Qt::Checked);

    driver.command("Optimized Model");
    driver.answerFileDialog(driver.path("fast.onnx"));
    driver.settle();
    QVERIFY2(driver.notice().text.contains("Verified"), qPrintable(driver.notice().text));
    const Model exported = readModel(toPath(driver.path("fast.onnx")));
    QVERIFY(!std::ranges::contains(exported.graph->nodes, "BatchNormalization", &Node::op));
    writeModel(rewriteForExport(driver.document().source(), {}).model, toPath(driver.path("direct.onnx")));
    QVERIFY(readFile(toPath(driver.path("fast.onnx"))) == readFile(toPath(driver.path("direct.onnx"))));
  }

  void exportsPictures_data() {
    QTest::addColumn<QString>("command");
    QTest::addColumn<QString>("file");
    QTest::addColumn<QByteArray>("mark");
    QTest::newRow("SVG") << "Picture of the Whole" << "a.svg" << QByteArray("<svg");
    QTest::newRow("SVG by default") << "Picture of What" << "a" << QByteArray("<svg");
    QTest::newRow("PNG") << "Picture of What" << "a.png" << QByteArray("PNG");
    QTest::newRow("PDF") << "Picture of the Whole" << "a.pdf" << QByteArray("%PDF");
    QTest::newRow("DOT") << "Picture of the Whole" << "a.dot" << QByteArray("digraph");
  }
  void exportsPictures() {
    QFETCH(QString, command);
    QFETCH(QString, file);
    QFETCH(QByteArray, mark);
    const Driver driver;
    driver.openSample("Small CNN");
    driver.command(command);
    driver.answerFileDialog(driver.path(file));
    driver.settle();
    QCOMPARE(driver.notice().kind, Notice::Kind::Done);
    QVERIFY(readFile(toPath(driver.path(file.contains('.') ? file : file + ".svg"))).contains(mark.toStdString()));
  }

  void offersSizesForOpenDimensions() {
    const Driver driver;
    driver.openSample("Small transformer");
    QCOMPARE(driver.find<QSpinBox>("batch").value(), 1);
    auto& sequence = driver.find<QSpinBox>("sequence");
    QCOMPARE(sequence.value(), 128);
    driver.profile();
    const Measurer& measurer = driver.workbench().measurer;
    QVERIFY2(measurer.latest(), qPrintable(driver.notice().text));

    sequence.selectAll();
    QTest::keyClicks(&sequence, "16\r");
    driver.settle();
    const InputShapes wanted{{"attention_mask", {1, 16}}, {"input_ids", {1, 16}}};
    QVERIFY(measurer.latest()->job.recipe.inputShapes == wanted);
    const Journal& journal = driver.workbench().journal;
    QCOMPARE(journal.baseline(), journal.current());  // a shorter input is not a gain
    driver.command("Undo");
    QCOMPARE(sequence.value(), 128);
  }

  void keepsStaleFiguresGreyWithLiveOff() {
    const Driver driver;
    driver.openSample("Small CNN");
    driver.profile();
    const MeasurementPtr first = driver.workbench().measurer.latest();
    driver.click("Live");
    driver.toggleFusion("Linear algebra");
    driver.settle();
    QCOMPARE(driver.workbench().measurer.latest(), first);
    QCOMPARE(toneOf(driver, "Latency"), Tone::Faint);
    QVERIFY(driver.find<Canvas>("DFP").picture().overlay.stale);

    driver.command("Undo");
    driver.settle();
    QCOMPARE(toneOf(driver, "Latency"), Tone::Normal);
  }

  void countsAndExplainsFusions() {
    const Driver driver;
    driver.open(test::withSeededWeights(test::modelOf(R"(
        g (float[1,2,4,4] x, float[2,2,1,1] w, float[2] s) => (float[1,2,4,4] c, float[1,2,4,4] y) {
          c = Conv(x, w)
          v = Constant<value = float[2] {1, 2}>()
          y = BatchNormalization(c, s, s, s, v)
        })")));
    auto& view = driver.find<QTreeView>("Fusion");
    const QModelIndex row = rowShowing(view, "batch-norm");
    QCOMPARE(row.siblingAtColumn(2).data(), "1");
    const QModelIndex refusal = view.model()->index(0, 0, row);
    QVERIFY2(refusal.data().toString().contains("'c'"), qPrintable(refusal.data().toString()));
    Driver::clickRow(view, refusal);
    QVERIFY(std::ranges::contains(driver.document().selection().nodes, NodePath{{2}}));
  }

  void onlyTheNewestRecipeIsShown() {
    const Driver driver;
    driver.openSample("Small CNN");
    driver.click("Profile");
    for (const char* name : {"epilogues", "batch-norm", "loop-nests", "epilogues"}) driver.toggleFusion(name);
    driver.settle();
    const std::set<std::string, std::less<>> off{"batch-norm", "loop-nests"};
    QVERIFY(driver.workbench().planner.job().recipe.fusionOff == off);
    QVERIFY(driver.workbench().measurer.latest()->job.recipe.fusionOff == off);
  }

  void savesAndOpensARecipe() {
    const Driver driver;
    driver.openSample("Small transformer");
    driver.toggleFusion("gelu");
    driver.command("Options");
    driver.find<QLineEdit>("threads").setText("many");
    driver.acceptDialog();
    QVERIFY(driver.find<QLabel>("problem").text().contains("threads"));
    driver.find<QLineEdit>("threads").setText("1");
    driver.acceptDialog();
    QCOMPARE(driver.find<QSpinBox>("CPU threads").value(), 1);

    driver.command("Save Recipe");
    driver.answerFileDialog(driver.path("recipe.json"));
    driver.settle();
    const Recipe saved = readRecipe(toPath(driver.path("recipe.json")));
    QVERIFY(saved == driver.workbench().planner.job().recipe);  // the command line can run it as it is

    driver.command("Undo");
    driver.command("Undo");
    QVERIFY(driver.document().recipe() == Recipe{});
    driver.command("Open Recipe");
    driver.answerFileDialog(driver.path("recipe.json"));
    driver.settle();
    QVERIFY(driver.document().recipe() == saved);
  }

  void cancelsAMeasurement() {
    const Driver driver;
    driver.openSample("Small CNN");
    const int worker = stopWorker(driver);
    driver.click("Profile");
    QTest::qWait(50);
    driver.click("Cancel");
    QVERIFY(!driver.document().activities().current());
    QTRY_VERIFY(::kill(worker, 0) != 0);
    QVERIFY(!driver.workbench().measurer.latest());
    QCOMPARE(driver.notice().text, "");
    driver.profile();
    QVERIFY(driver.workbench().measurer.latest());
  }

  void outlivesItsWorker() {
    const Driver driver;
    driver.openSample("Small CNN");
    const int worker = stopWorker(driver);
    driver.click("Profile");
    QTest::qWait(200);
    QCOMPARE(::kill(worker, SIGKILL), 0);
    driver.settle();
    QCOMPARE(driver.notice().kind, Notice::Kind::Error);
    QVERIFY2(driver.notice().text.contains("worker"), qPrintable(driver.notice().text));
    driver.profile();
    QVERIFY(driver.workbench().measurer.latest());
    QCOMPARE(driver.notice().text, "");
  }

  void drawsAModelThatCannotRun() {
    const Driver driver;
    driver.open(test::modelOf("g (float[4] x) => (float[4] y) { r = Relu(x)\n y = custom.Mystery(r) }"));
    QVERIFY(driver.find<Canvas>("Original").diagram());
    driver.profile();  // only now is it known that ONNX Runtime lacks the operator too
    QVERIFY2(driver.notice().text.contains("Mystery"), qPrintable(driver.notice().text));
    QCOMPARE(driver.notice().kind, Notice::Kind::Error);
    driver.click("Show node");
    QCOMPARE(driver.find<Canvas>("Original").selection(), std::vector{NodePath{{1}}});
  }

  void namesAFileThatIsNotAModel() {
    const Driver driver;
    writeFile(toPath(driver.path("notes.onnx")), "these are not the weights");
    driver.open(driver.path("notes.onnx"));
    QVERIFY(driver.notice().text.contains("notes.onnx"));
    QVERIFY(!driver.document().isOpen());

    driver.openSample("Small CNN");
    driver.open(driver.path("notes.onnx"));
    QCOMPARE(driver.notice().kind, Notice::Kind::Error);
    QCOMPARE(driver.document().file().filename().string(), "small_cnn.onnx");
  }

 private:
  static Tone toneOf(const Driver& driver, const QString& figure) {
    return dynamic_cast<Label&>(driver.find<QLabel>(figure)).tone();
  }

  /// Freezes the window's own worker, so that a measurement cannot finish before the test acts.
  static int stopWorker(const Driver& driver) {
    const Worker& worker = driver.document().worker();
    if (!QTest::qWaitFor([&] { return worker.processId() > 0; })) giveUp("no worker was started");
    ::kill(worker.processId(), SIGSTOP);
    return worker.processId();
  }
};

FUSESCOPE_TEST(ProfilingTest)

}  // namespace fusescope::ui

#include "profiling_test.moc"
