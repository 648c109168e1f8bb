#include <QJsonArray>

#include "model/onnx_file.h"
#include "model/system/files.h"
#include "tests/app/program.h"
#include "tests/support/memory_samples.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"

namespace fusescope {

class MemoryCommandTest : public test::ProgramTest {
  Q_OBJECT

 public:
  MemoryCommandTest() : ProgramTest("fusescope ") {}

 private slots:
  void initTestCase() { m_folder.saved(test::modelWithSkip()); }

  void saysWhatMakesThePeak() {
    const QJsonValue result = json("memory model.onnx --all --measure -o map.svg");
    const QJsonValue memory = result["memory"];
    QCOMPARE(memory["counts"].toString(), "arena");
    QCOMPARE(memory["counted"], memory["host"]["arena"]);
    QCOMPARE_LE(memory["lower_bound"].toInt(), memory["counted"].toInt());
    QCOMPARE(memory["host"]["inputs"].toInt(), 4 * 64 * 64 * 4);
    QCOMPARE_GT(memory["host"]["measured"].toInt(), 0);
    QCOMPARE_GE(memory["at_peak"][0]["bytes"].toInt(), 32 * 64 * 64 * 4);
    QCOMPARE_GT(result["blocks"].toArray().size(), memory["at_peak"].toArray().size());
    QVERIFY(contentsOf("map.svg").contains("&lt;b&gt;skip&amp;"));
    QVERIFY(shell("memory model.onnx --total-memory").out.contains("Counting the total"));
  }

  void theLeastForAModelWithStepsFits() {
    writeModel(test::withSeededWeights(test::modelOf(R"(
        g (float[1,4,64,64] x, float[32,4,1,1] u, float[32,32,3,3] v, float[4,32,1,1] w) => (float[1,4,64,8] y) <int64[1] k = {8}> {
          a = Conv(x, u)  b = Conv<pads=[1,1,1,1]>(a, v)  c = Conv(b, w)  t, i = TopK(c, k)  y = Neg(t) })")),
               m_folder / "steps.onnx");
    const test::Answer missed = shell("run steps.onnx --memory-budget 1");
    QCOMPARE(missed.status, 1);
    const QString least = missed.err.section("(a budget of ", 1).section(')', 0, 0);
    const int bytes = json("profile steps.onnx --runs 1 --memory-budget " + least)["activation_bytes"].toInt();
    QCOMPARE_LE(bytes, least.chopped(3).toInt() * 1024);
    QCOMPARE_LT(bytes, json("profile steps.onnx --runs 1")["activation_bytes"].toInt() / 2);
  }

  void aMissedBudgetExitsOneAndNamesOneThatFits() {
    const test::Answer missed = shell("memory model.onnx --memory-budget 1KiB --json missed.json");
    QCOMPARE(missed.status, 1);
    const QJsonValue result = QJsonDocument::fromJson(contentsOf("missed.json").toUtf8()).object();
    QVERIFY(!result["memory"]["fits"].toBool());
    QVERIFY2(missed.err.contains(result["failure"].toString("no failure")), qPrintable(missed.err));
    QCOMPARE(shell("memory model.onnx --memory-budget " + QString::number(result["memory"]["counted"].toInt())).status,
             0);

    const test::Answer exported = shell("optimize model.onnx --memory-budget 1KiB --no-verify -o small.onnx");
    QCOMPARE(exported.status, 1);
    QCOMPARE(exported.err, missed.err);
    QVERIFY(!std::filesystem::exists(m_folder / "small.onnx"));
  }

  void measuresCostsAndTheTradeoff() {
    const QJsonValue result = json("memory model.onnx --runs 3 --costs --chart tradeoff.svg");
    QCOMPARE(result["costs"][0]["strategy"].toString(), "reuse-buffers");
    QCOMPARE(result["costs"][0]["with_ms"]["runs"].toInt(), 3);
    QCOMPARE(result["tradeoff"][0]["counted"], result["memory"]["counted"]);
    QCOMPARE_LE(result["tradeoff"][1]["counted"].toInt(), result["tradeoff"][1]["budget"].toInt(-1));
    QVERIFY(contentsOf("tradeoff.svg").contains(">no budget<"));
  }

  void profilesAndReportsHaveItToo() {
    const QJsonValue result = json("profile model.onnx --runs 3 --no-gains --report r.html --report r.md");
    QCOMPARE(result["memory"]["host"]["measured"], result["resident_bytes"]);
    QCOMPARE_GT(result["memory"]["lower_bound"].toInt(), 0);
    const QString page = contentsOf("r.html");
    QVERIFY(page.contains(">Lower bound<") && page.contains("&lt;b&gt;skip&amp;") && !page.contains("<b>skip"));
    QVERIFY(contentsOf("r.md").contains("## Memory") && contentsOf("r.md").contains("needs our runtime"));
  }

  void dumpsTheEstimateAndTheMap() {
    QCOMPARE(shell("run model.onnx --set compiler::debug_memory_consumption --debug-dir dumped").status, 0);
    QVERIFY(contentsOf("dumped/memory.txt").contains("<b>skip&"));
    QVERIFY(contentsOf("dumped/memory.svg").contains(">Lower bound<"));
  }

  void itsPicturesReplaceNoOtherFile() {
    std::filesystem::create_directory(m_folder / "models");
    m_folder.saved(test::modelWithSkip(), "models/one.onnx");
    QCOMPARE(shell("memory --model-path models -o each.svg").status, 0);
    QVERIFY(contentsOf("one.each.svg").contains(">Lower bound<"));

    writeFile(m_folder / "sample.png", "a picture");
    const test::Answer answer = shell("memory model.onnx --inputs sample.png --chart sample.png");
    QCOMPARE(answer.status, 2);
    QVERIFY2(answer.err.contains("would overwrite a sample"), qPrintable(answer.err));
  }

  void saysWhyThereIsNoMap() {
    const test::Answer answer = shell("memory model.onnx --backend onnxruntime");
    QCOMPARE(answer.status, 2);
    QVERIFY2(answer.err.contains("our own back ends"), qPrintable(answer.err));
  }
};

FUSESCOPE_TEST(MemoryCommandTest)

}  // namespace fusescope

#include "memory_command_test.moc"
