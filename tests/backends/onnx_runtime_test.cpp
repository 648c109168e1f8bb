#include <QTest>

#include "backends/onnxruntime/executable.h"
#include "backends/onnxruntime/session.h"
#include "model/lowering.h"
#include "optimizer/onnxruntime/traced_plan.h"
#include "tests/backends/running.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/tensors.h"

namespace fusescope::test {

class OnnxRuntimeTest : public QObject {
  Q_OBJECT

  struct Ran {
    PlanPtr plan;
    std::vector<Tensor> outputs;
    QStringList backends;
  };

  static Ran run(const Model& model, const Recipe& recipe, const std::vector<Tensor>& inputs) {
    const PlanPtr plan = makePlan(model, recipe, avx2);
    const auto cpu = makeCpuBackend({});
    const auto executable =
        recipe.running.backend == "cpu" ? cpu->compile(plan, {}) : compileForOnnxRuntime(plan, model, recipe);
    executable->bind(inputs);
    Ran ran{executable->settle()};
    executable->run();
    ran.outputs = executable->outputs();
    for (std::size_t i = 0; i < ran.plan->clusters.size(); ++i) ran.backends << executable->backendOf(i).c_str();
    return ran;
  }

  static Recipe wholeOnOnnxRuntime() { return {.fusionOff = {"all"}, .running = {.backend = "onnxruntime"}}; }

  /// The paths of the original nodes of each cluster that has any of its own, sorted: "0 1 2, 3".
  static QString groupsOf(const std::vector<Cluster>& clusters) {
    QStringList groups;
    for (const Cluster& cluster : clusters) {
      if (cluster.summary.starts_with("Reorder")) continue;
      groups << joined(cluster.origins, " ", [](const NodePath& path) { return path.toString(); }).c_str();
    }
    groups.sort();
    return groups.join(", ");
  }

  static Model withMlOperators(const std::string& graph) {
    return parseModel(R"(<ir_version: 8, opset_import: ["": 18, "ai.onnx.ml": 1]> )" + graph);
  }

  static Model classifier() {
    const std::string labels = R"(classlabels_strings = ["cat", "dög"])";
    return withMlOperators(
        formatted("g (float[2,2] x) => (string[2] label, seq(map(string, float)) chances) {{ a = Abs(x) "
                  "[linear] label, scores = ai.onnx.ml.LinearClassifier<{0}, coefficients = [1.0, 0.0, 0.0, 1.0], "
                  "intercepts = [0.0, 0.0]>(a) chances = ai.onnx.ml.ZipMap<{0}>(scores) }}",
                  labels));
  }

 private slots:
  void runsWhatWeLack_data() {
    QTest::addColumn<QString>("backend");
    QTest::newRow("as a fallback") << "cpu";
    QTest::newRow("as the back end") << "onnxruntime";
  }
  void runsWhatWeLack() {
    QFETCH(const QString, backend);
    const Ran ran = run(classifier(), {.running = {.backend = backend.toStdString()}},
                        {Tensor::ofFloats({2, 2}, std::vector<float>{-3, 1, 2, -5})});
    QCOMPARE(ran.outputs[0].toStrings(), (std::vector<std::string>{"cat", "dög"}));
    QCOMPARE(ran.outputs[1].items().size(), 2);
    const Tensor& second = ran.outputs[1].items()[1];
    QCOMPARE(second.items()[0].toStrings(), (std::vector<std::string>{"cat", "dög"}));
    QCOMPARE(second.items()[1].toDoubles(), (std::vector<double>{2, 5}));
    QCOMPARE(ran.backends, (QStringList{backend, "onnxruntime", "onnxruntime"}));
  }

  void fallbackCanBeForbidden() {
    VERIFY_FAILS(makePlan(classifier(), {.running = {.noFallback = true}}, avx2), "'linear'");
  }

  void loadsCustomOperators_data() { runsWhatWeLack_data(); }
  void loadsCustomOperators() {
    QFETCH(const QString, backend);
    const Model model = modelOf("g (float[3] x) => (float[3] y) { a = Neg(x) [odd] b = custom.Triple(a) y = Abs(b) }");
    const std::vector inputs{Tensor::ofFloats({3}, std::vector<float>{1, -2, 4})};
    Recipe recipe{.running = {.backend = backend.toStdString()}};
    VERIFY_FAILS(run(model, recipe, inputs), "Triple 'odd': the operator 'custom.Triple'");
    recipe.running.customOps = {"absent.so"};
    VERIFY_FAILS(run(model, recipe, inputs), "no file 'absent.so'");
    recipe.running.customOps = {(QCoreApplication::applicationDirPath() + "/libtest_custom_ops.so").toStdString()};
    QCOMPARE(run(model, recipe, inputs).outputs[0].toDoubles(), (std::vector<double>{3, 6, 12}));
  }

  void passesOnAFailedRun() {
    const Model model = modelOf("g (float[3] x, int64[1] i) => (float[1] y) { [pick] y = Gather(x, i) }");
    VERIFY_FAILS(run(model, wholeOnOnnxRuntime(), {seededInputs(model)[0], Tensor::ofIntegers({1}, Extents{3})}),
                 "'pick'");
  }

  void choosesProviders() {
    const Model model = modelOf("g (float[3] x) => (float[3] y) { y = Neg(x) }");
    Recipe recipe = wholeOnOnnxRuntime();
    recipe.running.providers = {"cpuExecutionProvider"};
    QCOMPARE(run(model, recipe, seededInputs(model)).plan->clusters[0].implementation, "ONNX Runtime's Neg on CPU");
    recipe.running.providers = {"abacus:rows=3"};
    VERIFY_FAILS(run(model, recipe, seededInputs(model)), "no provider 'abacus', only");
  }

  void passesContainers() {
    using enum Container;
    const Model model = modelOf(R"(g (seq(float) s, optional(float[2]) o, string[N] t) =>
        (seq(float) s2, optional(float[2]) o2, string[N] t2) { s2 = Identity(s) o2 = Identity(o) t2 = Identity(t) })");
    OnnxRuntimeSession session(model, {.threads = 1});
    const Tensor item = Tensor::ofFloats({2}, std::vector<float>{1, 2});
    const std::vector<std::string> texts{"", std::string("a\0b", 3), "ü"};
    for (const std::size_t count : {0, 1}) {
      const std::vector<Tensor> items(count, item);
      session.bind(std::vector{Tensor::holding(Sequence, item.type(), items),
                               Tensor::holding(Optional, item.type(), items), Tensor::ofStrings({3}, texts)});
      session.run();
      const std::vector<Tensor> outputs = session.outputs();
      QVERIFY(outputs[0].container() == Sequence && outputs[1].container() == Optional);
      for (const Tensor& output : {outputs[0], outputs[1]}) {
        QCOMPARE(output.type(), item.type());
        QCOMPARE(output.items().size(), count);
        for (const Tensor& held : output.items()) QCOMPARE(held.toDoubles(), item.toDoubles());
      }
      QCOMPARE(outputs[2].toStrings(), texts);
    }
  }

  void feedsMapsToAForeignNode() {
    const Model model = withMlOperators(
        "g (map(string, float) m) => (float[1,3] y) { y = ai.onnx.ml.DictVectorizer"
        R"(<string_vocabulary = ["a", "b", "c"]>(m) })");
    const Tensor map = Tensor::holding(
        Container::Map, ElementType::Float32,
        {Tensor::ofStrings({2}, std::vector<std::string>{"c", "a"}), Tensor::ofFloats({2}, std::vector<float>{7, 5})});
    QCOMPARE(run(model, {}, {map}).outputs[0].toDoubles(), (std::vector<double>{5, 0, 7}));
  }

  void followsItsFusions_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("groups");
    QTest::newRow("residual convolutions")
        << R"(g (float[1,16,8,8] x, float[16,16,3,3] v, float[16,16,3,3] w, float[16] p) => (float[1,16,8,8] y) {
              a = Conv<pads = [1,1,1,1]>(x, v) b = Relu(a) c = Conv<pads = [1,1,1,1]>(b, w) q = Exp(p)
              d = BatchNormalization(c, p, p, p, q) y = Relu(d) })"
        << "0 1, 2 4 5";
    QTest::newRow("GELU with a bias") << R"(g (float[1,4,8] x, float[8,8] w, float[8] b) => (float[1,4,8] y)
              <float root = {1.4142135}, float one = {1}, float half = {0.5}> { s = Sin(x) m = Add(s, b) d = Div(m, root)
              e = Erf(d) f = Add(e, one) h = Mul(m, f) k = Mul(h, half) y = Cos(k) })"
                                      << "0, 1 2 3 4 5 6, 7";
    QTest::newRow("a loop's body") << R"(g (float[4,4] x) => (float[4,4] y) <int64 n = {3}, bool c = {1}> { a = Sin(x)
              y = Loop(n, c, a) <body = b (int64 i, bool k, float[4,4] v) => (bool k2, float[4,4] w) {
                k2 = Identity(k) t = MatMul(v, x) w = Tanh(t) }> })"
                                   << "0, 1, 1/0/0, 1/0/1, 1/0/2";
  }
  void followsItsFusions() {
    QFETCH(const QString, graph);
    QFETCH(const QString, groups);
    const Model model = withSeededWeights(modelOf(graph.toStdString()));
    const std::vector<Tensor> inputs = seededInputs(model);
    const Ran ran = run(model, wholeOnOnnxRuntime(), inputs);
    QCOMPARE(groupsOf(ran.plan->clusters), groups);
    QCOMPARE_LT(relativeError(ran.outputs, evaluateModel(model, inputs)), 1e-4);

    // The same, from nothing but a profile of the file as it is.
    const ScratchFolder folder;
    OnnxRuntimeSession session(folder.saved(model), {.threads = 1, .profilePrefix = folder / "profile"});
    session.bind(inputs);
    session.run();
    QCOMPARE(groupsOf(ort::clustersOf(ort::readTrace(session.endProfiling()), model, nullptr).clusters), groups);
  }

  void survivesNamesThatBreakItsProfile() {
    Model model = modelOf("g (float[4] x) => (float[4] y) { a = Sin(x) y = Cos(a) }");
    Graph graph = *model.graph;
    graph.nodes[0].name = graph.nodes[1].name = "a\"b\\";
    model.graph = std::make_shared<const Graph>(graph);
    QCOMPARE(groupsOf(run(model, wholeOnOnnxRuntime(), seededInputs(model)).plan->clusters), "0, 1");
  }

  void placesEveryStepOfRandomGraphs() {
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      const Model model = randomModel(seed);
      const Ran ran = run(model, wholeOnOnnxRuntime(), seededInputs(model));
      std::vector<NodeId> nodes;
      for (const Cluster& cluster : ran.plan->clusters) {
        QVERIFY2(!cluster.origins.empty(), (cluster.name + " of " + randomGraph(seed)).c_str());
        nodes.append_range(cluster.nodes);
      }
      std::ranges::sort(nodes);
      QVERIFY(std::ranges::adjacent_find(nodes) == nodes.end());
    }
  }
};

FUSESCOPE_TEST(OnnxRuntimeTest)

}  // namespace fusescope::test

#include "onnx_runtime_test.moc"
