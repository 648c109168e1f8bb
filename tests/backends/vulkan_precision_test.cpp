#include <QTest>
#include <ranges>

#include "model/lowering.h"
#include "optimizer/options.h"
#include "optimizer/rewrite/rewrite.h"
#include "tests/backends/vulkan_bench.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope::test {

/// Each precision on the device, against the evaluator's run of the same retyped graph.
class VulkanPrecisionTest : public QObject {
  Q_OBJECT

  static QString emulationsIn(const Plan& plan) {
    std::set<std::string> all(std::from_range, plan.clusters | std::views::transform(&Cluster::emulation));
    all.erase("");
    return QString::fromStdString(joined(all, "; ", std::identity()));
  }

  VulkanBench m_full;
  VulkanBench m_minimal{{.restrict = toTheMinimum}};

 private slots:
  void cleanup() { QCOMPARE(m_full.takeMessages() + m_minimal.takeMessages(), ""); }

  void runsWhollyOnTheDevice_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("precision");
    QTest::addColumn<QString>("scales");
    QTest::addColumn<double>("tolerance");    // a rounding that goes the other way
    QTest::addColumn<double>("weightShare");  // of the bytes in fp32, on the device

    // One product in each, as a software device takes a second to compile it.
    const QString windows =
        R"(g (float[1,32,4,4] x, float[32,32,3,3] v, float[32] b, float[32,1,3,3] d) => (float[] y) {
      c = Conv<pads=[1,1,1,1]>(x, v, b)  r = Relu(c)  y = Conv<group=32, pads=[1,1,1,1]>(r, d) })";
    const QString table = R"(g (int64[16] x, float[300,64] table, float[64,32] w) => (float[] y) {
      e = Gather(table, x)  y = MatMul(e, w) })";
    const QString pixel = "g (float[1,64,1,1] x, float[64,64,1,1] w) => (float[] y) { y = Conv(x, w) }";
    const QString row = "g (float[1,64] x, float[64,64] w) => (float[] y) { y = MatMul(x, w) }";
    QTest::newRow("fp16") << table << "fp16" << "auto" << 2e-3 << 0.52;
    QTest::newRow("bf16") << row << "bf16" << "auto" << 1.6e-2 << 0.52;
    QTest::newRow("static int8") << windows << "int8" << "static" << 1e-2 << 0.3;
    QTest::newRow("dynamic int8") << table << "int8" << "dynamic" << 1e-2 << 0.3;
    QTest::newRow("int8 weights") << pixel << "int8-weights" << "auto" << 1e-5 << 0.3;
    QTest::newRow("int4 weights") << row << "int4-weights" << "auto" << 1e-5 << 0.2;
  }
  void runsWhollyOnTheDevice() {
    QFETCH(QString, graph);
    QFETCH(QString, precision);
    QFETCH(QString, scales);
    QFETCH(double, tolerance);
    QFETCH(double, weightShare);
    const Model model = withSeededWeights(modelOf(graph.toStdString(), 21));
    const std::vector<Tensor> inputs = seededInputs(model);
    Recipe recipe = onVulkan();
    const auto wideBytes = static_cast<double>(makePlan(model, recipe, avx2)->weightBytes);
    setOption(recipe, "precision", precision.toStdString());
    setOption(recipe, "scales", scales.toStdString());
    setOption(recipe, "ranges", "x=-1:1;c=-20:20;r=0:20;y=-30:30");
    const std::vector<Tensor> want = evaluateModel(rewrite(model, recipe).model, inputs);

    for (VulkanBench* bench : {&m_full, &m_minimal}) {
      const VulkanBench::Run run = bench->run(model, inputs, recipe);
      QVERIFY2(!run.clusters().contains(" on "), qPrintable(run.clusters()));
      QCOMPARE_LT(relativeError(run.outputs, want), tolerance);
      QCOMPARE_LT(static_cast<double>(run.executable->deviceUse().weightBytes), weightShare * wideBytes);
      QCOMPARE_LT(static_cast<double>(run.plan->weightBytes), weightShare * wideBytes);

      const bool hasDots = run.property("int8 dot products") == "yes";
      const bool hasHalves =
          run.property("Cooperative matrices") != "no" && run.property("float16 arithmetic") == "yes";
      QCOMPARE(run.code().contains("dotPacked4x8"), precision == "int8" && hasDots);
      QCOMPARE(run.code().contains("coopMatMulAdd"), precision == "fp16" && hasHalves);
      const bool isEmulated =
          precision == "bf16" || (precision == "int8" && !hasDots) || (precision == "fp16" && !hasHalves);
      QCOMPARE(emulationsIn(*run.plan).left(4), isEmulated ? precision : "");
    }
  }

  void labelsWhatARegionEmulates() {
    const Model model = withSeededWeights(modelOf(R"(g (float16[1,32] x, float16[32,32] w) => (int64[] y) {
      p = MatMul(x, w)  y = NonZero(p) })"));
    QCOMPARE(emulationsIn(*m_minimal.run(model, seededInputs(model)).plan), "fp16 is computed in fp32 and rounded");
  }
};

FUSESCOPE_TEST(VulkanPrecisionTest)

}  // namespace fusescope::test

#include "vulkan_precision_test.moc"
