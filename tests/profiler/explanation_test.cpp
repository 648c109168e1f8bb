#include "profiler/explain/explanation.h"

#include <QTest>

#include "optimizer/rewrite/subnormals.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"

namespace fusescope {

/// On a roof and on times that are made up, so that every figure can be worked out by hand.
class ExplanationTest : public QObject {
  Q_OBJECT

  struct Case {
    Model model;
    Job job;
    Roofline roofline;
    std::vector<Finding> advice;

    /// Each cluster takes `milliseconds`.
    Case(Model original, const Recipe& recipe, double milliseconds)
        : model(std::move(original)), job{.recipe = recipe, .plan = makePlan(model, recipe, {})} {
      const Profile profile{.clusters{job.plan->clusters.size(), {milliseconds, "cpu"}}, .plan = job.plan};
      roofline = Roofline::of(profile, {.running = {.backend = "cpu"},
                                        .peaks = {{"fp32", 100}, {"int8", 400}},
                                        .levels = {{1 << 16, 100}, {1 << 20, 10}},
                                        .subnormalSlowdown = 21});
      SubnormalCounts subnormals;
      advice = adviceOn(job, model, profile, roofline, subnormals);
    }

    [[nodiscard]] std::string kinds() const { return joined(advice, " ", std::mem_fn(&Finding::kind)); }
    [[nodiscard]] Case remedied() const { return {model, advice.at(0).apply(job.recipe), 1}; }
  };

  static Model weighted(std::string_view graph) { return test::withSeededWeights(test::modelOf(graph)); }

  static Model product(int rows, int depth, int columns) {
    return weighted(formatted("g (float[{0},{1}] x, float[{1},{2}] w) => (float[{0},{2}] y) {{ y = MatMul(x, w) }}",
                              rows, depth, columns));
  }

 private slots:
  void aSquareProductIsComputeBound() {
    const Case square(product(96, 96, 96), {}, 0.1);
    const Roofline::Point& point = square.roofline.points.at(0);
    QCOMPARE(point.operations, 2.0 * 96 * 96 * 96);
    QCOMPARE(point.bytes, 3.0 * 96 * 96 * 4);
    QCOMPARE(point.share(), 2.0 * 96 * 96 * 96 / 100e6 / 0.1);
    QVERIFY(!point.isMemoryBound());
    QCOMPARE(square.kinds(), "");
  }

  void aFasterClusterRaisesThePeak() {
    const Case quick(product(200, 200, 200), {}, 0.1);
    QCOMPARE(quick.roofline.roof.peaks.at("fp32"), 2.0 * 200 * 200 * 200 / 1e6 / 0.1);
    QCOMPARE(quick.roofline.roof.peaks.at("int8"), 400.0);
  }

  void aReductionCountsWhatItReads() {
    const Case mean(weighted("g (float[1,8,30,30] x) => (float[1,8,1,1] y) { y = GlobalAveragePool(x) }"), {}, 1);
    QCOMPARE(mean.roofline.points.at(0).operations, 8.0 * 30 * 30);
  }

  void oneRowIsBoundByItsWeights() {
    const Case row(product(1, 1024, 1024), {}, 0.5);
    QCOMPARE(row.roofline.points.at(0).memoryFloor, (4.0 * 1024 * 1024 / 10e6) + (2.0 * 4 * 1024 / 100e6));
    QCOMPARE(row.roofline.memoryBoundShare(), 1.0);
    QCOMPARE(row.kinds(), "weights");
    QCOMPARE(row.advice[0].saving, 3.0 * 1024 * 1024 / 10e6);
    const Case narrow = row.remedied();
    QCOMPARE(narrow.job.plan->clusters.at(0).precision, "fp32, int8 weights");
    QCOMPARE_LT(narrow.roofline.points.at(0).bytes, row.roofline.points[0].bytes / 3);
  }

  void winogradCountsWhatItDoes() {
    const Case conv(weighted("g (float[1,64,28,28] x, float[64,64,3,3] w) => (float[1,64,26,26] y) { y = Conv(x, w) }"),
                    {}, 1);
    const auto heavy = std::ranges::max(conv.roofline.points, {}, &Roofline::Point::operations);
    QCOMPARE_LT(heavy.operations, 64.0 * 64 * 9 * 26 * 26);
  }

  void idleLanes() {
    const Case odd(product(600, 256, 9), {}, 1);
    QCOMPARE(odd.kinds(), "lanes");
    QCOMPARE(odd.advice[0].title, "A width of 9 leaves 7 of 16 lanes idle");
    QCOMPARE(odd.advice[0].saving, 7.0 / 16);
  }

  void reordersAndCasts() {
    QCOMPARE(Case(weighted("g (float[64,96] x) => (float[96,64] y) { y = Transpose(x) }"), {}, 1).kinds(), "");
    const Case transposed(weighted("g (float[64,96] x) => (float[96,64] y) { r = Relu(x)  y = Transpose(r) }"),
                          {.fusionOff = {"loop-nests"}}, 1);
    QCOMPARE(transposed.kinds(), "reorder");
    QCOMPARE(transposed.advice[0].saving, 1.0);
    QCOMPARE(Case(weighted("g (float[64] x) => (float16[64] y) { y = Cast<to=10>(x) }"), {}, 1).kinds(), "cast");
  }

  void anExtraOutputBlocksAFusion() {
    const Case blocked(weighted("g (float[96,96] x, float[96,96] w) => (float[96,96] y, float[96,96] debug)"
                                "{ debug = MatMul(x, w)  y = Relu(debug) }"),
                       {}, 0.01);
    QCOMPARE(blocked.kinds(), "fusion");
    QVERIFY(blocked.advice[0].title.contains("'debug' is also a graph output"));
    QCOMPARE(blocked.advice[0].saving, 2.0 * 96 * 96 * 4 / 100e6);
    QCOMPARE(remedyFlagsOf(blocked.advice[0], {}), "--out-nodes y");
    QCOMPARE(blocked.remedied().job.plan->clusters.size(), 1);
  }

  void subnormalWeightsBecomeZeros() {
    Model model = product(96, 96, 96);
    Graph graph = *model.graph;
    std::vector<float> values(96L * 96, 1e-40F);
    values[0] = 2;
    graph.values[graph.nodes[0].inputs[1]].weight = Tensor::ofFloats({96, 96}, values);
    model.graph = std::make_shared<const Graph>(std::move(graph));
    const Case slow(model, {}, 21);
    QCOMPARE(slow.kinds(), "subnormals");
    QCOMPARE(slow.advice[0].saving, 20.0);

    const Case mended = slow.remedied();
    QCOMPARE(mended.kinds(), "");
    const Graph& rewritten = *mended.job.plan->model.graph;
    const Tensor& weight = *rewritten.values[rewritten.nodes.at(0).inputs[1]].constant();
    QCOMPARE(rewriting::subnormalsIn(weight), 0);
    QCOMPARE(weight.as<float>()[0], 2.0F);
    QCOMPARE(std::ranges::count(weight.as<float>(), 0.0F), (96 * 96) - 1);
  }

  void theLargestSavingComesFirst() {
    const Case both(weighted("g (float[600,256] x, float[256,9] w) => (float[600,9] y, float[9,600] t)"
                             "{ y = MatMul(x, w)  t = Transpose(y) }"),
                    {}, 1);
    QCOMPARE(both.kinds(), "reorder lanes");
  }
};

FUSESCOPE_TEST(ExplanationTest)

}  // namespace fusescope

#include "explanation_test.moc"
