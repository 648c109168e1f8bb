#include <QTest>
#include <cmath>
#include <random>

#include "backends/vulkan/commands.h"
#include "model/inference.h"
#include "model/lowering.h"
#include "optimizer/dfp/rules.h"
#include "tests/backends/vulkan_bench.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope::test {
namespace {

std::pair<std::string, NodeChoice> pin(const char* device, int node) { return {device, {.path = {{node}}}}; }

QString transfersOf(const VulkanBench::Run& run) {
  return QString::fromStdString(joined(run.executable->trace().transfers, " | ", [](const Transfer& transfer) {
    return formatted("{} {}", transfer.isUpload ? "up" : "down", transfer.tensors);
  }));
}

/// Seeded integers are only 0 and 1. These are any bytes, and all but the first `kept` become weights.
std::pair<Model, std::vector<Tensor>> withAnyBytes(Model model, int kept) {
  std::mt19937 random(1);
  std::vector<Tensor> inputs = seededInputs(model);
  Graph graph = *model.graph;
  for (auto&& [place, input] : std::views::enumerate(inputs)) {
    const auto fill = [&](std::span<std::byte> bytes) {
      for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
    };
    if (!isFloat(input.type())) input = Tensor::filled(input.type(), input.extents(), fill);
    if (place >= kept) graph.values[graph.inputs[place]].weight = input;
  }
  graph.inputs.resize(kept);
  inputs.resize(kept);
  model.graph = std::make_shared<const Graph>(std::move(graph));
  return {inferTypes(model), inputs};
}

constexpr auto convolutions = R"(g (float[1,4,9,9] x, float[8,4,3,3] v, float[8,8,3,3] w) => (float[1,8,9,9] y) {
  a = Conv<pads=[1,1,1,1]>(x, v)  b = Relu(a)  c = Conv<pads=[1,1,1,1]>(b, w)  y = Add(c, b) })";

}  // namespace

/// Every test here fails if the validation layers say anything.
class VulkanTest : public QObject {
  Q_OBJECT

  VulkanBench m_asItIs;
  VulkanBench m_full{{.restrict = asAGpu}};
  VulkanBench m_minimal{{.restrict = toTheMinimum}};

 private slots:
  void cleanup() { QCOMPARE(m_asItIs.takeMessages() + m_full.takeMessages() + m_minimal.takeMessages(), ""); }

  void agreesWithTheEvaluator_data() {
    QTest::addColumn<QByteArray>("graph");
    QTest::addColumn<int>("inputs");
    QTest::addColumn<QString>("clusters");
    const auto row = [](const char* name, const char* graph, const char* clusters, int inputs = 1) {
      QTest::newRow(name) << QByteArray(graph) << inputs << clusters;
    };
    row("convolutions with a residual", convolutions, "Conv + Relu | Conv + Add");
    row("a first layer, whose depth is no multiple of 4",
        "g (float[2,3,17,15] x, float[10,3,3,3] w) => (float[] y) { y = Conv<strides=[2,2], pads=[1,0,1,2]>(x, w) }",
        "Conv");
    row("a depthwise convolution",
        "g (float[1,8,7,7] x, float[8,8,1,1] v, float[8,1,3,3] w) => (float[] y) { a = Conv(x, v)  y = Conv<group=8, "
        "pads=[1,1,1,1]>(a, w) }",
        "Conv | Conv");
    row("windows that share their loads",
        R"(g (float[1,4,48,48] x, float[64,4,1,1] v, float[64,1,3,3] w, float[4,64,1,1] u) => (float[] y) {
          a = Conv(x, v)  b = Conv<group=64, pads=[1,1,1,1]>(a, w)  c = Relu(b)  y = Conv(c, u) })",
        "Conv | Conv + Relu | Conv");
    row("strided windows that share their loads",
        R"(g (float[1,4,64,64] x, float[64,4,1,1] v) => (float[] y) {
          a = Conv(x, v)  y = MaxPool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>(a) })",
        "Conv | MaxPool");
    row("a prologue",
        "g (float[1,8,6,6] x, float[8,1,1] s, float[12,8,1,1] w) => (float[] y) { a = Mul(x, s)  b = Relu(a)  y = "
        "Conv(b, w) }",
        "Mul + Relu + Conv");
    row("several tiles with ragged edges", "g (float[150,37] x, float[37,133] w) => (float[] y) { y = MatMul(x, w) }",
        "MatMul");
    row("one row, whose depth is shared", "g (float[1,700] x, float[700,70] w) => (float[] y) { y = MatMul(x, w) }",
        "MatMul");
    row("a small result of long sums", "g (float[20,603] x, float[603,40] w) => (float[] y) { y = MatMul(x, w) }",
        "MatMul");
    row("products of two inputs",
        R"(g (float[2,20,8] q, float[2,20,8] k) => (float[] y) {
          t = Transpose<perm=[0,2,1]>(k)  s = MatMul(q, t)  p = Exp(s)  y = MatMul(p, k) })",
        "MatMul + Exp | MatMul", 2);
    row("a recurrence",
        "g (float[5,1,8] x, float[2,160,8] w, float[2,160,40] r) => (float[] y) { y = LSTM<hidden_size=40, "
        "direction=\"bidirectional\">(x, w, r) }",
        "LSTM");
    row("rows in shared memory", "g (float[37,200] x) => (float[] y) { y = Softmax(x) }", "Softmax");
    row("rows too long for shared memory", "g (float[2,9000] x) => (float[] y) { y = Softmax(x) }", "Softmax");
    row("a long sum", "g (float[300000] x) => (float[] y) { a = Abs(x)  y = ReduceSum(a) }", "Abs + ReduceSum");
    row("bytes that share a word",
        "g (float[3,7] x) => (bool[] y, int8[] z) <float k = {100}> { a = Mul(x, k)  z = Cast<to=3>(a)  y = Less(a, x) "
        "}",
        "Mul | Cast | Less");
    row("more tensors than the least number of bindings",
        "g (float[5] a, float[5] b, float[5] c, float[5] d, float[5] e, float[5] f) => (float[] y) { y = Sum(a, b, c, "
        "d, e, f) }",
        "Sum", 4);
    row("an empty tensor", "g (float[0,4] x, float[4,4] w) => (float[] y) { y = MatMul(x, w) }", "MatMul");
  }
  void agreesWithTheEvaluator() {
    QFETCH(const QByteArray, graph);
    QFETCH(const int, inputs);
    const Model model = withSeededWeights(modelOf(graph.toStdString()), inputs);
    const std::vector<Tensor> sample = seededInputs(model);
    const std::vector<Tensor> want = evaluateModel(model, sample);
    for (VulkanBench* bench : {&m_asItIs, &m_full, &m_minimal}) {
      const VulkanBench::Run run = bench->run(model, sample);
      QCOMPARE_LT(relativeError(run.outputs, want), 2e-5);
      QTEST(run.clusters(), "clusters");
    }
  }

  void functionsKeepTheirEdges_data() {
    QTest::addColumn<QByteArray>("node");
    for (const char* op : {"Exp", "Log", "Tanh", "Erf", "Sin", "Cos", "Asin", "Acos", "Atan", "Relu", "Sigmoid"})
      QTest::newRow(op) << QByteArray(op) + "(x)";
    for (const char* node : {"Pow(x, k)", "Pow(k, x)", "Mod<fmod=1>(x, k)"}) QTest::newRow(node) << QByteArray(node);
  }
  void functionsKeepTheirEdges() {
    QFETCH(const QByteArray, node);
    const Model model =
        modelOf(formatted("g (float[16] x) => (float[] y) <float k = {{-3}}> {{ y = {} }}", node.toStdString()));
    const std::array<float, 16> edges{0,  1,  -1,   1e-6F,   0.999F, 1.001F,   -0.5F,     2,
                                      -7, 30, -200, 1000.5F, 3.14F,  INFINITY, -INFINITY, NAN};
    const std::vector inputs{Tensor::ofFloats({16}, edges)};
    const std::vector<double> got = m_full.run(model, inputs).outputs[0].toDoubles();
    const std::vector<double> want = evaluateModel(model, inputs)[0].toDoubles();
    for (std::size_t i = 0; i < edges.size(); ++i) {
      const bool agrees = std::isfinite(want[i]) ? std::abs(got[i] - want[i]) <= 1e-5 * std::abs(want[i])
                                                 : got[i] == want[i] || (std::isnan(got[i]) && std::isnan(want[i]));
      QVERIFY2(agrees, formatted("{} instead of {} at {}", got[i], want[i], edges.at(i)).c_str());
    }
  }

  void computesInt64WithoutTheFeature_data() {
    QTest::addColumn<QByteArray>("nodes");
    for (const char* op : {"Add", "Sub", "Mul", "Min", "Max", "Equal", "Less", "LessOrEqual"})
      QTest::newRow(op) << "y = " + QByteArray(op) + "(a, b)";
    for (const char* nodes : {"y = Neg(a)", "y = Abs(a)", "y = Cast<to=9>(a)", "n = Cast<to=3>(a)  y = Cast<to=7>(n)",
                              "f = Cast<to=1>(a)  y = Cast<to=7>(f)", "y = ArgMin(a)"})
      QTest::newRow(nodes) << QByteArray(nodes);
  }
  void computesInt64WithoutTheFeature() {
    QFETCH(const QByteArray, nodes);
    const Model model = modelOf(formatted("g (int64[10,1] a, int64[10] b) => (y) {{ {} }}", nodes.toStdString()));
    const Extents edges{0, 1, -1, -200, INT32_MAX, 1L << 31, (1L << 32) - 1, -(1L << 32), INT64_MAX, INT64_MIN};
    const std::vector inputs{Tensor::ofIntegers({10, 1}, edges), Tensor::ofIntegers({10}, edges)};
    const VulkanBench::Run run = m_minimal.run(model, inputs);
    QCOMPARE(run.outputs[0].toIntegers(), evaluateModel(model, inputs)[0].toIntegers());
    QVERIFY2(!run.clusters().contains("cpu"), qPrintable(run.clusters()));
  }

  void multipliesFloat16WithWhatTheDeviceHas() {
    const Model model = withSeededWeights(modelOf(
        "g (float16[70,40] x, float16[40,50] w, float16[50] b) => (float16[] y) { p = MatMul(x, w)  y = Mul(p, b) }"));
    const std::vector<Tensor> inputs = seededInputs(model);
    const std::vector<Tensor> want = evaluateModel(model, inputs);
    for (VulkanBench* bench : {&m_full, &m_minimal}) {
      const VulkanBench::Run run = bench->run(model, inputs);
      QCOMPARE_LT(relativeError(run.outputs, want), 0x1p-10);
      QCOMPARE(run.executable->listingsOf(0).size(), 1);
      QCOMPARE_LT(run.executable->deviceUse().weightBytes, 40 * 50 * 4);
      QCOMPARE(run.code().contains("coopMatMulAdd"), run.property("Cooperative matrices") != "no");
      QCOMPARE(run.code().contains("float16_t"), run.property("float16 arithmetic") == "yes");
    }
  }

  void keepsFloat16BetweenLayers() {
    const Model model = withSeededWeights(modelOf(R"(g (float16[1,16,8,8] x, float16[16,16,3,3] v, float16[16,16,3,3] w)
      => (float16[] y) { a = Conv<pads=[1,1,1,1]>(x, v)  b = Relu(a)  y = Conv<pads=[1,1,1,1]>(b, w) })"));
    const std::vector<Tensor> inputs = seededInputs(model);
    const VulkanBench::Run run = m_full.run(model, inputs);
    QCOMPARE_LT(relativeError(run.outputs, evaluateModel(model, inputs)), 0x1p-9);
    QCOMPARE(run.clusters(), "Conv + Relu | Conv");
    for (const Cluster& cluster : run.plan->clusters) {
      for (const Cluster::Buffer& buffer : cluster.buffers) QCOMPARE(buffer.type, ElementType::Float16);
    }
  }

  void multipliesBytesExactly_data() {
    QTest::addColumn<QByteArray>("graph");
    QTest::addColumn<int>("inputs");
    const auto row = [](const char* name, const char* graph, int inputs = 1) {
      QTest::newRow(name) << QByteArray(graph) << inputs;
    };
    row("signed weights, in several runs of the depth",
        "g (uint8[20,1101] x, int8[1101,37] w) => (int32[] y) <uint8 z = {201}> { y = MatMulInteger(x, w, z) }");
    row("unsigned weights", R"(g (int8[33,50] x, uint8[50,20] w) => (int32[] y) <int8 z = {-7}, uint8 t = {3}> {
      y = MatMulInteger(x, w, z, t) })");
    row("zero points by row and by column",
        "g (uint8[17,30] x, uint8[30,9] w, uint8[17] z, uint8[9] t) => (int32[] y) { y = MatMulInteger(x, w, z, t) }",
        4);
    row("a padded convolution", R"(g (uint8[1,6,7,7] x, int8[8,6,3,3] w) => (int32[] y) <uint8 z = {90}> {
      y = ConvInteger<pads=[1,1,1,1]>(x, w, z) })");
    row("a range that is found in the run", R"(g (float[12,40] x, int8[40,16] w) => (int32[] y) {
      q, scale, z = DynamicQuantizeLinear(x)  y = MatMulInteger(q, w, z) })");
  }
  void multipliesBytesExactly() {
    QFETCH(const QByteArray, graph);
    QFETCH(const int, inputs);
    const auto [model, sample] = withAnyBytes(modelOf(graph.toStdString()), inputs);
    const std::vector<Tensor> want = evaluateModel(model, sample);
    for (VulkanBench* bench : {&m_full, &m_minimal}) {
      const VulkanBench::Run run = bench->run(model, sample);
      QCOMPARE(relativeError(run.outputs, want), 0);
      QVERIFY2(!run.clusters().contains("cpu"), qPrintable(run.clusters()));
      QCOMPARE(run.code().contains("dotPacked4x8"), run.property("int8 dot products") == "yes");
    }
  }

  /// Limits far below any device's, so that small tensors meet them.
  void splitsWhatIsTooLarge() {
    VulkanBench cramped({.restrict = [](vulkan::Capabilities& device) {
      device.bindingBytes = 8192;
      device.workgroupsAcross = 3;
    }});
    const Model model =
        withSeededWeights(modelOf(R"(g (float[50,50] x, float[200,50] table, float[50,120] w) => (float[] y)
      <int64[1] last = {1}> { at = ArgMax<axis=1, keepdims=0>(x)  rows = Constant<value_int=4>()  far = Mul(at, rows)
        e = Gather(table, far)  p = MatMul(e, w)  y = Softmax(p) })"));
    const std::vector<Tensor> inputs = seededInputs(model);
    const VulkanBench::Run run = cramped.run(model, inputs);
    QCOMPARE_LT(relativeError(run.outputs, evaluateModel(model, inputs)), 2e-5);
    QVERIFY2(!run.clusters().contains("cpu"), qPrintable(run.clusters()));
    QCOMPARE(cramped.takeMessages(), "");
  }

  void leavesToTheCpuWhatTheDeviceLacks() {
    const Model model = withSeededWeights(modelOf(R"(g (float[1,4,6,6] x, float[8,4,3,3] w) => (float[] y) {
      a = Softmax(x)  c = Conv<pads=[1,1,1,1]>(a, w)  d = Cast<to=11>(c)  e = Mul(d, d)  f = Cast<to=1>(e)  y = Softmax(f) })"));
    const std::vector<Tensor> inputs = seededInputs(model);
    const VulkanBench::Run run = m_minimal.run(model, inputs);
    QCOMPARE_LT(relativeError(run.outputs, evaluateModel(model, inputs)), 2e-5);
    QCOMPARE(run.clusters(), "Softmax | Conv + Cast + Mul + Cast on cpu | Softmax");
    QCOMPARE(run.executable->fallbackOf(1), "the device has no float64");
    QCOMPARE(transfersOf(run), "up x | down a | up f | down y");
  }

  /// The CPU's kernels for products take plain operands, and these were planned for a GPU's.
  void leavesNarrowProductsToTheCpu() {
    VulkanBench tiny({.restrict = [](vulkan::Capabilities& device) { device.loopTurns = 2; }});
    const auto [model, inputs] = withAnyBytes(modelOf(R"(g (uint8[1,6,7,7] x, int8[8,6,3,3] w) => (int32[] y)
      <uint8 z = {90}> { y = ConvInteger<pads=[1,1,1,1]>(x, w, z) })"),
                                              2);
    const VulkanBench::Run run = tiny.run(model, inputs);
    QCOMPARE(relativeError(run.outputs, evaluateModel(model, inputs)), 0);
    QCOMPARE(run.executable->fallbackOf(0), "the driver ends a thread's loops after 2 turns");
  }

  void followsPins() {
    const Model model = withSeededWeights(modelOf(convolutions));
    const std::vector<Tensor> inputs = seededInputs(model);
    const std::vector<Tensor> want = evaluateModel(model, inputs);
    const VulkanBench::Run mostly = m_full.run(model, inputs, onVulkan({pin("cpu", 1)}));
    QCOMPARE_LT(relativeError(mostly.outputs, want), 2e-5);
    QCOMPARE(mostly.clusters(), "Conv | Relu on cpu | Conv + Add");
    QCOMPARE(transfersOf(mostly), "up x | down a | up b | down y");

    const VulkanBench::Run hardly = m_full.run(model, inputs, {.running = {.pins = {pin("vulkan", 2)}}});
    QCOMPARE_LT(relativeError(hardly.outputs, want), 2e-5);
    QCOMPARE(hardly.clusters(), "Conv + Relu on cpu | Conv | Add on cpu");
    QCOMPARE(transfersOf(hardly), "up b | down c");
  }

  void tracesEachCluster() {
    const Model model = withSeededWeights(modelOf(convolutions));
    for (VulkanBench* bench : {&m_full, &m_minimal}) {  // the second has no timestamps
      const VulkanBench::Run run = bench->run(model, seededInputs(model));
      std::vector<double> onTheQueue;
      for (const TimeSpan& span : run.executable->trace().spans) {
        if (span.lane == "Vulkan queue") onTheQueue.push_back(span.duration);
      }
      QCOMPARE(onTheQueue, run.milliseconds);
      QVERIFY(std::ranges::all_of(run.milliseconds, [](double time) { return time > 0; }));
      QCOMPARE(run.executable->trace().transfers.at(0).bytes, 4 * 9 * 9 * 4);
      QCOMPARE_GE(run.executable->deviceUse().activationBytes, run.plan->activationBytes);
      QVERIFY(run.executable->listingsOf(0).at(0).dispatch.contains("workgroup"));
    }
  }

  void sharesWeightsAmongTheTurnsOfALoop() {
    const Model model = withSeededWeights(modelOf(R"(g (float[1,64] x, float[64,64] w) => (float[] y) <int64 n = {3}> {
      y = Loop<body = b (int64 i, bool c, float[k,64] s) => (bool c, float[m,64] t) {
        p = MatMul(s, w)  t = Concat<axis=0>(p, x) }>(n, "", x) })"));
    const std::vector<Tensor> inputs = seededInputs(model);
    const VulkanBench::Run run = m_full.run(model, inputs);
    QCOMPARE_LT(relativeError(run.outputs, evaluateModel(model, inputs)), 2e-5);
    QCOMPARE(run.clusters(), "MatMul | Concat | Loop on host");
    QCOMPARE_LT(run.executable->deviceUse().weightBytes, 3 * 64 * 64 * 4);
    QCOMPARE(run.executable->trace().transfers.size(), 2);
    QVERIFY(run.code().contains("void finish("));
  }

  void namesAnIndexOutOfRange() {
    const Model model = modelOf("g (float[5,2] x, int64[2] at) => (float[] y) { [pick] y = Gather(x, at) }");
    const auto inputs = [](std::int64_t index) {
      return std::vector{seededTensor(ElementType::Float32, {5, 2}, 1),
                         Tensor::ofIntegers({2}, std::array<std::int64_t, 2>{0, index})};
    };
    const VulkanBench::Run run = m_minimal.run(model, inputs(-5));
    QCOMPARE(run.clusters(), "Gather");
    run.executable->bind(inputs(7));
    VERIFY_FAILS(run.executable->run(), "Gather 'pick': index 7 is out of range for an axis of 5");
    run.executable->bind(inputs(4));
    run.executable->run();
    QCOMPARE(relativeError(run.executable->outputs(), evaluateModel(model, inputs(4))), 0);
  }

  void putsBarriersOnlyAtHazards() {
    const auto kernel = [](std::int64_t reads, std::int64_t writes) {
      return vulkan::Dispatch{.bindings = {{nullptr, 64 * reads, 64}, {nullptr, 64 * writes, 64, true}}};
    };
    const std::vector<vulkan::Command> commands{kernel(0, 1), kernel(0, 2), vulkan::Timestamp(), kernel(1, 3),
                                                kernel(2, 4), kernel(0, 2), kernel(0, 2)};
    QCOMPARE(vulkan::barriersFor(commands), (std::vector{false, false, false, true, false, true, true}));
  }

  void randomGraphs_data() {
    QTest::addColumn<bool>("isMinimal");
    QTest::newRow("with all the device has") << false;
    QTest::newRow("with the least") << true;
  }
  void randomGraphs() {
    QFETCH(const bool, isMinimal);
    const int graphs =
        qEnvironmentVariableIsSet("FUSESCOPE_GRAPHS") ? qEnvironmentVariableIntValue("FUSESCOPE_GRAPHS") : 24;
    const int first = qEnvironmentVariableIntValue("FUSESCOPE_FIRST_GRAPH");
    for (int seed = first + (isMinimal ? 1 : 0); seed < first + graphs; seed += 2) {
      std::mt19937 random(seed);
      Recipe recipe = onVulkan();
      for (const dfp::Rule& rule : dfp::rules) {
        if (random() % 6 == 0) recipe.fusionOff.emplace(rule.name);
      }
      while (random() % 2 == 0) recipe.running.pins.insert(pin("cpu", static_cast<int>(random() % 12)));
      const std::string graph = randomGraph(seed, 12, seed % 3 == 0 ? Flow::Dynamic : Flow::Static);
      const Model model = modelOf(graph);
      const std::vector<Tensor> inputs = seededInputs(model, seed);
      VulkanBench& bench = isMinimal ? m_minimal : seed % 4 == 0 ? m_full : m_asItIs;
      const double error = relativeError(bench.run(model, inputs, recipe).outputs, evaluateModel(model, inputs));
      QVERIFY2(error < 1e-4, formatted("{} at seed {}\n{}", error, seed, graph).c_str());
    }
  }
};

FUSESCOPE_TEST(VulkanTest)

}  // namespace fusescope::test

#include "vulkan_test.moc"
