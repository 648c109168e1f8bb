#include <QJsonArray>
#include <QTest>

#include "model/system/files.h"
#include "tests/app/program.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"

namespace fusescope {

/// `fusescope precision`, from the real program.
class PrecisionCommandTest : public test::ProgramTest {
  Q_OBJECT

  [[nodiscard]] test::Answer search(const QString& flags) const {
    return shell("fusescope precision model.onnx " + flags);
  }

 private slots:
  void initTestCase() {
    Model model = test::withSeededWeights(test::modelOf(R"(
        g (float[4,16] x, float[16,16] w) => (float[4,16] y) <float gain = {900}> {
        p = MatMul(x, w) t = Tanh(p) large = Mul(t, gain) square = Mul(large, large) root = Sqrt(square)
        y = Div(root, gain) })"));
    Graph graph = *model.graph;
    graph.nodes[3].name = "<img src=x>";
    model.graph = std::make_shared<const Graph>(std::move(graph));
    m_folder.saved(model);
  }

  void writesTheModelItsRecipeAndReports() {
    const QJsonValue found = json(
        "fusescope precision model.onnx --to FP16 --max-error 0.01 -o found.onnx "
        "--save-recipe found.json --report r.html --report r.md");
    QCOMPARE(found["kept_nodes"].toArray(), QJsonArray({"<img src=x>", "root"}));
    QCOMPARE(found["precision"]["checks"].toArray().size(), 3);
    QVERIFY(found["trials"][0]["error"].isNull());
    QVERIFY(found["trials"][found["best"].toInt()]["passes"].toBool());

    const QString page = contentsOf("r.html");
    QVERIFY(page.contains("Mul '&lt;img src=x&gt;'") && !page.contains("<img"));
    QVERIFY(page.contains("<figure") && page.contains("it overflows fp16"));
    QVERIFY(contentsOf("r.md").contains("| y | ONNX Runtime with its optimizer on |"));

    json("fusescope optimize model.onnx --recipe found.json -o again.onnx --no-latency");
    QVERIFY(readFile(m_folder / "again.onnx") == readFile(m_folder / "found.onnx"));

    json("fusescope profile model.onnx --recipe found.json --input-shape x:4,16 --runs 3 --no-gains --report p.md");
    QVERIFY(contentsOf("p.md").contains("| y | our strict run |"));
  }

  void exitsWithOneIfTheBudgetCannotBeMet() {
    const test::Answer answer = search("--to fp16 --max-error 1e-9 --no-latency -o never.onnx");
    QCOMPARE(answer.status, 1);
    QVERIFY2(answer.err.contains("cannot be met"), qPrintable(answer.err));
    QVERIFY(answer.out.contains("would need"));
    QVERIFY(!std::filesystem::exists(m_folder / "never.onnx"));
  }

  void refusesBadUsage_data() {
    QTest::addColumn<QString>("flags");
    QTest::addColumn<QString>("cause");
    QTest::newRow("no target") << "" << "--to fp16";
    QTest::newRow("no lower") << "--to fp32" << "not to fp32";
    QTest::newRow("unknown") << "--to fp12" << "fp12";
    QTest::newRow("all held out") << "--to fp16 --hold-out 1" << "under 1";
    QTest::newRow("time") << "--to fp16 --time-limit soon" << "--time-limit";
    QTest::newRow("over the model") << "--to fp16 -o model.onnx" << "would overwrite";
  }
  void refusesBadUsage() {
    QFETCH(QString, flags);
    QFETCH(QString, cause);
    const test::Answer answer = search(flags);
    QCOMPARE(answer.status, 2);
    QVERIFY2(answer.err.contains(cause), qPrintable(answer.err));
  }
};

FUSESCOPE_TEST(PrecisionCommandTest)

}  // namespace fusescope

#include "precision_command_test.moc"
