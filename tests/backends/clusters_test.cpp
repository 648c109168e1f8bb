#include <QTest>
#include <random>

#include "model/lowering.h"
#include "optimizer/dfp/rules.h"
#include "optimizer/schedule.h"
#include "tests/backends/collisions.h"
#include "tests/backends/running.h"
#include "tests/support/models.h"
#include "tests/support/random_layers.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope::test {
namespace {

constexpr double tolerance = 2e-5;

QString summariesOf(const Plan& plan) {
  return QString::fromStdString(joined(plan.clusters, " | ", [](const Cluster& cluster) { return cluster.summary; }));
}

}  // namespace

/// Clusters form as they should, and compute what the evaluator does.
class ClustersTest : public QObject {
  Q_OBJECT

 private slots:
  void matchTheEvaluator_data() {
    QTest::addColumn<QString>("graph");  // every input after the first becomes a weight
    QTest::addColumn<QString>("clusters");
    QTest::newRow("a residual epilogue")
        << "g (float[2,16,7,5] x, float[16,16,3,3] w, float[16] b) => (float[2,16,7,5] y)"
           "{ c = Conv<pads=[1,1,1,1]>(x, w, b)  s = Add(c, x)  y = Relu(s) }"
        << "Conv + Add + Relu";
    QTest::newRow("padding tested at each tap, strided and dilated")
        << "g (float[1,3,11,9] x, float[17,3,1,1] u, float[21,17,3,2] w) => (float[1,21,h,w] y)"
           "{ a = Conv(x, u)  y = Conv<pads=[2,1,1,0], strides=[2,1], dilations=[1,2]>(a, w) }"
        << "Conv | Conv";
    QTest::newRow("grouped, then depthwise")
        << "g (float[1,8,6,6] x, float[20,4,3,3] u, float[20,1,5,5] w) => (float[1,20,4,4] y)"
           "{ a = Conv<group=2>(x, u)  r = Relu(a)  d = Conv<group=20, pads=[2,2,2,2]>(r, w)  y = Tanh(d) }"
        << "Conv + Relu | Conv + Tanh";
    QTest::newRow("transposed convolutions")
        << "g (float[1,6,5,4] x, float[6,9,2,2] u, float[9,5,3,3] w, float[5] b) => (float[1,5,h,w] y)"
           "{ a = ConvTranspose<strides=[2,2]>(x, u)  r = Relu(a)  y = ConvTranspose<strides=[2,2], pads=[1,1,1,1]>(r, "
           "w, b) }"
        << "ConvTranspose + Relu | ConvTranspose";
    QTest::newRow("an epilogue through views")
        << "g (float[3,10,12] x, float[12,18] w) => (float[3,2,10,9] y) <int64[4] s = {3,10,2,9}>"
           "{ m = MatMul(x, w)  r = Reshape(m, s)  t = Transpose<perm=[0,2,1,3]>(r)  g = Sigmoid(t)  y = Mul(t, g) }"
        << "MatMul + Swish";
    QTest::newRow("a product of two activations") << "g (float[2,13,9] x) => (float[2,13,13] y) { t = "
                                                     "Transpose<perm=[0,2,1]>(x)  m = MatMul(x, t)  y = Softmax(m) }"
                                                  << "MatMul | Softmax";
    QTest::newRow("an output in the middle")
        << "g (float[5,8] x, float[8,8] w) => (float[5,8] m, float[5,8] y) { m = MatMul(x, w)  y = Relu(m) }"
        << "MatMul | Relu";
    QTest::newRow("pooling with halos")
        << "g (float[1,2,37,9] x) => (float[1,2,h,w] y) { e = Exp(x)  a = AveragePool<kernel_shape=[3,3], "
           "pads=[1,1,1,1]>(e)"
           "  r = Neg(a)  y = MaxPool<kernel_shape=[3,2], strides=[2,1], pads=[1,0,1,0]>(r) }"
        << "Exp + AveragePool + Neg + MaxPool";
    QTest::newRow("normalizing and reducing")
        << "g (float[19,37] x, float[37] g) => (float[19,1] y) <int64[1] last = {1}>"
           "{ t = Tanh(x)  n = LayerNormalization(t, g)  s = Softmax(n)  y = ReduceMax(s, last) }"
        << "Tanh + LayerNormalization + Softmax + ReduceMax";
    QTest::newRow("concatenations that share their start")
        << "g (float[1,3,5,5] x, float[4,3,1,1] u, float[5,4,1,1] v, float[6,9,1,1] w, float[7,15,1,1] z) => "
           "(float[1,7,5,5] y)"
           "{ a = Conv(x, u)  b = Conv(a, v)  ab = Concat<axis=1>(a, b)  c = Conv(ab, w)"
           "  abc = Concat<axis=1>(a, b, c)  y = Conv(abc, z) }"
        << "Conv | Conv | Conv | Conv";
    QTest::newRow("a split read in place")
        << "g (float[7,20] x, float[10,6] w) => (float[7,6] y, float[7,10] z)"
           "{ a, b = Split<axis=1, num_outputs=2>(x)  y = MatMul(b, w)  z = Relu(a) }"
        << "MatMul | Relu";
    QTest::newRow("a bidirectional LSTM")
        << "g (float[4,2,5] x, float[2,24,5] w, float[2,24,6] r, float[2,48] b) => (float[4,2,2,6] y, float[2,2,6] h)"
           "{ s, c = LSTM<hidden_size=6, direction=\"bidirectional\">(x, w, r, b)  y = Neg(s)  h = Neg(c) }"
        << "LSTM | Neg | Neg";
    QTest::newRow("half precision rounds after each node")
        << "g (float[50] x) => (float[50] y) { h = Cast<to=10>(x)  s = Mul(h, h)  t = Add(s, h)  y = Cast<to=1>(t) }"
        << "Cast + Mul + Add + Cast";
  }
  void matchTheEvaluator() {
    QFETCH(const QString, graph);
    QFETCH(const QString, clusters);
    const Model model = withSeededWeights(modelOf(graph.toStdString()));
    const std::vector<Tensor> inputs = seededInputs(model);
    const std::vector<Tensor> expected = evaluateModel(model, inputs);
    QCOMPARE(summariesOf(*makePlan(model, {}, avx2)), clusters);

    const std::vector<std::pair<Recipe, Target>> settings{{{}, avx2},
                                                          {{.heavyKernels = HeavyKernels::Generated}, avx512},
                                                          {{.heavyKernels = HeavyKernels::OneDnn}, avx2},
                                                          {{.fusionOff = {"all"}}, neon}};
    for (const auto& [recipe, target] : settings) {
      const PlanPtr plan = makePlan(model, recipe, target);
      const double error = relativeError(runPlan(plan, inputs, {.checks = target != avx2}), expected);
      QVERIFY2(error < tolerance, formatted("{}\n{}", error, toString(*plan->schedule)).c_str());
    }
  }

  void tilesTakeThePlaceOfTensors() {
    const Model model = modelOf(
        "g (float[1,1,512,512] x) => (float[1,1,256,256] y)"
        "{ e = Exp(x)  y = MaxPool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>(e) }");
    const PlanPtr plan = makePlan(model, {}, avx2);
    QCOMPARE(plan->clusters.size(), 1);
    const Cluster::Buffer& tile = plan->clusters[0].buffers.front();
    QCOMPARE(tile.halo, (Extents{0, 0, 1, 0}));
    QCOMPARE_LT(plan->activationBytes, 512 * 512 * 4 / 2);
    QCOMPARE_GT(makePlan(model, {.fusionOff = {"loop-nests", "depth-first"}}, avx2)->activationBytes, 512 * 512 * 4);
    const std::vector<Tensor> inputs = seededInputs(model);
    QCOMPARE_LT(relativeError(runPlan(plan, inputs, {.checks = true}), evaluateModel(model, inputs)), tolerance);
  }

  void sayWhyFusionStops() {
    const Model model = withSeededWeights(
        modelOf("g (float[5,8] x, float[8,8] w) => (float[5,8] m, float[5,8] y) { m = MatMul(x, w)  y = Relu(m) }"));
    const PlanPtr plan = makePlan(model, {}, avx2);
    QCOMPARE(plan->clusters[0].boundary, "not fused: 'm' is also a graph output");
    QVERIFY(std::ranges::any_of(plan->decisions, [](const Decision& decision) {
      return decision.rule == dfp::epilogues.name && !decision.applied && decision.nodes == std::vector{NodePath{{0}}};
    }));
  }

  void randomGraphsUnderRandomRecipes() {
    const int graphs = layerGraphsToTry(80);
    for (int seed = 0; seed < graphs; ++seed) {
      std::mt19937 random(seed);
      Recipe recipe{.heavyKernels = random() % 4 == 0 ? HeavyKernels::OneDnn : HeavyKernels::Auto};
      for (const dfp::Rule& rule : dfp::rules) {
        if (random() % 6 == 0) recipe.fusionOff.emplace(rule.name);
      }
      const Model model = randomModel(seed);
      const PlanPtr plan = makePlan(model, recipe, std::array{avx2, avx512, neon}.at(random() % 3));
      const std::string context = formatted("seed {}\n{}\n{}", seed, randomGraph(seed), toString(*plan->schedule));
      QVERIFY2(!buffersCollide(*plan->schedule), context.c_str());
      const std::vector<Tensor> inputs = seededInputs(model, seed);
      const double error =
          relativeError(runPlan(plan, inputs, {.checks = seed % 2 == 0}), evaluateModel(model, inputs));
      QVERIFY2(error < 1e-4, formatted("{} at {}", error, context).c_str());
    }
  }
};

FUSESCOPE_TEST(ClustersTest)

}  // namespace fusescope::test

#include "clusters_test.moc"
