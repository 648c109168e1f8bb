#include <QTest>
#include <algorithm>

#include "model/hierarchy/modules.h"
#include "model/lowering.h"
#include "optimizer/rewrite/rewrite.h"
#include "optimizer/schedule.h"
#include "tests/backends/running.h"
#include "tests/support/models.h"
#include "tests/support/recipes.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope::test {

/// How a training step is planned.
class TrainingTest : public QObject {
  Q_OBJECT

  static Recipe trainingWith(const QString& options = {}) {
    return withSettings({.edits = {.training = true}}, options);
  }

  /// The phase of each heavy cluster that `matches`, by its first letter.
  static QString phasesOf(const Plan& plan, const std::function<bool(const Cluster&)>& matches) {
    QString letters;
    for (const Cluster& cluster : plan.clusters) {
      if (cluster.macs > 0 && matches(cluster)) letters += QString("fdw")[std::to_underlying(cluster.phase)];
    }
    return letters;
  }

  [[nodiscard]] double errorOf(const PlanPtr& plan) const {
    const Model step = applyEdits(m_model, trainingWith().edits);
    const std::vector<Tensor> inputs = seededInputs(step);
    return relativeError(runPlan(plan, inputs, {.checks = true}), evaluateModel(step, inputs));
  }

  Model m_model = withSeededWeights(modelOf(R"(
    g (float[4,8,24,24] x, float[8,8,3,3] u, float[16,8,3,3] v, float[16,4] m) => (float[4,4] y) {
      ["/stem/Conv"] a = Conv<pads=[1,1,1,1]>(x, u)
      ["/down/Conv"] b = Conv<strides=[2,2], pads=[1,1,1,1]>(a, v)
      p = GlobalAveragePool(b)  f = Flatten(p)
      ["/head/MatMul"] y = MatMul(f, m)
    })"));

 private slots:
  void aLayersGradientsAreContractionsSideBySide() {
    const PlanPtr plan = makePlan(m_model, trainingWith(), avx2);
    const auto isInTiles = [](const Cluster& cluster) { return cluster.implementation.contains("register tile"); };
    QCOMPARE(phasesOf(*plan, isInTiles), "fffwdwddddw");
    QCOMPARE(phasesOf(*makePlan(m_model, {}, avx2), isInTiles), "fff");
  }

  void aFilterGradientNeedsLittleScratchMemory() {
    const PlanPtr plan = makePlan(m_model, trainingWith(), avx2);
    constexpr std::int64_t wholePanel = sizeof(float) * 4 * 24 * 24 * 8;
    for (const Kernel& launch : plan->schedule->kernels) {
      if (std::holds_alternative<Contraction>(launch.work) &&
          plan->clusters[launch.cluster].phase == Cluster::Phase::FilterGradient)
        QCOMPARE_LT(launch.scratchBytes, wholePanel / 2);
    }
    QCOMPARE_LT(errorOf(plan), 2e-5);
  }

  void gradientsHaveABlockAndKnowTheirLayers() {
    const PlanPtr plan = makePlan(m_model, trainingWith(), avx2);
    const Modules modules = modulesOf(*plan->model.graph, *m_model.graph);
    QStringList blocks;
    for (const auto& [node, module] : std::views::zip(plan->model.graph->nodes, modules.ofNode)) {
      if (node.is("Conv")) blocks << QString::fromStdString(modules.all[module].name + node.origins.at(0).toString());
    }
    blocks.removeDuplicates();
    QCOMPARE(blocks.join(' '), "stem0 down1 gradients/down1 gradients/stem0");
  }

  void ranksApplyToTheirPass_data() {
    QTest::addColumn<QString>("options");
    QTest::addColumn<QString>("inLibrary");
    QTest::newRow("inference") << "heuristic::dnnl::conv::inf=1" << "";
    QTest::newRow("forward") << "heuristic::dnnl::conv::fwd=1" << "ff";
    QTest::newRow("data") << "heuristic::dnnl::conv::bwd=1" << "dddd";
    QTest::newRow("filter") << "heuristic::dnnl::conv::fil=1" << "ww";
    QTest::newRow("a linear layer's filter") << "heuristic::dnnl::linear::fil=1" << "w";
    QTest::newRow("outranked") << "ranks=onednn:*:fil=2,generated:Conv:fil=1" << "w";
  }
  void ranksApplyToTheirPass() {
    QFETCH(const QString, options);
    QFETCH(const QString, inLibrary);
    const PlanPtr plan = makePlan(m_model, trainingWith(options), avx2);
    QCOMPARE(phasesOf(*plan, [](const Cluster& cluster) { return cluster.implementation.contains("oneDNN"); }),
             inLibrary);
    QCOMPARE_LT(errorOf(plan), 2e-5);
  }

  void convolutionsAreNarrowedOnlyIfThatIsAllowed() {
    Target target = avx512;
    target.hasBf16Products = true;
    const auto isNarrow = [](const Cluster& cluster) { return cluster.precision == "bf16"; };
    const QString ranks = "ranks=bfloat16:*:fwd=1,bfloat16:*:bwd=1,bfloat16:*:fil=1";
    const QString allowed = " autotuning::allow_lower_precision_training=true";
    QCOMPARE(phasesOf(*makePlan(m_model, trainingWith(ranks), target), isNarrow), "");
    QCOMPARE(phasesOf(*makePlan(m_model, trainingWith(ranks + allowed), avx512), isNarrow), "");

    const PlanPtr offered = makePlan(m_model, trainingWith(allowed), target);
    QCOMPARE(phasesOf(*offered, isNarrow), "");
    QCOMPARE(std::ranges::count_if(offered->knobs, [](const Knob& knob) { return knob.values.back() == "bfloat16"; }),
             8);

    const PlanPtr plan = makePlan(m_model, trainingWith(ranks + allowed), target);
    QCOMPARE(phasesOf(*plan, isNarrow), "ffwddddw");
    const double error = errorOf(plan);
    QCOMPARE_GT(error, 1e-4);
    QCOMPARE_LT(error, 2e-2);
  }

  void anyWindowMayBeNarrowed_data() {
    QTest::addColumn<int>("batch");
    QTest::addColumn<int>("taps");
    QTest::addColumn<int>("stride");
    for (const int batch : {1, 3}) {
      for (const auto& [taps, stride] : {std::pair(1, 1), {1, 2}, {3, 1}, {3, 2}})
        QTest::addRow("batch %d, %d taps, stride %d", batch, taps, stride) << batch << taps << stride;
    }
  }
  void anyWindowMayBeNarrowed() {
    QFETCH(const int, batch);
    QFETCH(const int, taps);
    QFETCH(const int, stride);
    const Model model = withSeededWeights(
        modelOf(formatted("g (float[{0},9,13,11] x, float[9,1,1] b, float[11,9,{1},{1}] w) => (float[] y)"
                          "{{ s = Add(x, b)  y = Conv<strides=[{2},{2}], auto_pad=\"SAME_LOWER\">(s, w) }}",
                          batch, taps, stride)));
    Target target = avx512;
    target.hasBf16Products = true;
    const Recipe recipe = trainingWith("narrow-training=true ranks=bfloat16:*:fwd=1,bfloat16:*:bwd=1,bfloat16:*:fil=1");
    const Model step = applyEdits(model, recipe.edits);
    const std::vector<Tensor> inputs = seededInputs(step);
    const double error =
        relativeError(runPlan(makePlan(model, recipe, target), inputs, {.checks = true}), evaluateModel(step, inputs));
    QCOMPARE_GT(error, 1e-4);
    QCOMPARE_LT(error, 2e-2);
  }
};

FUSESCOPE_TEST(TrainingTest)

}  // namespace fusescope::test

#include "training_test.moc"
