#include <QTest>
#include <cmath>
#include <random>

#include "model/kernel/evaluator.h"
#include "model/lowering.h"
#include "model/numeric.h"
#include "optimizer/arithmetic/passes.h"
#include "optimizer/sparsity/lowering.h"
#include "optimizer/sparsity/sparse_weights.h"
#include "tests/backends/vulkan_bench.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/recipes.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope {

/// Fast math, narrow sums and packed 2:4 weights.
class ArithmeticChoicesTest : public QObject {
  Q_OBJECT

  static Tensor resultOf(const Model& model, const Recipe& recipe, const std::vector<Tensor>& inputs) {
    return test::runPlan(makePlan(model, recipe, test::avx2), inputs).at(0);
  }

  /// With up to two elements left in each four along the axis of its weight `w`.
  static Model pruned(Model model, int axis, std::uint64_t seed) {
    Graph graph = *model.graph;
    Value& value = *std::ranges::find(graph.values, "w", &Value::name);
    const Tensor dense = value.weight.value_or(Tensor());
    std::vector<double> elements = dense.toDoubles();
    const std::int64_t stride = rowMajorStrides(dense.extents())[axis];
    std::mt19937_64 random(seed);
    for (std::int64_t first = 0; first < dense.size(); ++first) {
      if (first / stride % 4 != 0) continue;
      const std::array kept{random() % 5, random() % 5};
      for (std::uint64_t member = 0; member < 4; ++member) {
        if (!std::ranges::contains(kept, member)) elements[first + (member * stride)] = 0;
      }
    }
    value.weight = tensorOfReals(dense.type(), dense.extents(), elements);
    model.graph = std::make_shared<const Graph>(std::move(graph));
    return model;
  }

  test::VulkanBench m_vulkan;

 private slots:
  void fastFunctionsKeepTheirBounds_data() {
    QTest::addColumn<QString>("op");
    QTest::addColumn<double>("bound");
    QTest::newRow("exp") << "Exp" << 1.1e-4;
    QTest::newRow("log") << "Log" << 7e-5;
    QTest::newRow("erf") << "Erf" << 3.6e-4;
    QTest::newRow("tanh") << "Tanh" << 1.4e-3;
  }
  void fastFunctionsKeepTheirBounds() {
    QFETCH(QString, op);
    QFETCH(double, bound);
    const auto exact = [&](double x) {
      return op == "Exp" ? std::exp(x) : op == "Log" ? std::log(x) : op == "Erf" ? std::erf(x) : std::tanh(x);
    };
    std::vector<float> xs{0, 1, INFINITY, -INFINITY, NAN, 1e30F, -1e30F, 200, -200};
    for (int step = 0; step < 20'000; ++step) {
      const double size = op == "Log" ? std::exp((step - 10'000) * 0.008) : 87 * std::exp(step * -0.001);
      xs.append_range(std::array{static_cast<float>(size), static_cast<float>(-size)});
    }
    const Model model =
        test::modelOf(formatted("g (float[{0}] x) => (float[{0}] y) {{ y = {1}(x) }}", xs.size(), op.toStdString()));
    const std::vector inputs{Tensor::ofFloats({std::ssize(xs)}, xs)};
    const Tensor onCpu = resultOf(model, test::recipeWith({{"math", "fast"}}), inputs);
    const Tensor onDevice =
        m_vulkan.run(model, inputs, test::recipeWith({{"math", "fast"}}, test::onVulkan())).outputs[0];
    for (const Tensor* result : {&onCpu, &onDevice}) {
      double worst = 0;
      for (const auto& [x, got] : std::views::zip(xs, result->as<float>())) {
        const auto want = static_cast<float>(exact(x));
        if (std::isnormal(want) && std::abs(x) < 100 + (op == "Log" ? 1e38 : 0)) {
          QVERIFY(!std::isnan(got));
          worst = std::max<double>(worst, std::abs((got / want) - 1));
        } else {
          QVERIFY2(got == want || (std::isnan(got) && std::isnan(want)), formatted("{} at {}", got, x).c_str());
        }
      }
      QCOMPARE_LT(worst, bound);
      if (result == &onCpu) QCOMPARE_GT(worst, bound / 2);
    }
  }

  void choicesReachIntoFusedNodes() {
    const Model model = test::modelOf(R"(g (float[64] x) => (float[64] y) <float half = {0.5}, float one = {1},
        float root = {1.4142135}> { s = Div(x, root) [bell] e = Erf(s) p = Add(e, one) h = Mul(x, p) y = Mul(h, half) })");
    const std::vector<Tensor> inputs = test::seededInputs(model);
    const auto isFast = [&](const Recipe& recipe) {
      const PlanPtr plan = makePlan(model, recipe, test::avx2);
      const bool differs = test::relativeError(test::runPlan(plan, inputs), evaluateModel(model, inputs)) > 1e-5;
      return formatted("{} {} {}", plan->clusters.at(0).summary, plan->clusters[0].implementation.contains("fast math"),
                       differs);
    };
    QCOMPARE(isFast({}), "Gelu false false");
    QCOMPARE(isFast(test::recipeWith({{"math-of", "Erf=fast"}})), "Gelu true true");
    QCOMPARE(isFast(test::recipeWith({{"math-of", "Gelu=fast"}})), "Gelu true true");
    QCOMPARE(isFast(test::recipeWith({{"math-of", "ERF=fast"}})), "Gelu true true");
    QCOMPARE(isFast(test::recipeWith({{"math-of", "Gelu=exact"}, {"math-at", "fast@bell"}})), "Gelu true true");
    QCOMPARE(isFast(test::recipeWith({{"math", "fast"}, {"math-of", "Erf=exact"}})), "Gelu false false");
    VERIFY_FAILS(isFast(test::recipeWith({{"math-of", "Gelux=fast"}})), "did you mean 'Gelu'");
  }

  void narrowSumsOverflowWhereWideOnesDoNot() {
    const Model model =
        test::modelOf("g (float16[2, 64] x, float16[64, 8] w) => (float16[2, 8] y) { y = MatMul(x, w) }");
    std::vector<double> terms(128, 3000);
    for (std::size_t i = 0; i < terms.size(); ++i) terms[i] *= i % 64 < 32 ? 1 : -1;
    const std::vector inputs{tensorOfReals(ElementType::Float16, {2, 64}, terms),
                             tensorOfReals(ElementType::Float16, {64, 8}, std::vector(512, 1.0))};
    QCOMPARE(resultOf(model, {}, inputs).toDoubles(), std::vector(16, 0.0));
    QCOMPARE(resultOf(model, test::recipeWith({{"sums-of", "Conv=narrow"}}), inputs).toDoubles(), std::vector(16, 0.0));
    QCOMPARE(resultOf(model, test::recipeWith({{"sums-of", "MatMul=narrow"}, {"heavy-kernels", "onednn"}}), inputs)
                 .toDoubles(),
             std::vector<double>(16, INFINITY));
  }

  void narrowSumsRoundAfterEachTerm() {
    for (const ElementType type : {ElementType::Float16, ElementType::BFloat16}) {
      const Model model = test::modelOf(formatted(
          "g ({0}[3, 900] x) => ({0}[3, 1] y) <int64[1] last = {{1}}> {{ y = ReduceSum(x, last) }}", nameOf(type)));
      const std::vector<Tensor> inputs = test::seededInputs(model);
      std::vector<double> want(3);
      for (const auto& [place, term] : std::views::enumerate(inputs[0].toDoubles()))
        want[place / 900] = roundedTo(type, want[place / 900] + term);
      const Recipe narrow = test::recipeWith({{"sums", "narrow"}});
      QCOMPARE(resultOf(model, narrow, inputs).toDoubles(), want);
      QCOMPARE_NE(resultOf(model, {}, inputs).toDoubles(), want);
      QCOMPARE(
          m_vulkan.run(model, inputs, test::recipeWith({{"sums", "narrow"}}, test::onVulkan())).outputs[0].toDoubles(),
          want);

      Draft draft(*model.graph, narrow, test::avx2, lower(model));
      arithmetic::narrowSums(draft);
      QCOMPARE(kernel::evaluate(draft.schedule.program, inputs)[0].toDoubles(), want);
    }
  }

  void sparseWeightsStayPacked_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<int>("axis");
    QTest::newRow("product") << "g (float[9, 44] x, float[44, 37] w) => (float[9, 37] y) { y = MatMul(x, w) }" << 0;
    QTest::newRow("one row, turned")
        << "g (float[1, 64] x, float[20, 64] w) => (float[1, 20] y) { y = Gemm<transB=1>(x, w) }" << 1;
    QTest::newRow("convolution") << "g (float[1, 8, 7, 7] x, float[12, 8, 3, 3] w) => (float[1, 12, 7, 7] y) "
                                    "{ y = Conv<pads=[1, 1, 1, 1]>(x, w) }"
                                 << 1;
    QTest::newRow("halves") << "g (float16[2, 32] x, float16[32, 24] w) => (float16[2, 24] y) { y = MatMul(x, w) }"
                            << 0;
    QTest::newRow("bytes") << "g (uint8[2, 32] x, int8[32, 24] w) => (int32[2, 24] y) { y = MatMulInteger(x, w) }" << 0;
  }
  void sparseWeightsStayPacked() {
    QFETCH(QString, graph);
    QFETCH(int, axis);
    const Model dense = test::withSeededWeights(test::modelOf(graph.toStdString()));
    const Recipe packing = test::recipeWith({{"sparsity", "true"}});
    QVERIFY(findSparseWeights(dense).empty());
    QVERIFY(findSparseWeights(pruned(dense, 1 - axis, 1)).empty());

    const Model model = pruned(dense, axis, graph.size());
    const std::vector<Tensor> inputs = test::seededInputs(model);
    const std::vector<Tensor> want = evaluateModel(model, inputs);
    const double tolerance = want[0].type() == ElementType::Float16 ? 1e-3 : 1e-6;
    const SparseWeight found = findSparseWeights(model).at(0);
    QCOMPARE_LE(found.packedBytes * 8, found.denseBytes * 5);
    const PlanPtr plan = makePlan(model, packing, test::avx2);
    QCOMPARE(plan->weightBytes, found.packedBytes);
    QCOMPARE(plan->clusters.size(), 1);
    QVERIFY(plan->clusters[0].implementation.contains("2:4"));
    QVERIFY(std::ranges::contains(plan->decisions, sparsityRule, &Decision::rule));
    QCOMPARE_LT(test::relativeError(test::runPlan(plan, inputs), want), tolerance);

    const test::VulkanBench::Run run =
        m_vulkan.run(model, inputs, test::recipeWith({{"sparsity", "true"}}, test::onVulkan()));
    QCOMPARE(run.plan->weightBytes, found.packedBytes);
    QVERIFY2(!run.clusters().contains(" on "), qPrintable(run.clusters()));
    QCOMPARE_LT(test::relativeError(run.outputs, want), tolerance);
    QCOMPARE(m_vulkan.takeMessages(), "");
  }

  void packsTwoValuesAndTheirPlaces() {
    const PackedWeight form =
        packed(Tensor::ofFloats({16, 1}, std::array<float, 16>{5, 0, 7, 0, 0, 0, 0, 3, 0, 0, 1, 2, 0, 4, 0, 0}), 0);
    QCOMPARE(form.values.toDoubles(), (std::vector<double>{5, 7, 0, 3, 1, 2, 4, 0}));
    QCOMPARE(form.places.toIntegers(), (std::vector<std::int64_t>{0b1000'0100, 0b1001'1010}));
  }
};

FUSESCOPE_TEST(ArithmeticChoicesTest)

}  // namespace fusescope

#include "arithmetic_choices_test.moc"
