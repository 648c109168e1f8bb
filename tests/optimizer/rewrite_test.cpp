#include <QTest>
#include <random>

#include "model/inference.h"
#include "model/lowering.h"
#include "optimizer/fusion/examples.h"
#include "optimizer/fusion/switches.h"
#include "optimizer/options.h"
#include "optimizer/rewrite/weight_cache.h"
#include "tests/optimizer/rewriting.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope {

/// The driver: provenance, names, laziness, opsets and edits.
class RewriteTest : public QObject {
  Q_OBJECT

  /// `before` makes `x` from `u`.
  static Model geluAfter(const std::string& before, int opset) {
    return test::modelOf(R"(g (float[2,3,4] u) => (float[A,B,C] y) <float half = {0.5}, float one = {1},
        float root = {1.4142135}> { )" +
                             before + R"( a = Div(x, root) e = Erf(a) p = Add(e, one) m = Mul(x, p)
        y = Mul(m, half) })",
                         opset);
  }

  static QString interfaceOf(const Model& model) {
    const Graph& graph = *model.graph;
    const auto describe = [&](ValueId id) { return graph.values[id].name + graph.values[id].type.toString(); };
    return QString::fromStdString(joined(graph.inputs, " ", describe) + " -> " + joined(graph.outputs, " ", describe));
  }

 private slots:
  void keepsProvenance() {
    const Rewritten rewritten = rewrite(geluAfter("x = Neg(u)", 17), {});
    const Node& gelu = rewritten.model.graph->nodes.at(1);
    QVERIFY(gelu.origins.front() == NodePath{{2}});
    QVERIFY(std::set(gelu.origins.begin(), gelu.origins.end()) ==
            (std::set<NodePath>{{{1}}, {{2}}, {{3}}, {{4}}, {{5}}}));
    QCOMPARE(gelu.role, "Gelu");
    QCOMPARE(rewritten.decisions.size(), 1);
    QVERIFY(rewritten.decisions[0].applied && rewritten.decisions[0].nodes == gelu.origins);
  }

  void aNodeThatIsSharedKeepsBothOrigins() {
    const Model model = test::modelOf("g (float[2] x) => (float[2] y) { a = Exp(x) b = Exp(x) y = Mul(a, b) }");
    QVERIFY(rewrite(model, {}).model.graph->nodes[0].origins == (std::vector<NodePath>{{{0}}, {{1}}}));
  }

  void switchesOneRuleOff() {
    const Model model = geluAfter("i = Identity(u) x = Neg(i)", 17);
    QCOMPARE(test::operatorsOf(rewrite(model, {.fusionOff = {"gelu"}}).model), "Neg Div Erf Add Mul Mul");
    QCOMPARE(test::operatorsOf(rewrite(model, {.fusionOff = {"identities"}}).model), "Identity Neg Gelu");
  }

  void valuesThatBodiesReadAreUsed() {
    const Model model = test::modelOf(R"(g (bool c, float[2] x) => (float[2] y) { n = Neg(x) t = Identity(n)
        i = Identity(x) y = If(c) <then_branch = a () => (float[2] p) { p = Add(t, i) },
                                   else_branch = b () => (float[2] q) { q = Neg(t) }> })");
    const Model rewritten = rewrite(model, {}).model;
    const Graph& graph = *rewritten.graph;
    QCOMPARE(test::operatorsOf(rewritten), "Neg Identity If");
    QCOMPARE(graph.values[graph.nodes[0].outputs[0]].name, "t");
    QCOMPARE(graph.values[graph.nodes[1].outputs[0]].name, "i");
  }

  void readsNoLargeWeight() {
    Model model = test::withSeededWeights(test::modelOf(R"(g (float[1,128] x, float[128,128] w, float[128] b) =>
        (float[1,128] y) { t = Transpose(w) p = Gemm(x, t) v = Exp(b) y = BatchNormalization(p, b, b, b, v) })"));
    Graph graph = *model.graph;
    int reads = 0;
    Value& weight = *std::ranges::find(graph.values, "w", &Value::name);
    weight.weight = Tensor::lazy(ElementType::Float32, {128, 128}, [&reads] {
      ++reads;
      return test::seededTensor(ElementType::Float32, {128, 128}, 1);
    });
    model.graph = std::make_shared<const Graph>(std::move(graph));

    const Model rewritten = rewrite(inferTypes(model), {}).model;
    QCOMPARE(test::operatorsOf(rewritten), "Gemm");
    QCOMPARE(reads, 0);
    QCOMPARE(evaluateModel(rewritten, test::seededInputs(model))[0].bytes().size(), 128 * sizeof(float));
    QCOMPARE(reads, 1);
  }

  void stopsFoldingBeforeTheStackIsDeep() {
    constexpr int length = 100;
    std::string graph = "g (float[5000] x, float[5000] c0) => (float[5000] y) {";
    for (int i = 0; i < length; ++i) graph += formatted(" c{} = Neg(c{})", i + 1, i);
    const Model model = test::withSeededWeights(test::modelOf(graph + formatted(" y = Add(x, c{}) }}", length)));
    const auto [rewritten, decisions, forgone, precisions] = rewrite(model, {});
    QCOMPARE(rewritten.graph->nodes.size(), length + 1 - 64);
    QCOMPARE(decisions.back().reason, "it ends a chain of more than 64 folds");
    const std::vector<Tensor> inputs = test::seededInputs(model);
    QCOMPARE_LT(test::relativeError(evaluateModel(rewritten, inputs), evaluateModel(model, inputs)), 1e-5);
  }

  void exportsWithinItsOpset_data() {
    QTest::addColumn<QString>("before");
    QTest::addColumn<int>("opset");
    QTest::addColumn<int>("allowed");
    QTest::addColumn<int>("expected");
    QTest::addColumn<QString>("refusal");
    QTest::newRow("its own") << "x = Neg(u)" << 17 << 0 << 17 << "--opset 20";
    QTest::newRow("already there") << "x = Neg(u)" << 21 << 0 << 21 << "";
    QTest::newRow("only as far as needed") << "x = Neg(u)" << 17 << 23 << 20 << "";
    QTest::newRow("attributes become inputs")
        << "r = ReduceMean<axes=[1], keepdims=0>(u) s = Unsqueeze<axes=[0]>(r) f, h = Split<axis=2>(s) "
           "i, j = Split<axis=1, split=[1,1]>(f) x = Softmax<axis=2>(j)"
        << 11 << 20 << 20 << "";
    QTest::newRow("softmax that flattens") << "x = Softmax(u)" << 11 << 20 << 20 << "";
    QTest::newRow("from opset 7") << R"(c = Clip<min=-0.5>(u) f = Pad<pads=[0,1,0,0,0,1], value=2.0>(c)
        s = Slice<starts=[1], ends=[3], axes=[2]>(f) t, i = TopK<k=2, axis=1>(s) x = Upsample<scales=[1.0,2.0,1.5]>(t))"
                                  << 7 << 20 << 20 << "";
    QTest::newRow("a body") << R"(c = Constant<value=bool {1}>() n = Constant<value=int64 {2}>()
        x = Loop(n, c, u) <body = b (int64 i, bool k, float[2,3,4] v) => (bool l, float[2,3,4] o)
        { l = Identity(k) r = ReduceMax<axes=[1]>(v) o = Add(v, r) }>)"
                            << 11 << 20 << 20 << "";
    QTest::newRow("no equal") << "k = Constant<value=float[3] {1, 1, 0.6}>() x = Resize(u, k)" << 10 << 20 << 10
                              << "from opset 11";
  }
  void exportsWithinItsOpset() {
    QFETCH(QString, before);
    QFETCH(int, opset);
    QFETCH(int, allowed);
    QFETCH(int, expected);
    QFETCH(QString, refusal);
    const Model model = geluAfter(before.toStdString(), opset);
    const Rewritten exported = rewriteForExport(model, {.opset = allowed});
    QCOMPARE(exported.model.opset(), expected);
    QCOMPARE(test::operatorsOf(exported.model).contains("Gelu"), refusal.isEmpty());
    QVERIFY2(test::refusalsOf(exported).contains(refusal), qPrintable(test::refusalsOf(exported)));
    const std::vector<Tensor> inputs = test::seededInputs(model);
    QCOMPARE_LT(test::relativeError(evaluateModel(exported.model, inputs), evaluateModel(model, inputs)), 1e-5);
  }

  void usesTheRuntimesOperatorsOnlyIfAsked() {
    const Model exported = rewriteForExport(geluAfter("x = Neg(u)", 17), {.target = "onnxruntime"}).model;
    QCOMPARE(test::operatorsOf(exported), "Neg Gelu");
    QCOMPARE(exported.graph->nodes[1].domain, "com.microsoft");
    QCOMPARE(exported.opset(), 17);
    QVERIFY(exported.opsets.contains("com.microsoft"));
  }

  void exportsWithTheLowestIrVersion() {
    QCOMPARE(rewriteForExport(geluAfter("x = Identity(u)", 13), {}).model.irVersion, 7);
    QCOMPARE(rewriteForExport(geluAfter("x = Neg(u)", 13), {.opset = 23}).model.irVersion, 9);
  }

  void rewritesInsideBodies() {
    const Model model = test::modelOf(R"(g (bool c, float[2] x) => (float[2] y) { n = Neg(x)
        y = If(c) <then_branch = a () => (float[2] p) { unused = Exp(n) s = Sigmoid(x) p = Mul(x, s) },
                   else_branch = b () => (float[2] q) { q = Neg(x) }> })");
    const Model rewritten = rewrite(model, {}).model;
    QCOMPARE(test::operatorsOf(rewritten), "If");
    QCOMPARE(test::operatorsOf({.graph = rewritten.graph->nodes[0].bodies()[0]}), "Swish");
  }

  void sharesWeightsBetweenRewrites() {
    const Model model = modelFromExample(R"(g (float[1,99] x, float[99,99] w, float[99] wb) => (float[1,99] y)
        { t = Transpose(w) p = MatMul(x, t) m = Mul(p, wb) y = Relu(m) })");
    WeightCache cache;
    const auto weights = [&](const Recipe& recipe) {
      const GraphPtr graph = rewrite(model, recipe, {}, &cache).model.graph;
      return *graph->values[graph->nodes[0].inputs[1]].weight;
    };
    const Tensor scaled = weights({});
    QVERIFY(test::relativeError(weights({.fusionOff = {"scale"}}), scaled) > 0.01);
    QCOMPARE(weights({.fusionOff = {"gelu"}}).bytes().data(), scaled.bytes().data());
  }

  void stopsAfterSoManyRewrites() {
    const Model model = geluAfter("i = Identity(u) j = Identity(i) x = Neg(j)", 20);
    QCOMPARE(test::appliedBy(rewriteForExport(model, {})), "identities identities gelu");
    QCOMPARE(test::appliedBy(rewriteForExport(model, {}, {}, {.mostRewrites = 2})), "identities identities");
  }

  void editsApplyWithFusionOff() {
    const Model model = test::modelOf("g (float[N,2] x) => (float[N,2] y) { [first] a = Neg(x) [second] y = Relu(a) }");
    const auto edited = [&](const Edits& edits) {
      return interfaceOf(rewrite(model, {.fusionOff = {"all"}, .edits = edits}).model);
    };
    QCOMPARE(edited({.outNodes = {"first:0"}, .dimensions = {{"N", "4"}}, .renames = {{"a", "z"}}}),
             "xfloat32[4, 2] -> zfloat32[4, 2]");
    QCOMPARE(edited({.keptNodes = {{NodePath{{1}}, "second"}}}), "afloat32[N, 2] -> yfloat32[N, 2]");
    QCOMPARE(edited({.keptNodes = {{NodePath{{0}}, "second"}}}), "afloat32[N, 2] -> yfloat32[N, 2]");
    VERIFY_FAILS(edited({.keptNodes = {{NodePath{{0}}, "secnod"}}}), "did you mean 'second'");
    VERIFY_FAILS(edited({.outNodes = {"secnod"}}), "did you mean 'second'");
    VERIFY_FAILS(edited({.outNodes = {"second:1"}}), "the node has 1");
    VERIFY_FAILS(edited({.keptNodes = {{NodePath{{7}}, ""}}}), "no node 7");
  }

  void leavesAnInvalidGraphAlone() {
    const Model model = test::modelOf("g (float[2] x) => (float[2] y) { a = Add(x, y) y = Identity(a) }");
    QCOMPARE(test::operatorsOf(rewrite(model, {}).model), test::operatorsOf(model));
    VERIFY_FAILS(rewriteForExport(model, {}), "cycle");
  }

  void canBeCancelled() {
    std::stop_source source;
    source.request_stop();
    VERIFY_FAILS(rewrite(test::randomModel(1), {}, source.get_token()), "cancelled", Error::Kind::Cancelled);
  }

  void randomGraphsKeepTheirResults() {
    for (std::uint32_t seed = 0; seed < 80; ++seed) {
      std::mt19937 random(seed);
      Recipe recipe{.opset = 17 + static_cast<int>(random() % 7)};
      for (const FusionSwitch& each : fusionSwitches()) {
        if (random() % 4 == 0) recipe.fusionOff.emplace(each.name);
        if (random() % 2 == 0 && each.name != "approximate-gelu") recipe.fusionOn.emplace(each.name);
      }
      const Model model = test::randomModel(seed, 20);
      const auto optimized = [&](const Model& each) {
        return seed % 2 == 0 ? rewrite(each, recipe) : rewriteForExport(each, recipe);
      };
      const Model rewritten = optimized(model).model;
      QVERIFY2(test::appliedBy(optimized(rewritten)).isEmpty(), (test::randomGraph(seed, 20) + toJson(recipe)).c_str());
      const std::vector<Tensor> inputs = test::seededInputs(model);
      const double error = test::relativeError(evaluateModel(rewritten, inputs), evaluateModel(model, inputs));
      QVERIFY2(error < 1e-4, (test::randomGraph(seed, 20) + toJson(recipe)).c_str());
      QCOMPARE(interfaceOf(rewritten), interfaceOf(model));
    }
  }
};

FUSESCOPE_TEST(RewriteTest)

}  // namespace fusescope

#include "rewrite_test.moc"
