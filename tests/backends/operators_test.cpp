#include <QTest>
#include <cmath>
#include <numbers>
#include <numeric>

#include "model/cost.h"
#include "model/lowering.h"
#include "optimizer/schedule.h"
#include "tests/backends/peer.h"
#include "tests/backends/running.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope::test {
namespace {

std::vector<Tensor> cpuResults(const Model& model, std::span<const Tensor> inputs, const Target& target = avx2) {
  return runPlan(makePlan(model, {.running = {.noFallback = true}}, target), inputs, {.checks = true});
}

void operatorRow(const std::string& name, const std::string& graph, int opset = 20, double tolerance = 1e-5) {
  QTest::newRow(name.c_str()) << QByteArray::fromStdString("g " + graph) << opset << tolerance;
}

void samplingRows() {
  for (const std::string_view mode : {"nearest", "linear", "cubic"}) {
    for (const std::string_view padding : {"zeros", "border", "reflection"}) {
      const int aligned = (mode == "linear") == (padding == "zeros") ? 1 : 0;
      operatorRow(formatted("GridSample, {} with {}", mode, padding),
                  formatted(R"((float[2,3,5,7] x, float[2,4,9,2] u) => (y) <float far = {{2.5}}> {{ at = Mul(u, far)
                    y = GridSample<mode="{}", padding_mode="{}", align_corners={}>(x, at) }})",
                            mode, padding, aligned));
    }
  }
  operatorRow("RoiAlign of opset 10, with regions of any size", R"((float[2,3,9,11] x) => (y)
      <float[3,4] r = {0,0,21,17, 3,4,3.5,4.5, -6,-3,30,9}, int64[3] n = {1,0,1}>
      { y = RoiAlign<output_height=2, output_width=3, spatial_scale=0.5>(x, r, n) })",
              10);
  operatorRow("MaxRoiPool", R"((float[2,3,9,11] x) => (y) <float[3,5] r = {1,0,0,21,17, 0,3,4,3,4, 1,14,9,40,30}>
      { y = MaxRoiPool<pooled_shape=[2,3], spatial_scale=0.5>(x, r) })");
  operatorRow("Col2Im with overlaps", R"((float[2,12,15] x) => (y) <int64[2] image = {6,5}, int64[2] block = {3,2}>
      { y = Col2Im<strides=[2,1], pads=[1,1,1,1], dilations=[1,2]>(x, image, block) })");
  operatorRow("MaxPool's indices, by columns", R"((float[2,3,7,6] x) => (y, i)
      { y, i = MaxPool<kernel_shape=[3,2], strides=[2,2], pads=[1,0,1,1], storage_order=1>(x) })");
  operatorRow("MaxUnpool undoes MaxPool at an odd size", R"((float[2,3,7,5] x) => (y)
      { p, i = MaxPool<kernel_shape=[2,2], strides=[2,2]>(x)  s = Shape(x)  y = MaxUnpool<kernel_shape=[2,2], strides=[2,2]>(p, i, s) })");
  for (const std::string_view mode : {"nearest", "linear"}) {
    operatorRow(
        formatted("Resize of a region, {}", mode),
        formatted(R"((float[1,2,6,7] x) => (y) <float[8] r = {{0,0,-0.3,0.1,1,1,0.8,1.4}}, int64[4] s = {{1,2,5,9}}>
                  {{ y = Resize<mode="{}", coordinate_transformation_mode="tf_crop_and_resize", extrapolation_value=3.0>(x, r, "", s) }})",
                  mode));
  }
  operatorRow("GlobalLpPool", "(float[2,3,5,4] x) => (y) { y = GlobalLpPool<p=3>(x) }");
}

void recurrentRows() {
  operatorRow("LSTM with peepholes, clipping and lengths from the data", R"((float[5,3,4] x, float[2,24,4] w,
      float[2,24,6] r, float[2,48] b, int32[3] coin, float[2,3,6] h, float[2,3,6] c, float[2,18] p) => (y, yh, yc)
      <int32[3] least = {4,0,2}> { n = Add(coin, least)
      y, yh, yc = LSTM<hidden_size=6, direction="bidirectional", clip=0.9>(x, w, r, b, n, h, c, p) })");
  operatorRow("LSTM with coupled gates and other activations",
              R"((float[4,2,3] x, float[1,20,3] w, float[1,20,5] r) => (y)
      { y = LSTM<hidden_size=5, input_forget=1, activations=["HardSigmoid","LeakyRelu","Softsign"],
                 activation_alpha=[0.3,0.1], activation_beta=[0.4]>(x, w, r) })");
  operatorRow("GRU backwards over an empty sequence",
              R"((float[4,3,3] x, float[1,15,3] w, float[1,15,5] r, float[1,30] b,
      float[1,3,5] h) => (y, yh) <int32[3] n = {2,0,4}>
      { y, yh = GRU<hidden_size=5, direction="reverse", clip=1.5>(x, w, r, b, n, h) })");
  operatorRow("RNN with an activation for each direction",
              R"((float[4,2,3] x, float[2,5,3] w, float[2,5,5] r) => (y, yh)
      { y, yh = RNN<hidden_size=5, direction="bidirectional", activations=["Relu","Sigmoid"]>(x, w, r) })");
}

void hostRows() {
  for (const int length : {1, 64, 90, 101}) {
    operatorRow(formatted("DFT of length {}", length),
                formatted("(float[2,70,3,2] x) => (y) <int64 n = {{{}}}> {{ y = DFT<axis=1, inverse={}>(x, n) }}",
                          length, length / 90),
                17, 1e-4);
  }
  operatorRow("STFT of a signal with two axes",
              "(float[2,203] x, float[20] w) => (y) <int64 hop = {5}> { y = STFT(x, hop, w) }", 17, 1e-4);
  operatorRow("Det", "(float[2,3,5,5] x) => (y) { y = Det(x) }");
  operatorRow("TopK along an inner axis, with ties",
              R"((int64[3,40,2] x) => (y, i) <int64[1] k = {25}> { y, i = TopK<axis=1>(x, k) })");
  operatorRow("Unique slices in order of appearance",
              R"((int64[2,30,2] x) => (y, a, b, c) { y, a, b, c = Unique<axis=1, sorted=0>(x) })");
  operatorRow("NonMaxSuppression",
              R"((float[2,50,4] b, float[2,3,50] s) => (y) <int64[1] most = {9}, float[1] iou = {0.2},
      float[1] least = {0.1}> { y = NonMaxSuppression(b, s, most, iou, least) })");
  operatorRow("a long CumSum",
              R"((float[3,700,2] x) => (y) <int64 a = {1}> { y = CumSum<exclusive=1, reverse=1>(x, a) })");
  operatorRow("a large ScatterND that adds", R"((float[40,9,30] x, int64[50,2] i, float[50,30] u) => (y)
      { j = Neg(i)  y = ScatterND<reduction="add">(x, j, u) })");
  operatorRow("a large ScatterElements of maxima", R"((float[30,9,30] x, int64[20,12,25] i, float[20,12,25] u) => (y)
      { y = ScatterElements<axis=1, reduction="max">(x, i, u) })");
}

/// The mean and the standard deviation.
std::pair<double, double> momentsOf(const Tensor& tensor) {
  const std::vector<double> x = tensor.toDoubles();
  const auto count = static_cast<double>(x.size());
  const double mean = std::reduce(x.begin(), x.end()) / count;
  return {mean, std::sqrt((std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / count) - (mean * mean))};
}

}  // namespace

/// What ONNX's test vectors leave out.
class OperatorsTest : public QObject {
  Q_OBJECT

 private slots:
  void agreesWithOnnxRuntime_data() {
    QTest::addColumn<QByteArray>("graph");
    QTest::addColumn<int>("opset");
    QTest::addColumn<double>("tolerance");
    samplingRows();
    recurrentRows();
    hostRows();
    operatorRow("BatchNormalization for each place",
                R"((float[2,3,4] x, float[3,4] s, float[3,4] b, float[3,4] m, float[3,4] d) => (y)
        { v = Abs(d)  y = BatchNormalization<spatial=0>(x, s, b, m, v) })",
                8);
    operatorRow("Einsum as a product of matrices",
                R"((float[2,9,16] a, float[2,16,5,12] b) => (y) { y = Einsum<equation="bqc,bchw->bqhw">(a, b) })");
    operatorRow("RotaryEmbedding of a part", R"((float[2,5,24] x, float[6,2] c, float[6,2] s, int64[2,5] p) => (y)
        { y = RotaryEmbedding<num_heads=3, rotary_embedding_dim=4, interleaved=1>(x, c, s, p) })",
                23);
    operatorRow(
        "an expansion among other nodes",
        R"((float[2,3,4,5] x) => (y) { r = Relu(x)  n = MeanVarianceNormalization<axes=[0,3]>(x)  y = Add(n, r) })",
        13);
    operatorRow("half-precision products",
                R"((float16[1,5,9,9] x, float16[8,5,3,3] w, float16[8] b, float16[9,12] m) => (y)
        { c = Conv<pads=[1,1,1,1]>(x, w, b)  y = MatMul(c, m) })",
                20, 2e-3);
  }
  void agreesWithOnnxRuntime() {
    QFETCH(const QByteArray, graph);
    QFETCH(const int, opset);
    QFETCH(const double, tolerance);
    const Model model = modelOf(graph.toStdString(), opset);
    const std::vector<Tensor> inputs = seededInputs(model);
    const std::vector<Tensor> want = peerResults(model, inputs);
    QCOMPARE_LE(relativeError(evaluateModel(model, inputs), want), tolerance);
    for (const Target& target : {avx2, neon})
      QCOMPARE_LE(relativeError(cpuResults(model, inputs, target), want), tolerance);
  }

  /// For what ONNX Runtime lacks. Each graph gives its answer in `y`, and one by other means in `want`.
  void agreesWithOtherOperators_data() {
    QTest::addColumn<QByteArray>("graph");
    QTest::newRow("DeformConv that moves each tap one pixel down and right") << QByteArray(R"(
        g (float[2,4,7,6] x, float[6,2,3,2] w, float[6] b) => (y, want) <int64[4] size = {2,24,4,6}, float one = {1}> {
          o = Expand(one, size)
          y = DeformConv<group=2, offset_group=2, strides=[2,1], pads=[1,1,1,1], dilations=[1,2]>(x, w, o, b)
          want = Conv<group=2, strides=[2,1], pads=[0,0,2,2], dilations=[1,2]>(x, w, b) })");
    QTest::newRow("TensorScatter round the end") << QByteArray(R"(
        g (float[1,3,7,9] x, float[1,3,3,9] u) => (y, want) <int64[1] at = {12}, int64[7] rows = {9,1,2,3,4,7,8}> {
          y = TensorScatter<mode="circular">(x, u, at)
          both = Concat<axis=2>(x, u)  want = Gather<axis=2>(both, rows) })");
  }
  void agreesWithOtherOperators() {
    QFETCH(const QByteArray, graph);
    const Model model = modelOf(graph.toStdString(), 24);
    const std::vector<Tensor> results = cpuResults(model, seededInputs(model));
    QCOMPARE_LE(relativeError(results[0], results[1]), 1e-5);
  }

  void drawsFromTheRightDistribution_data() {
    QTest::addColumn<QByteArray>("nodes");
    QTest::addColumn<double>("mean");
    QTest::addColumn<double>("deviation");
    const auto row = [](const char* name, const char* nodes, double mean, double deviation) {
      QTest::newRow(name) << QByteArray(nodes) << mean << deviation;
    };
    row("uniform", "y = RandomUniform<shape=[200,200], low=-1.0, high=3.0>()", 1, 4 / std::sqrt(12));
    row("normal", "y = RandomNormal<shape=[40000], mean=2.0, scale=0.5, dtype=11, seed=7.0>()", 2, 0.5);
    row("two nodes are independent", "a = RandomNormalLike(x)  b = RandomNormalLike(x)  y = Sub(a, b)", 0,
        std::numbers::sqrt2);
    row("Bernoulli", "p = Expand(fifth, size)  y = Bernoulli(p)", 0.2, 0.4);
    row("Dropout", "p = Expand(fifth, size)  y = Dropout(p, fifth, training)", 0.2, 0.1);
    row("Multinomial", "l = Log(odds)  y = Multinomial<sample_size=40000>(l)", 1.25, std::sqrt(0.6875));
  }
  void drawsFromTheRightDistribution() {
    QFETCH(const QByteArray, nodes);
    QFETCH(const double, mean);
    QFETCH(const double, deviation);
    const Model model = modelOf(R"(g (float[40000] x) => (y)
        <float fifth = {0.2}, int64[1] size = {40000}, bool training = {1}, float[1,3] odds = {1,1,2}> {)" +
                                nodes.toStdString() + "}");
    const std::vector<Tensor> inputs = seededInputs(model);
    const Tensor drawn = cpuResults(model, inputs)[0];
    const auto [drawnMean, drawnDeviation] = momentsOf(drawn);
    QCOMPARE_LT(std::abs(drawnMean - mean), 0.02 * deviation);  // four standard errors
    QCOMPARE_LT(std::abs(drawnDeviation - deviation), 0.02 * deviation);
    QCOMPARE_LT(relativeError(evaluateModel(model, inputs)[0], drawn), 1e-5);
  }

  void randomNumbersAreNotFolded() {
    const Model model = modelOf("g () => (y) { r = RandomUniform<shape=[2]>()  y = Neg(r) }");
    QVERIFY(!model.graph->values[model.graph->outputs[0]].constant());
    QCOMPARE(makePlan(model, {}, avx2)->model.graph->nodes.size(), 2);
  }

  void halfPrecisionProductsAreContractions() {
    const Model model =
        withSeededWeights(modelOf(R"(g (float16[1,16,9,9] x, float16[8,16,3,3] w, float16[7,12] m) => (y)
        { c = Conv(x, w)  y = MatMul(c, m) })"));
    const PlanPtr plan = makePlan(model, {}, avx2);
    const auto isPacked = [](const Kernel& kernel) {
      const auto* work = std::get_if<Contraction>(&kernel.work);
      return work && work->packedAhead;
    };
    QCOMPARE(std::ranges::count_if(plan->schedule->kernels, isPacked), 2);
  }

  void anExpansionCountsItsProducts() {
    const Model model =
        modelOf("g (float[2,3,10] x, float[3,1,4] w) => (y, s) { y, s = CausalConvWithState(x, w) }", 27);
    QCOMPARE(costOf(model).macs, 2 * 3 * 10 * 4);
  }

  void refusesBadData_data() {
    QTest::addColumn<QByteArray>("graph");
    QTest::addColumn<QString>("message");
    const auto row = [](const char* name, const char* graph, const char* message) {
      QTest::newRow(name) << QByteArray(graph) << message;
    };
    row("a scatter out of range",
        R"(g (float[90000] x, float[1] u) => (y) <int64[1] i = {90000}> { y = ScatterElements(x, i, u) })",
        "ScatterElements #0: index 90000 is outside");
    row("an unpooling out of range",
        R"(g (float[1,1,1] x) => (y) <int64[1,1,1] i = {2}> { y = MaxUnpool<kernel_shape=[2]>(x, i) })",
        "MaxUnpool #0: index 2 is outside");
    row("a region in no image",
        R"(g (float[1,1,2,2] x, float[1,4] r) => (y) <int64[1] n = {1}> { y = RoiAlign(x, r, n) })",
        "RoiAlign #0: a region is in image 1");
    row("a write past the cache",
        R"(g (float[1,4,2] x, float[1,2,2] u) => (y) <int64[1] i = {3}> { y = TensorScatter(x, u, i) })",
        "TensorScatter #0");
    row("too many of the top", R"(g (float[3] x) => (y, i) <int64[1] k = {4}> { y, i = TopK(x, k) })",
        "TopK #0: it keeps 4 of only 3");
    row("a label out of range", R"(g (float[1,3] x) => (y) <int64[1] t = {3}> { y = NegativeLogLikelihoodLoss(x, t) })",
        "NegativeLogLikelihoodLoss #0");
  }
  void refusesBadData() {
    QFETCH(const QByteArray, graph);
    QFETCH(const QString, message);
    const Model model = modelOf(graph.toStdString(), 24);
    VERIFY_FAILS(cpuResults(model, seededInputs(model)), message);
  }
};

FUSESCOPE_TEST(OperatorsTest)

}  // namespace fusescope::test

#include "operators_test.moc"
