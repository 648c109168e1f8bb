#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QRegularExpression>
#include <QStandardPaths>
#include <QTest>

#include "model/system/files.h"
#include "model/tensor_file.h"
#include "tests/app/program.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope {

/// Workspaces, baselines and reports, from the real program, with a model whose names are hostile.
class ReportsTest : public test::ProgramTest {
  Q_OBJECT

  using Answer = test::Answer;

  [[nodiscard]] Answer call(const QString& program, const QStringList& arguments) const {
    return test::call(m_folder.path(), program, arguments);
  }

  [[nodiscard]] QString pathOf(const char* name) const { return QString::fromStdString((m_folder / name).string()); }

  void writeBaseline(double milliseconds) const {
    QJsonObject earlier = QJsonDocument::fromJson(contentsOf("r.json").toUtf8()).object();
    earlier["latency_ms"] = QJsonObject{{"median", milliseconds}};
    writeFile(m_folder / "base.json", QJsonDocument(earlier).toJson().toStdString());
  }

  const std::vector<std::string> m_names{"</script><img src=x onerror=\"window.hacked=1\">",
                                         "\"><svg onload=window.hacked=1>&lt;<!--",
                                         "=cmd|' /C calc'!A0,\"x\"\n`touch hacked`$(touch hacked)",
                                         // NOLINTNEXTLINE(misc-misleading-bidirectional): on purpose
                                         "[a](javascript:b) ``` \xe2\x80\xae\x1b[2J\xff]]></text>"};

 private slots:
  void initTestCase() {
    Model model =
        test::withSeededWeights(test::modelOf(R"(g (float[N,3,8,8] x, float[4,3,3,3] w) => (float[N,4,3,3] y) {
        c = Conv(x, w) r = Relu(c) p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(r) y = Softmax(p) })"));
    Graph graph = *model.graph;
    for (const auto& [node, name] : std::views::zip(graph.nodes, m_names)) node.name = name;
    model.graph = std::make_shared<const Graph>(std::move(graph));
    m_folder.saved(model, "<b>it's.onnx");
    m_folder.saved(model);
    writeNpy(test::seededInputs(model)[0], m_folder / "x.npy");
    writeFile(
        m_folder / "choices.json",
        QJsonDocument(
            QJsonObject{
                {"version", 1},
                {"options", QJsonObject{{"fusion-off", "all"},
                                        {"fusion-off-at", QJsonArray{"all@2=" + QString::fromStdString(m_names[2])}}}}})
            .toJson()
            .toStdString());
    json("fusescope profile \"<b>it's.onnx\" --runs 3 --inputs x.npy --workspace r.fusescope");
    json(
        "fusescope profile --workspace r.fusescope --runs 3 --recipe choices.json --note "
        "'<script>window.hacked=1</script>' "
        "--report r.html --report r.MD --report r.csv --report r.json");
  }

  void keepsPinsRestoresAndComparesRuns() {
    json("fusescope profile model.onnx --runs 3 --threads 1 --inputs x=x.npy --workspace w.fusescope");
    const QJsonValue second = json("fusescope profile --workspace w.fusescope --runs 3 --fusion-off all");
    QCOMPARE(second["threads"], 1);
    QCOMPARE(second["samples"].toArray().size(), 1);
    QCOMPARE(second["baseline"]["name"], "run 1");

    // It still works where its folder has gone.
    QCOMPARE(shell("mkdir moved && cp model.onnx x.npy moved && mv w.fusescope moved").status, 0);
    json("fusescope runs moved/w.fusescope --run 1 --note quick");
    const QJsonValue listed =
        json("fusescope runs moved/w.fusescope --pin last --restore 2 --note one --note two --compare 1,2");
    QCOMPARE(listed["pinned"], 2);
    QCOMPARE(listed["notes"], "one\ntwo");
    QCOMPARE(listed["runs"][0]["note"], "quick");
    QVERIFY(listed["comparison"]["groups"][0].toObject().contains("within_noise"));
    const QJsonValue third = json("fusescope profile --workspace moved/w.fusescope --runs 3");
    QVERIFY(third["model"].toString().endsWith("moved/model.onnx"));
    QCOMPARE(third["clusters"].toArray().size(), second["clusters"].toArray().size());
    QCOMPARE(third["baseline"]["name"], "run 2");
    QCOMPARE(json("fusescope runs moved/w.fusescope --remove 2")["pinned"], QJsonValue());
  }

  void aRunKeepsItsRecipeThroughOtherExports() {
    m_folder.saved(test::modelOf("g (float[4] x) => (float[4] y) { [a] r = Relu(x) [b] y = Exp(r) }"), "old.onnx");
    m_folder.saved(test::modelOf("g (float[4] x) => (float[4] y) { [c] y = Abs(x) }"), "new.onnx");
    const QJsonValue first =
        json("cp old.onnx net.onnx; fusescope profile net.onnx --runs 1 --workspace n.fusescope --boundary split@a");
    const QJsonValue kept = json("fusescope runs n.fusescope");
    json("fusescope profile new.onnx --runs 1 --workspace n.fusescope");
    const QJsonValue visited = json("fusescope runs n.fusescope");
    QCOMPARE(visited["model"], kept["model"]);
    QCOMPARE(visited["recipe"], kept["recipe"]);
    QCOMPARE(visited["runs"][0], kept["runs"][0]);

    json("cp new.onnx net.onnx; fusescope profile --runs 1 --workspace n.fusescope");
    const Answer restored = shell("fusescope runs n.fusescope --restore 1");
    QVERIFY2(restored.err.contains("left over: split at 'a'"), qPrintable(restored.err));
    QVERIFY2(restored.out.contains("split after a"), qPrintable(restored.out));
    QCOMPARE(json("cp old.onnx net.onnx; fusescope runs n.fusescope --restore 1")["recipe"], first["recipe"]);
  }

  void parallelCommandsKeepEveryRun() {
    m_folder.saved(test::modelOf("g (float[4] x) => (float[4] y) { y = Relu(x) }"), "p.onnx");
    const QJsonValue all = json(
        "for i in 1 2 3 4 5 6; do fusescope profile p.onnx --runs 1 --threads 1 --workspace p.fusescope >/dev/null "
        "& done; wait; fusescope runs p.fusescope");
    QCOMPARE(all["runs"].toArray().size(), 6);
  }

  void neverOverwritesWhatItWorksFrom() {
    QCOMPARE(shell("cp model.onnx v.onnx; ln -s v.onnx link.json; mkdir set; cp x.npy set").status, 0);
    for (const char* line :
         {"profile v.onnx --json ./v.onnx", "profile v.onnx --trace link.json",
          "compare model.onnx v.onnx --json v.onnx", "run v.onnx --inputs x=x.npy --save-recipe x.npy",
          "run v.onnx --inputs set --json set/x.npy", "profile v.onnx --recipe choices.json --report choices.json",
          "runs r.fusescope --json r.fusescope", "optimize --workspace r.fusescope -o r.fusescope"}) {
      const Answer answer = shell(QString("fusescope ") + line);
      QVERIFY2(answer.status == 2 && answer.err.contains("would overwrite"), qPrintable(line + answer.err));
    }
    QCOMPARE(contentsOf("v.onnx"), contentsOf("model.onnx"));
    json(
        "fusescope run v.onnx --input-shape x:1,3,8,8 --save-recipe v.json >/dev/null; fusescope run v.onnx --recipe "
        "v.json --save-recipe "
        "v.json");
    json("fusescope optimize v.onnx -o v.onnx");
  }

  void warnsOfADeviceThatIsNotUsed() {
    QVERIFY(shell("fusescope run model.onnx --inputs x.npy --device 7").err.contains("'device' has no effect"));
  }

  void countsClustersFromOneForPeople() {
    const QString text = shell("fusescope code model.onnx --inputs x.npy").out;
    QVERIFY(text.contains("Cluster 1:") && !text.contains("Cluster 0:"));
    QCOMPARE(json("fusescope code model.onnx --inputs x.npy")["clusters"][0]["cluster"], 0);
  }

  void failsOnARegressionAndStillWritesTheJson() {
    writeBaseline(1e6);
    const QString line =
        "fusescope profile model.onnx --runs 3 --inputs x.npy --baseline base.json --max-regression 5%";
    QVERIFY(json(line)["failure"].isUndefined());
    writeBaseline(1e-9);
    const Answer answer = shell(line + " --json now.json --report now.md --no-gains");
    QCOMPARE(answer.status, 1);
    QVERIFY2(answer.err.contains("more than the baseline's"), qPrintable(answer.err));
    QVERIFY(contentsOf("now.json").contains(R"("failure")"));
    QVERIFY(contentsOf("now.md").contains("The check failed"));
    QCOMPARE(json("fusescope profile model.onnx --runs 1 --inputs x.npy --baseline r.fusescope")["baseline"]["name"],
             "r.fusescope");
  }

  void refusesBadUsage_data() {
    QTest::addColumn<QString>("line");
    QTest::addColumn<QString>("cause");
    QTest::newRow("format") << "profile model.onnx --report r.pdf" << "must end in .html";
    QTest::newRow("no baseline") << "profile model.onnx --max-regression 5%" << "needs --baseline";
    QTest::newRow("a recipe as baseline") << "profile model.onnx --baseline choices.json" << "no 'latency_ms'";
    QTest::newRow("other shapes")
        << "profile model.onnx --input-shape x:9,3,8,8 --runs 1 --baseline r.json --max-regression 5%" << "same shapes";
    QTest::newRow("no such run") << "runs r.fusescope --pin 9" << "there is no run 9";
    QTest::newRow("no workspace") << "profile model.onnx --workspace r.json" << "not a workspace";
    QTest::newRow("no such sample") << "profile model.onnx --inputs x.npy --sample 2" << "sample:";
  }
  void refusesBadUsage() {
    QFETCH(QString, line);
    QFETCH(QString, cause);
    const Answer answer = shell("fusescope " + line);
    QCOMPARE(answer.status, 2);
    QVERIFY2(answer.err.contains(cause), qPrintable(answer.err));
  }

  void keepsPortableGainsApart() {
    const QJsonValue gains = QJsonDocument::fromJson(contentsOf("r.json").toUtf8())["gains"];
    for (const char* kind : {"portable", "own"}) QCOMPARE(gains[kind]["fused_ms"]["runs"], 3);
    const QJsonValue peer =
        json("fusescope profile model.onnx --runs 2 --inputs x.npy --backend onnxruntime --report o.html");
    QVERIFY(peer["gains"]["portable"].isObject() && peer["gains"]["own"].isNull());
  }

  void itsCommandReproducesTheRun() {
    const QJsonValue report = QJsonDocument::fromJson(contentsOf("r.json").toUtf8()).object();
    const QJsonValue again = json(report["reproduce"].toString());
    QCOMPARE(again["recipe"]["options"]["fusion-off-at"], report["recipe"]["options"]["fusion-off-at"]);
    for (const char* key : {"model_hash", "input_shapes", "threads", "samples", "activation_bytes", "decisions"})
      QCOMPARE(again[key], report[key]);
    QVERIFY(!std::filesystem::exists(m_folder / "hacked"));
  }

  void namesStayTextInCsvAndMarkdown() {
    const QString csv = contentsOf("r.csv");
    QCOMPARE(csv.count('\n'), QJsonDocument::fromJson(contentsOf("r.json").toUtf8())["clusters"].toArray().size() + 1);
    QVERIFY2(csv.contains(",\"'=cmd|' /C calc'!A0,\"\"x\"\" `touch"), qPrintable(csv));

    const QString prose = contentsOf("r.MD").remove(QRegularExpression(R"((?ms)^(`{3,})\w+$.*?^\1$)"));
    QVERIFY2(prose.contains(R"(\</script\>\<img)") && prose.contains(R"(=cmd\|)"), qPrintable(prose));
    QVERIFY(!prose.contains(QRegularExpression(R"((?<!\\)[<\[`\x1b])")));
  }

  void thePageWorksInChromium_data() {
    QTest::addColumn<bool>("hasPolicy");
    QTest::newRow("as written") << true;
    QTest::newRow("without its security policy, so that escaping alone protects it") << false;
  }
  void thePageWorksInChromium() {
    QFETCH(bool, hasPolicy);
    const QString chromium = QStandardPaths::findExecutable("chromium");
    if (chromium.isEmpty()) QSKIP("chromium is not installed");
    QString page = contentsOf("r.html");
    if (!hasPolicy) page.remove(QRegularExpression("<meta http-equiv[^>]*>"));
    writeFile(m_folder / "page.html", page.toStdString());
    writeFile(m_folder / "driver.html", readFile(SOURCE_DIR "/tests/app/report_driver.html"));
    const Answer answer =
        call(chromium, {"--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
                        "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                        "--allow-file-access-from-files", "--user-data-dir=" + pathOf("profile"), "--dump-dom",
                        QUrl::fromLocalFile(pathOf("driver.html")).toString(QUrl::FullyEncoded)});
    const QString verdict = answer.out.section("<output>", 1).section("</output>", 0, 0);
    QVERIFY2(verdict == "passed", qPrintable(verdict.isEmpty() ? answer.err : verdict));
  }
};

FUSESCOPE_TEST(ReportsTest)

}  // namespace fusescope

#include "reports_test.moc"
