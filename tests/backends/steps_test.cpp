#include <QTest>

#include "model/lowering.h"
#include "model/onnx_file.h"
#include "tests/backends/peer.h"
#include "tests/backends/running.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/random_layers.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope::test {
namespace {

/// A model that is compiled, and settled on some inputs.
struct Settled {
  Settled(const Model& model, std::span<const Tensor> inputs) {
    const CompileOptions options{
        .progress = [this](std::size_t done, std::size_t) { regionsCompiled += done == 1 ? 1 : 0; }};
    executable = backend->compile(makePlan(model, {.running = {.noFallback = true}}, avx2), options);
    executable->bind(inputs);
    plan = executable->settle();
    milliseconds.resize(plan->clusters.size());
    executable->runTimed(milliseconds);
  }

  /// "Relu | Loop on host", with "×3" for what repeats.
  [[nodiscard]] QString clusters() const {
    return QString::fromStdString(joined(plan->clusters, " | ", [&](const Cluster& cluster) {
      const std::string where = executable->backendOf(&cluster - plan->clusters.data());
      return cluster.summary + (cluster.repeats > 1 ? formatted(" ×{}", cluster.repeats) : "") +
             (where == "cpu" ? "" : " on " + where);
    }));
  }

  int regionsCompiled = 0;
  std::unique_ptr<Backend> backend = makeCpuBackend({});
  std::unique_ptr<Executable> executable;
  PlanPtr plan;
  std::vector<double> milliseconds;
};

constexpr auto recurrence = R"(g (float[4,16] x, float[16,16] w) => (float[4,16] y) <int64 n = {3}> {
  y = Loop<body = b (int64 i, bool c, float[4,16] s) => (bool c, float[4,16] t) { p = MatMul(s, w)  t = Tanh(p) }>(n, "", x) })";

constexpr auto positives = R"(g (float[6] x) => (float[n] y) <float zero = {0}> {
  up = Greater(x, zero)  at = NonZero(up)  list = Transpose(at)  kept = GatherND(x, list)  y = Sqrt(kept) })";

}  // namespace

/// Models that are not all kernels of known shapes.
class StepsTest : public QObject {
  Q_OBJECT

 private slots:
  void agreesWithOnnxRuntime_data() {
    QTest::addColumn<QByteArray>("graph");
    QTest::addColumn<QString>("clusters");
    const auto row = [](const char* name, const char* graph, const char* clusters) {
      QTest::newRow(name) << QByteArray(graph) << clusters;
    };
    row("a loop", recurrence, "MatMul + Tanh ×3 | Loop on host");
    row("a size from the data", positives, "Greater | NonZero on host | GatherND + Sqrt");
    row("branches of different ranks, of which the other would fail",
        R"(g (float[2,3] x) => (float[] y) <float nine = {9}, int64 far = {7}> {
          top = ReduceMax<keepdims=0>(x)  low = Less(top, nine)
          y = If<then_branch = t () => (float[] a) { a = Relu(x) },
                 else_branch = e () => (float[] b) { b = Gather(x, far) }>(low) })",
        "ReduceMax + Less | Relu | If on host");
    row("a loop that grows what it carries and ends by its condition",
        R"(g (float[1] x) => (float[] y, int64[] sizes) <int64 six = {6}, bool yes = {1}> {
          y, sizes = Loop<body = b (int64 i, bool c, float[k] s) => (bool more, float[m] t, int64 size) {
            e = Exp(s)  t = Concat<axis=0>(s, e)  size = Size(t)  more = Less(size, six) }>("", yes, x) })",
        "Exp ×3 | Concat ×3 | Loop on host");
    row("a loop with no turns",
        R"(g (float[2] x) => (float[2] y, float[0,2] all) <int64 n = {0}> {
          y, all = Loop<body = b (int64 i, bool c, float[2] s) => (bool c, float[2] t, float[2] u) {
            t = Neg(s)  u = Abs(x) }>(n, "", x) })",
        "Loop on host");
    row("a scan, backwards along the second axis",
        R"(g (float[2] x, float[2,5] xs) => (float[2] y, float[2,5] ys) {
          y, ys = Scan<num_scan_inputs=1, scan_input_axes=[1], scan_input_directions=[1], scan_output_axes=[-1],
            scan_output_directions=[1],
            body = b (float[2] s, float[2] v) => (float[2] t, float[2] u) { t = Add(s, v)  u = Mul(s, v) }>(x, xs) })",
        "Add ×5 | Mul ×5 | Scan on host");
    row("a branch in a loop, which captures from the main graph",
        R"(g (float[3] x) => (float[3] y) <int64 n = {3}, int64 two = {2}> {
          y = Loop<body = b (int64 i, bool c, float[3] s) => (bool c, float[3] t) { early = Less(i, two)
            t = If<then_branch = p () => (float[3] a) { a = Add(s, x) },
                   else_branch = q () => (float[3] m) { m = Mul(s, x) }>(early) }>(n, "", x) })",
        "Less ×3 | Add ×2 | Mul | If ×3 on host | Loop on host");
    row("a size that the file declares, wrongly",
        R"(g (float[6] x) => (int64 n) <int64[1,6] at> { r = Relu(x)  at = NonZero(r)  n = Size(at) })",
        "Relu | NonZero on host");
  }
  void agreesWithOnnxRuntime() {
    QFETCH(const QByteArray, graph);
    const Model model = modelOf(graph.toStdString());
    const std::vector<Tensor> inputs = seededInputs(model);
    const std::vector<Tensor> want = peerResults(model, inputs);
    const Settled run(model, inputs);
    QCOMPARE_LT(relativeError(run.executable->outputs(), want), 1e-5);
    QCOMPARE_LT(relativeError(evaluateModel(model, inputs), want), 1e-5);
    QTEST(run.clusters(), "clusters");
    QVERIFY(std::ranges::all_of(run.milliseconds, [](double time) { return time > 0; }));
  }

  void givesABodysWorkToItsNodes() {
    const Model model = withSeededWeights(modelOf(recurrence));
    const PlanPtr provisional = makePlan(model, {}, avx2);
    QVERIFY(provisional->isProvisional);
    QCOMPARE(provisional->clusters.at(0).kind, Cluster::Kind::Pending);

    const Settled run(model, seededInputs(model));
    const Cluster& product = run.plan->clusters.at(0);
    QCOMPARE(product.origins, (std::vector<NodePath>{{{0, 0, 0}}, {{0, 0, 1}}}));
    QCOMPARE(product.macs, 3 * 4 * 16 * 16);
    QCOMPARE(product.weightBytes, 16 * 16 * 4);
    QCOMPARE(run.regionsCompiled, 1);
  }

  void inlinesFunctionsAndFusesAcrossThem() {
    const Model model = parseModel(R"(<ir_version: 9, opset_import: ["" : 18, "own" : 1]>
      g (float[8] x) => (float[8] y, float[8] same) { t, same = own.Twice(x)  y = Relu(t) }
      <domain: "own", opset_import: ["" : 18]> Twice (a) => (b, c) { b = Add(a, a)  c = Identity(a) })");
    const std::vector<Tensor> inputs = seededInputs(model);
    const Settled run(model, inputs);
    QCOMPARE(run.clusters(), "Identity | Add + Relu");
    QCOMPARE(run.plan->clusters[1].origins, (std::vector<NodePath>{{{0, 0, 0}}, {{1}}}));
    QCOMPARE(relativeError(run.executable->outputs(), peerResults(model, inputs)), 0);
  }

  void compilesARegionOnceForEachSize() {
    const auto inputs = [](std::vector<float> values) { return std::vector{Tensor::ofFloats({6}, values)}; };
    const Settled run(modelOf(positives), inputs({4, 0, 9, 0, 0, 0}));
    const auto rerun = [&](const std::vector<float>& values) {
      run.executable->bind(inputs(values));
      run.executable->run();
      return run.executable->outputs()[0].toDoubles();
    };
    QCOMPARE(rerun({0, 0, 0, 1, 0, 16}), (std::vector<double>{1, 4}));
    QCOMPARE(run.regionsCompiled, 2);
    QCOMPARE(rerun({1, 4, 9, 0, 0, 0}), (std::vector<double>{1, 2, 3}));
    QCOMPARE(rerun({0, 0, 0, 0, 0, 0}), std::vector<double>());
    QCOMPARE(rerun({0, 25, 0, 0, 4, 0}), (std::vector<double>{5, 2}));
    QCOMPARE(run.regionsCompiled, 4);
  }

  void aSliceAtTheCounterLeavesTheRestOfTheBodyAlone() {
    const Model model =
        modelOf(R"(g (float[1,8] x, float[5,8] rows) => (float[1,8] y) <int64 n = {5}, int64[1] one = {1}> {
      y = Loop<body = b (int64 i, bool c, float[1,8] s) => (bool c, float[1,8] t) {
        end = Add(i, one)  start = Sub(end, one)  row = Slice(rows, start, end)  t = Mul(s, row) }>(n, "", x) })");
    const std::vector<Tensor> inputs = seededInputs(model);
    const Settled run(model, inputs);
    QCOMPARE_LT(relativeError(run.executable->outputs(), peerResults(model, inputs)), 1e-6);
    QCOMPARE(run.clusters(), "Add ×5 | Sub ×5 | Slice ×5 on host | Mul ×5 | Loop on host");
    QCOMPARE(run.regionsCompiled, 2);
  }

  void scansStrings() {
    const Model model = modelOf(R"(g (string[3] x) => (string[3] y) {
      y = Scan<num_scan_inputs=1, body = b (string s) => (string t) { t = StringConcat(s, s) }>(x) })",
                                20);
    const std::vector<std::string> words{"a", "", "né"};
    const Settled run(model, std::vector{Tensor::ofStrings({3}, words)});
    QCOMPARE(run.executable->outputs()[0].toStrings(), (std::vector<std::string>{"aa", "", "néné"}));
  }

  void namesTheNodeAtFault_data() {
    QTest::addColumn<QByteArray>("graph");
    QTest::addColumn<QString>("cause");
    QTest::newRow("a shape from the data")
        << QByteArray("g (float[6] x, int64[3] to) => (float[] y) { y = Reshape(x, to) }") << "Reshape #0";
    QTest::newRow("a condition of several")
        << QByteArray(R"(g (bool[2] c) => (bool[] y) { y = If<then_branch = t () => (bool[] a) { a = Not(c) },
                                                          else_branch = e () => (bool[] b) { b = Not(c) }>(c) })")
        << "If #0: its condition must be one number, not bool[2]";
    QTest::newRow("an index in a body") << QByteArray(R"(g (float[2] x) => (float[] y) <int64 n = {3}> {
          y = Loop<body = b (int64 i, bool c) => (bool c, float v) { v = Gather(x, i) }>(n, "") })")
                                        << "Gather #0/0/0: index 2 is out of range";
    QTest::newRow("items that change their shape")
        << QByteArray(R"(g (float[1] x) => (float[] y, float[] all) <int64 n = {2}> {
          y, all = Loop<body = b (int64 i, bool c, float[k] s) => (bool c, float[m] t, float[k] u) {
            t = Concat<axis=0>(s, s)  u = Neg(s) }>(n, "", x) })")
        << "'u' is float32[1] in one turn and float32[2] in another";
    QTest::newRow("an operator that we lack")
        << QByteArray("g (float[2] x) => (float[2] y) { y = custom.Odd(x) }") << "Odd #0";
  }
  void namesTheNodeAtFault() {
    QFETCH(const QByteArray, graph);
    QFETCH(const QString, cause);
    const Model model = modelOf(graph.toStdString());
    VERIFY_FAILS(Settled(model, seededInputs(model)), cause);
  }

  void threeWaysAgreeOnRandomGraphs_data() {
    constexpr int inARow = 50;  // QtTest limits the time of each
    QTest::addColumn<int>("first");
    QTest::addColumn<int>("graphs");
    const int first = qEnvironmentVariableIntValue("FUSESCOPE_FIRST_GRAPH");
    const int end = first + layerGraphsToTry(300);
    for (int seed = first; seed < end; seed += inARow)
      QTest::addRow("from %d", seed) << seed << std::min(inARow, end - seed);
  }
  void threeWaysAgreeOnRandomGraphs() {
    QFETCH(const int, first);
    QFETCH(const int, graphs);
    QStringList failures;
    for (int seed = first; seed < first + graphs; ++seed) {
      const std::string graph = randomGraph(seed, 10, seed % 2 == 0 ? Flow::Static : Flow::Dynamic);
      try {
        const Model model = modelOf(graph);
        const std::vector<Tensor> inputs = seededInputs(model, seed);
        const std::vector<Tensor> want = peerResults(model, inputs);
        const double ofEvaluator = relativeError(evaluateModel(model, inputs), want);
        const double ofBackend = relativeError(runPlan(makePlan(model, {}, Target::host()), inputs), want);
        if (!(std::max(ofEvaluator, ofBackend) < 1e-4))
          throw internalError("the evaluator is off by {}, and the back end by {}", ofEvaluator, ofBackend);
      } catch (const Error& error) {
        failures << QString::fromStdString(formatted("seed {}: {}", seed, error.what()));
        if (graphs == 1) qInfo("%s", graph.c_str());
      }
    }
    QVERIFY2(failures.empty(), qPrintable(failures.join('\n')));
  }
};

FUSESCOPE_TEST(StepsTest)

}  // namespace fusescope::test

#include "steps_test.moc"
