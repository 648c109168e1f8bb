#include <QTest>
#include <algorithm>

#include "backends/cpu/codegen/kernel_source.h"
#include "model/lowering.h"
#include "optimizer/schedule.h"
#include "tests/backends/running.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope::test {

/// Tensors change their order in squares of vectors.
class TurningTest : public QObject {
  Q_OBJECT

  static double errorOn(const Target& target, const Model& model) {
    const std::vector<Tensor> inputs = seededInputs(model);
    return relativeError(runPlan(makePlan(model, {}, target), inputs, {.checks = true}), evaluateModel(model, inputs));
  }

 private slots:
  void anySizeAndTypeIsTransposed() {
    for (const char* type : {"float", "float16", "uint8", "int64", "double", "bool"}) {
      for (const auto& [rows, columns] : {std::pair(32, 48), {37, 17}, {16, 5}, {3, 70}}) {
        const Model model = modelOf(formatted(
            "g ({0}[2,{1},{2}] x) => ({0}[2,{2},{1}] y) {{ y = Transpose<perm=[0,2,1]>(x) }}", type, rows, columns));
        for (const Target& target : {avx2, avx512, neon}) QCOMPARE(errorOn(target, model), 0.0);
      }
    }
  }

  void aLargeResultIsCopiedOut_data() {
    QTest::addColumn<QString>("graph");
    QTest::newRow("pointwise")
        << "g (float[1,4,32,32] x, float[40,4,1,1] w) => (float[1,40,32,32] y) { y = Conv(x, w) }";
    QTest::newRow("a batch of odd sizes, from many channels")
        << "g (float[2,19,27,37] x, float[21,19,3,3] w) => (float[2,21,27,37] y) { c = Conv<pads=[1,1,1,1]>(x, w)  y = "
           "Relu(c) }";
    QTest::newRow("also read inside")
        << "g (float[1,4,32,32] x, float[40,4,1,1] w) => (float[1,40,32,32] y, float[1,40,1,1] m)"
           "{ y = Conv(x, w)  m = GlobalMaxPool(y) }";
    QTest::newRow("through a view")
        << "g (float[600,8] x, float[8,64] w) => (float[64,600] y) { p = MatMul(x, w)  y = Transpose(p) }";
  }
  void aLargeResultIsCopiedOut() {
    QFETCH(const QString, graph);
    const Model model = withSeededWeights(modelOf(graph.toStdString()));
    for (const Target& target : {avx2, avx512, neon}) {
      QCOMPARE_LT(errorOn(target, model), 2e-5);
      const PlanPtr plan = makePlan(model, {}, target);
      const Schedule& schedule = *plan->schedule;
      const auto writer = std::ranges::find_if(schedule.kernels, [&](const Kernel& launch) {
        return std::ranges::contains(launch.writes, schedule.program.outputs[0]);
      });
      QVERIFY(std::holds_alternative<LoopNest>(writer->work));
    }
  }

  void aCopyStoresWholeLines() {
    const PlanPtr plan = makePlan(modelOf("g (float[32,48] x) => (float[48,32] y) { y = Transpose(x) }"), {}, avx512);
    const std::string code = cpu::KernelSource(*plan, plan->schedule->kernels.at(0), {}).text();
    QCOMPARE_GE(QString::fromStdString(code).count("store <16 x float>"), 16);
  }
};

FUSESCOPE_TEST(TurningTest)

}  // namespace fusescope::test

#include "turning_test.moc"
