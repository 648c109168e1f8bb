#include <QJsonArray>

#include "model/system/files.h"
#include "optimizer/recipe.h"
#include "profiler/tuning/knowledge.h"
#include "tests/app/program.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"

namespace fusescope {

/// Tuning, the roofline and advice, from the real program. Nothing here depends on how long anything takes.
class SpeedCommandsTest : public test::ProgramTest {
  Q_OBJECT

  Model m_model = test::withSeededWeights(test::modelOf(R"(
      g (float[512,64] x, float[64,64] w) => (float[512,64] y, float[512,64] debug)
      { debug = MatMul(x, w)  y = Relu(debug) })"));

 public:
  SpeedCommandsTest() : ProgramTest("FUSESCOPE_KNOWLEDGE=known fusescope ") {}

 private slots:
  void initTestCase() { m_folder.saved(m_model); }

  void tunesAndResumes_data() {
    QTest::addColumn<QString>("flags");
    QTest::newRow("the CPU") << " --threads 2";
    QTest::newRow("Vulkan") << " --backend vulkan --device llvmpipe";
  }
  void tunesAndResumes() {
    QFETCH(const QString, flags);
    const QString tune =
        "tune model.onnx --time-limit 100 --tune-patience 1 --tune-max-runs 3 --tune-kinds blocking" + flags;
    const QJsonValue first = json(tune + " -o tuned.json");
    QCOMPARE(first["searches"][0]["ending"].toString(), "complete");
    QCOMPARE_GT(first["searches"][0]["candidates"].toInt(), 0);
    QCOMPARE(first["searches"][0]["refused"].toArray().size(), 0);
    QCOMPARE(std::ssize(readRecipe(m_folder / "tuned.json").tuning.choices), first["choices"].toObject().size());
    QCOMPARE(shell("profile model.onnx --recipe tuned.json --runs 3 --check").status, 0);
    QCOMPARE(json(tune + " --reload")["warnings"].toArray().size(), 0);
    QVERIFY(shell(tune + " --reload --fusion-off gelu").err.contains("there is no search to resume"));
  }

  void anotherModelUsesTheKnowledge() {
    const Recipe recipe{.threads = 1};
    const PlanPtr plan = makePlan(m_model, recipe, Target::host(1));
    const auto knob =
        std::ranges::find_if(plan->knobs, [](const Knob& each) { return each.key.starts_with("implementation"); });
    KnowledgeBase(m_folder / "known").learn(KnowledgeBase::deviceOf(recipe.running, 1), {{knob->key, "onednn"}});
    m_folder.saved(test::withSeededWeights(test::modelOf(R"(
        g (float[512,64] other, float[64,64] v) => (float[512,64] z) { z = MatMul(other, v) })")),
                   "other.onnx");
    const auto kernelWith = [&](const QString& flags) {
      return json("run other.onnx " + flags)["clusters"][0]["implementation"].toString();
    };
    QCOMPARE(kernelWith("--threads 1 --use-knowledge"), "oneDNN");
    QVERIFY(kernelWith("--threads 1").startsWith("generated"));
  }

  void drawsAndReportsTheRoofline() {
    const QJsonValue result =
        json("profile model.onnx --runs 3 --advice --roofline roof.svg --report report.html --no-gains");
    QCOMPARE_GT(result["roofline"]["peak_gflops"]["fp32"].toDouble(), 0);
    QCOMPARE(result["roofline"]["points"].toArray().size(), 2);
    QCOMPARE(result["roofline"]["points"][0]["operations"].toDouble(), 2.0 * 512 * 64 * 64);
    QCOMPARE(result["roofline"]["points"][1]["bound"].toString(), "memory");
    QVERIFY(contentsOf("roof.svg").contains(">Compute-bound<"));
    QVERIFY(contentsOf("report.html").contains(">Roofline<") && contentsOf("report.html").contains(">Advice<"));
  }

  void aRooflineReplacesNoOtherFile() {
    std::filesystem::create_directory(m_folder / "models");
    m_folder.saved(m_model, "models/one.onnx");
    QCOMPARE(shell("profile --model-path models --runs 3 --roofline roof.svg").status, 0);
    QVERIFY(contentsOf("one.roof.svg").contains(">Compute-bound<"));

    writeFile(m_folder / "sample.png", "a picture");
    const test::Answer answer = shell("profile model.onnx --inputs sample.png --roofline sample.png");
    QCOMPARE(answer.status, 2);
    QVERIFY2(answer.err.contains("--roofline"), qPrintable(answer.err));
  }

  void coloursByWhatBounds() {
    QCOMPARE(shell("render model.onnx --runs 3 --colour-by bound -o bound.svg").status, 0);
    QVERIFY(contentsOf("bound.svg").contains(">Bound by<") && contentsOf("bound.svg").count(">memory<") >= 2);
  }

  void onnxRuntimeHasNeither() {
    for (const char* command : {"profile model.onnx --runs 3 --roofline roof.svg", "tune model.onnx"}) {
      const test::Answer answer = shell(command + QString(" --backend onnxruntime"));
      QCOMPARE(answer.status, 2);
      QVERIFY2(answer.err.contains("our own back ends"), qPrintable(answer.err));
    }
  }
};

FUSESCOPE_TEST(SpeedCommandsTest)

}  // namespace fusescope

#include "speed_commands_test.moc"
