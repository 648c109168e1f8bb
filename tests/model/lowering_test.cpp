#include "model/lowering.h"

#include <QTest>
#include <numeric>

#include "model/kernel/evaluator.h"
#include "model/kernel/interpreter.h"
#include "model/kernel/traversal.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope::test {
namespace {

using kernel::Op;
using kernel::Stage;

/// Whether a stage keeps the promises that the planner relies on.
bool isWellFormed(const kernel::Program& program, kernel::StageId id) {
  const Stage& stage = program.stages[id];
  if (!stage.body) return true;
  const auto reduces = [](const kernel::Expr& operand) { return kernel::contains(operand, Op::Reduce); };
  const auto isEarlier = [&](const kernel::Expr& load) {
    return load->stage < id && load->indices.size() == program.stages[load->stage].extents.size();
  };
  return stage.node != none && stage.body->type == stage.type && std::ranges::none_of(stage.body->operands, reduces) &&
         std::ranges::all_of(kernel::loadsOf(stage.body), isEarlier);
}

}  // namespace

class LoweringTest : public QObject {
  Q_OBJECT

 private slots:
  /// Each graph gives its answer in `y`, and the one worked out on paper in `want`.
  void computes_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<int>("opset");
    QTest::newRow("softmax flattens before opset 13")
        << R"(<float[1,2,2] x = {0,0,0,0}, float[1,2,2] want = {0.25,0.25,0.25,0.25}> { y = Softmax(x) })" << 11;
    QTest::newRow("softmax has one axis from then on")
        << R"(<float[1,2,2] x = {0,0,0,0}, float[1,2,2] want = {0.5,0.5,0.5,0.5}> { y = Softmax(x) })" << 13;
    QTest::newRow("a window may not start outside") << R"(<float[1,1,4] x = {1,2,3,4}, float[1,1,2] want = {1,3}>
        { y = MaxPool<kernel_shape=[1], strides=[2], ceil_mode=1>(x) })"
                                                    << 17;
    QTest::newRow("a pad crops, then mirrors")
        << R"(<float[4] x = {1,2,3,4}, int64[2] p = {-1,3}, float[6] want = {2,3,4,3,2,3}>
        { y = Pad<mode="reflect">(x, p) })"
        << 18;
    QTest::newRow("a slice runs backwards")
        << R"(<float[5] x = {1,2,3,4,5}, int64[1] a = {-1}, int64[1] b = {-9223372036854775807},
        int64[1] axis = {0}, int64[1] step = {-2}, float[3] want = {5,3,1}> { y = Slice(x, a, b, axis, step) })"
        << 18;
    QTest::newRow("an empty part of a concat") << R"(<float[2] x = {1,2}, int64[1] a = {2}, float[4] want = {1,2,1,2}>
        { e = Slice(x, a, a)  y = Concat<axis=0>(x, e, x) })"
                                               << 18;
    QTest::newRow("integers are cut toward zero")
        << "<int64[2] x = {-7,7}, int64 d = {2}, int64[2] want = {-3,3}> { y = Div(x, d) }" << 18;
    QTest::newRow("bytes wrap") << "<uint8[2] x = {200,1}, uint8[2] want = {144,2}> { y = Add(x, x) }" << 18;
    QTest::newRow("half precision rounds")
        << R"(<float[2] x = {2049,1}, float[2] want = {2048,1}> { h = Cast<to=10>(x)  y = Cast<to=1>(h) })" << 18;
    QTest::newRow("sums are taken in double")
        << "<float[3] x = {16777216,1,1}, float[1] want = {16777218}> { y = ReduceSum(x) }" << 18;
    QTest::newRow("an operator newer than the model")
        << R"(<float[1,2] x = {1,3}, float[2] s = {1,2}, float[1,2] want = {-1,2}>
        { y = LayerNormalization<epsilon=0.0>(x, s) })"
        << 11;
    QTest::newRow("an axis lines the inputs up before opset 7")
        << R"(<float[2,2] x = {1,2,3,4}, float[2] b = {10,20}, float[2,2] want = {11,12,23,24}>
        { y = Add<broadcast=1, axis=0>(x, b) })"
        << 6;
    QTest::newRow("upsampling has two scales before opset 7")
        << R"(<float[1,1,1,2] x = {1,3}, float[1,1,1,4] want = {1,2,3,3}>
        { y = Upsample<mode="bilinear", height_scale=1.0, width_scale=2.0>(x) })"
        << 6;
    QTest::newRow("interpolated bytes are rounded and clamped")
        << R"(<uint8[4] x = {0,0,255,255}, int64[1] n = {7}, uint8[7] want = {0,0,0,128,255,255,255}>
        { y = Resize<mode="cubic", coordinate_transformation_mode="align_corners">(x, "", "", n) })"
        << 18;
    QTest::newRow("a shift by the whole width")
        << R"(<uint8[3] x = {1,1,1}, uint8[3] by = {7,8,200}, uint8[3] want = {128,0,0}>
        { y = BitShift<direction="LEFT">(x, by) })"
        << 18;
    QTest::newRow("more outputs mean training before opset 14")
        << R"(<float[2,1] x = {1,3}, float[1] one = {1}, float[1] zero = {0}, float[2,1] want = {-1,1}>
        { y, m, v, bm, bv = BatchNormalization<epsilon=0.0>(x, one, zero, zero, one) })"
        << 9;
    QTest::newRow("branches") << R"(<bool x = {0}, float[2] t = {1,2}, float[2] want = {-1,-2}>
        { y = If(x) <then_branch = a () => (p) { p = Add(t, t) }, else_branch = b () => (q) { q = Neg(t) }> })"
                              << 18;
  }
  void computes() {
    QFETCH(const QString, graph);
    QFETCH(const int, opset);
    // Once as constants that inference folds, and once with x left to the run.
    Model model = modelOf("g () => (y, want) " + graph.toStdString(), opset);
    const std::vector<Tensor> folded = evaluateModel(model, {});
    QCOMPARE(relativeError(folded[0], folded[1]), 0.0);
    Graph open = *model.graph;
    const std::vector x{*std::exchange(open.values[0].weight, std::nullopt)};
    open.inputs = {0};
    model.graph = std::make_shared<const Graph>(open);
    QCOMPARE(relativeError(evaluateModel(model, x)[0], folded[1]), 0.0);
  }

  void refuses_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("message");
    QTest::newRow("an unknown attribute")
        << "g (float[2] x) => (y) { y = Relu<leak=0.5>(x) }" << "Relu #0: attribute 'leak' is not supported";
    QTest::newRow("a shape from data") << "g (float[1] x, int64[1] t) => (float[1] y) { y = Reshape(x, t) }"
                                       << "Reshape #0: 'y' has a shape that depends on the data";
    QTest::newRow("an index out of range") << "g (float[2] x) => (y) <int64[2] i = {0,2}> { y = Gather(x, i) }"
                                           << "an index for 'y' is outside an axis of size 2";
  }
  void refuses() {
    QFETCH(const QString, graph);
    QFETCH(const QString, message);
    const Model model = modelOf(graph.toStdString());
    VERIFY_FAILS(evaluateModel(model, seededInputs(model)), message);
  }

  void readsAsExpected_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("body");
    QTest::newRow("a view") << "g (float[2,6] x) => (y) <int64[3] t = {2,2,3}> { y = Reshape(x, t) }"
                            << "t0[i0, 3*i1 + i2]";
    QTest::newRow("a constant index") << "g (float[2,6] x) => (y) <int64 i = {-1}> { y = Gather(x, i) }" << "t0[1, i0]";
    QTest::newRow("upsampling") << R"(g (float[3] x) => (y) <float[1] s = {2}> { y = Resize(x, "", s) })"
                                << "t0[((i0) / 2)]";
    QTest::newRow("a square") << "g (float[2] x) => (y) <float p = {2}> { y = Pow(x, p) }" << "mul(t0[i0], t0[i0])";
    QTest::newRow("a broadcast") << "g (float[2,3] x, float[2,1] z) => (y) { y = Sub(x, z) }"
                                 << "sub(t0[i0, i1], t1[i0, 0])";
    QTest::newRow("a convolution")
        << "g (float[1,2,5] x, float[4,2,3] w) => (y) { y = Conv<pads=[1,1]>(x, w) }"
        << "add[r0 < 3, r1 < 2](mul(guard([i2 + r0 - 1] in [5], t0[0, r1, i2 + r0 - 1], 0), t1[i1, r1, r0]))";
  }
  void readsAsExpected() {
    QFETCH(const QString, graph);
    const kernel::Program program = lower(modelOf(graph.toStdString()));
    QTEST(QString::fromStdString(toString(program.stages[program.outputs[0]].body)), "body");
    QCOMPARE(program.stages[program.outputs[0]].name, "y");
  }

  void randomGraphsAreWellFormed() {
    std::size_t heavyOps = 0;
    for (std::uint64_t seed = 0; seed < 60; ++seed) {
      const kernel::Program program = lower(randomModel(seed));
      for (kernel::StageId id = 0; id < std::ssize(program.stages); ++id)
        QVERIFY2(isWellFormed(program, id), formatted("seed {}", seed).c_str());
      for (const kernel::HeavyOp& op : program.heavyOps)
        QCOMPARE_LT(std::ranges::max(op.inputs), std::ranges::min(op.outputs));
      heavyOps += program.heavyOps.size();
    }
    QCOMPARE_GT(heavyOps, 60);
  }

  void copyingAgreesWithInterpreting() {
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
      const Model model = randomModel(seed);
      kernel::Program program = lower(model);
      program.outputs.resize(program.stages.size());
      std::ranges::iota(program.outputs, 0);
      const std::vector<Tensor> tensors = kernel::evaluate(program, seededInputs(model));
      for (std::size_t id = 0; id < tensors.size(); ++id) {
        const Stage& stage = program.stages[id];
        if (!stage.body || (stage.body->op != Op::Load && !stage.concatenation)) continue;
        QCOMPARE(relativeError(kernel::interpret(stage, tensors), tensors[id]), 0.0);
      }
    }
  }

  void foldsLargeWeightsOnlyWhenRead() {
    Graph graph = *modelOf("g (float[70,90] w) => (y) { y = Transpose(w) }").graph;
    const Tensor weight = seededTensor(ElementType::Float32, {70, 90}, 1);
    int reads = 0;
    graph.values[0].weight = Tensor::lazy(weight.type(), weight.extents(), [&] { return ++reads, weight; });
    QVERIFY(canEvaluate(graph, graph.nodes[0], 18));
    const Tensor result = evaluateNode(graph, graph.nodes[0], 18)[0];
    QCOMPARE(reads, 0);
    for (std::size_t i = 0; i < 6300; ++i)
      QCOMPARE(result.as<float>()[i], weight.as<float>()[((i % 70) * 90) + (i / 70)]);
    QCOMPARE(reads, 1);
  }
};

FUSESCOPE_TEST(LoweringTest)

}  // namespace fusescope::test

#include "lowering_test.moc"
