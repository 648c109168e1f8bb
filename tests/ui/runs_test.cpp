#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QProcess>
#include <QTest>

#include "model/onnx_file.h"
#include "model/system/files.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/ui/driver.h"
#include "ui/document/autosaves.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

/// Runs, notes, workspaces and reports in the window.
class RunsWindowTest : public QObject {
  Q_OBJECT

  static Model chain(const char* nodes) {
    return test::modelOf(formatted("g (float[64] x) => (float[64] y) {{ {} }}", nodes));
  }

  static void switchOff(const Driver& driver, const char* rule) {
    Recipe recipe = driver.document().recipe();
    recipe.fusionOff.insert(rule);
    driver.document().setRecipe(recipe, "a test's change");
    driver.settle();
  }

  static void selectRun(const Driver& driver, const char* number) {
    auto& runs = driver.find<QTreeView>("Runs");
    Driver::clickRow(runs, rowShowing(runs, number));
  }

 private slots:
  void pinsComparesAndRestores() {
    const Driver driver;
    const Journal& journal = driver.workbench().journal;
    driver.openSample("Small CNN");
    driver.profile();
    driver.workbench().colouring.setBy(Colouring::By::Change);
    QCOMPARE(driver.workbench().colouring.overlay().heat.value_or(Series()).title, "Gain and loss");
    driver.workbench().colouring.setBy(Colouring::By::Time);
    switchOff(driver, "epilogues");
    driver.command("Show the Runs");
    QCOMPARE(driver.find<QTreeView>("Runs").model()->rowCount(), 2);
    QCOMPARE(driver.find<QLabel>("Baseline").text(), "against run 1");
    QVERIFY(driver.find<QLabel>("Run verdict").text().startsWith("Run 1 → 2"));

    auto& groups = driver.find<QTreeView>("Run comparison");
    Driver::clickRow(groups, groups.model()->index(0, 0));
    QVERIFY(driver.document().selection().nodes == journal.comparison()->groups[0].nodes);
    driver.click("Show on the graph");
    driver.settle();
    const auto& canvas = driver.find<Canvas>("DFP");
    QCOMPARE(canvas.look().colouring.scale(), HeatScale::Change);
    QCOMPARE(canvas.look().colouring.low(), -canvas.look().colouring.high());

    selectRun(driver, "2");
    driver.click("Pin as baseline");
    selectRun(driver, "1");
    driver.click("Restore");
    driver.settle();
    QVERIFY(driver.document().recipe().fusionOff.empty());
    QCOMPARE(journal.current()->number, 3);
    QCOMPARE(driver.find<QLabel>("Baseline").text(), "against pinned run 2");
    driver.click("Note…");
    driver.find<QLineEdit>("Note on the run").setText("fused");
    driver.acceptDialog();
    QCOMPARE(journal.log().at(1)->note, "fused");
    driver.click("Remove");
    QVERIFY(!journal.log().find(1));

    driver.command("Report");
    driver.answerFileDialog(driver.path("report.md"));
    driver.settle();
    const std::string report = readFile(toPath(driver.path("report.md")));
    QVERIFY(report.contains("the baseline, run 2") && report.contains("The export on ONNX Runtime"));
  }

  void savesAndOpensAWorkspace() {
    const Driver first;
    const QString file = first.path("work.fusescope");
    first.openSample("Small CNN");
    first.profile();
    first.command("Save Workspace");
    first.answerFileDialog(file);
    first.command("Take Notes");
    QTest::keyClicks(&first.find<QPlainTextEdit>("Notes"), "Mind the stem");
    switchOff(first, "epilogues");
    first.command("Expand All");
    first.settle();
    first.command("Zoom In");
    first.workbench().keeper.flush();
    const std::string saved = readFile(toPath(file));

    {
      const Driver second;
      second.open(file);
      QCOMPARE(second.notice().text, "");
      QCOMPARE(second.find<QPlainTextEdit>("Notes").toPlainText(), "Mind the stem");
      QVERIFY(second.document().recipe() == first.document().recipe());
      QCOMPARE(second.workbench().journal.log().runs.size(), 2U);
      QCOMPARE(second.views().view(), Views::View::Dfp);
      QVERIFY(second.views().canvas()->folds() == first.views().canvas()->folds());
      QCOMPARE(second.views().canvas()->zoom(), first.views().canvas()->zoom());
      QVERIFY2(second.textIn("Strip").contains("in run 2"), qPrintable(second.textIn("Strip")));
      second.command("Report");
      second.answerFileDialog(second.path("kept.html"));
      second.settle();
      QVERIFY2(second.notice().text.contains("on run 2"), qPrintable(second.notice().text));
      QVERIFY(readFile(toPath(second.path("kept.html"))).contains("id=\"graph\""));
    }
    QVERIFY(readFile(toPath(file)) == saved);  // looking changed nothing
  }

  void leavesAnothersChangesAlone() {
    const Driver driver;
    const std::filesystem::path file = toPath(driver.path("work.fusescope"));
    driver.open(chain("y = Relu(x)"));
    driver.workbench().keeper.saveAs(file);
    driver.workbench().keeper.flush();
    std::filesystem::last_write_time(file, std::filesystem::last_write_time(file) + std::chrono::seconds(5));
    driver.workbench().journal.setNotes("mine");
    QTRY_VERIFY(driver.notice().text.contains("another program has changed"));
    QCOMPARE(readWorkspace(file).notes, "");
    driver.open(chain("y = Abs(x)"), "other.onnx");
    QCOMPARE(readWorkspace(Autosave::list(toPath(driver.path("model.onnx"))).at(0).file).notes, "mine");
  }

  void labelsForeignRuns() {
    const Driver driver;
    driver.open(chain("[first] r = Relu(x) e = Exp(r) [last] y = Neg(e)"), "net.onnx");
    QFile::copy(SOURCE_DIR "/tests/profiler/fixtures/workspace_v1.fusescope", driver.path("theirs.fusescope"));
    driver.open(driver.path("theirs.fusescope"));
    const QAbstractItemModel& runs = *driver.find<QTreeView>("Runs").model();
    QVERIFY(runs.index(0, 1).data().toString().startsWith("[foreign]"));
    driver.profile();
    const Journal& journal = driver.workbench().journal;
    QCOMPARE(journal.baseline()->number, 2);
    driver.workbench().journal.pin(1);
    QVERIFY(driver.find<QLabel>("Baseline").text().contains("different machines"));
  }

  void matchesChoicesAgainOnReload() {
    const Driver driver;
    driver.open(chain("[a] r = Relu(x) [b] e = Exp(r) [c] y = Neg(e)"));
    driver.document().setRecipe({.boundaries = {{"split", {{{0}}, "a"}}, {"split", {{{1}}, "b"}}}}, "splitting");
    driver.profile();
    writeModel(chain("s = Abs(x) [renamed] r = Relu(s) [c] y = Neg(r)"), toPath(driver.path("model.onnx")));
    driver.command("Reload");
    driver.settle();
    QVERIFY(driver.document().recipe().boundaries == NodeChoices({{"split", {{{1}}, "renamed"}}}));
    QVERIFY2(driver.notice().text.contains("Left over: split at Exp 'b'"), qPrintable(driver.notice().text));
    driver.click("List all in the notes");
    const Journal& journal = driver.workbench().journal;
    QVERIFY(journal.notes().contains("now 'renamed'"));
    QTRY_VERIFY(!journal.modelHash().empty());
    QCOMPARE(journal.log().runs.size(), 2U);
    QCOMPARE(journal.baseline()->number, 2);
    QVERIFY(journal.log().at(1)->modelHash != journal.log().at(2)->modelHash);
  }

  /// Half of the next test, which runs it in another process.
  void worksUntilItIsKilled() {
    if (!qEnvironmentVariableIsSet("FUSESCOPE_VICTIM")) QSKIP("recoversAfterAKill runs this");
    qputenv("FUSESCOPE_CACHE", qgetenv("FUSESCOPE_VICTIM_CACHE"));
    const Driver driver;
    driver.open(qEnvironmentVariable("FUSESCOPE_VICTIM"));
    driver.profile();
    driver.workbench().journal.setNotes("unsaved");
    QTest::qWait(120'000);
  }

  void recoversAfterAKill() {
    const Driver driver;
    writeModel(chain("y = Relu(x)"), toPath(driver.path("victim.onnx")));
    QProcess victim;
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("FUSESCOPE_VICTIM", driver.path("victim.onnx"));
    environment.insert("FUSESCOPE_VICTIM_CACHE", fromPath(cacheFolder()));
    environment.insert("TMPDIR", driver.path(""));
    victim.setProcessEnvironment(environment);
    victim.start(QCoreApplication::applicationFilePath(), {"RunsWindowTest", "worksUntilItIsKilled"});
    const auto isSaved = [] {
      return std::ranges::any_of(
          QDir(cacheFolder() / "unsaved").entryInfoList({"*victim*.fusescope"}),
          [](const QFileInfo& file) { return readWorkspace(file.filesystemFilePath()).notes == "unsaved"; });
    };
    QTRY_VERIFY_WITH_TIMEOUT(isSaved(), 120'000);
    QVERIFY(Autosave::list(toPath(driver.path("victim.onnx"))).empty());  // it is still the other window's
    victim.kill();
    victim.waitForFinished();

    driver.open(driver.path("victim.onnx"));
    driver.click("Recover them");
    driver.settle();
    QCOMPARE(driver.workbench().journal.notes(), "unsaved");
    QCOMPARE(driver.workbench().journal.log().runs.size(), 1U);
  }
};

FUSESCOPE_TEST(RunsWindowTest)

}  // namespace fusescope::ui

#include "runs_test.moc"
