#include "model/inference.h"

#include <QTest>

#include "model/cost.h"
#include "model/lowering.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope::test {
namespace {

const Value& valueNamed(const Graph& graph, std::string_view name) {
  return graph.values.at(std::ranges::find(graph.values, name, &Value::name) - graph.values.begin());
}

QString typeNamed(const Model& model, std::string_view name) {
  return QString::fromStdString(valueNamed(*model.graph, name).type.toString());
}

constexpr std::string_view splitIntoHeads = R"(g (float[batch, sequence, 12] x) => (y)
    <int64[1] zero = {0}, int64[1] two = {2}, int64[2] heads = {3, -1}>
    { s = Shape(x)  front = Slice(s, zero, two)  target = Concat<axis=0>(front, heads)  y = Reshape(x, target) })";

}  // namespace

class InferenceTest : public QObject {
  Q_OBJECT

 private slots:
  void infers_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("type");
    QTest::newRow("reshape by arithmetic") << splitIntoHeads.data() << "float32[batch, sequence, 3, 4]";
    QTest::newRow("reshape joins names") << "g (float[n,s,8] x) => (y) <int64[2] t = {-1,8}> { y = Reshape(x, t) }"
                                         << "float32[n*s, 8]";
    QTest::newRow("a table cut to a size")
        << R"(g (float[s] x, float[1,512] table) => (y) <int64[1] zero = {0}, int64[1] one = {1}>
        { n = Shape(x)  y = Slice(table, zero, n, one) })"
        << "float32[1, s]";
    QTest::newRow("a size cut to a number")
        << "g (float[s] x) => (y) <int64[1] a = {0}, int64[1] b = {8}> { y = Slice(x, a, b) }" << "float32[min(s, 8)]";
    QTest::newRow("all but the first")
        << "g (float[s] x) => (y) <int64[1] a = {1}, int64[1] b = {9223372036854775807}> { y = Slice(x, a, b) }"
        << "float32[s - 1]";
    QTest::newRow("expand with -1")
        << R"(g (float[n,s] x, float[1,s] row) => (y) <int64[1] minus = {-1}, int64[1] one = {1}>
        { n = Shape<end=1>(x)  t = Concat<axis=0>(n, minus)  keep = Equal(t, minus)  u = Where(keep, one, t)  y = Expand(row, u) })"
        << "float32[n, s]";
    QTest::newRow("range") << R"(g (float[n,s] x) => (y) <int64 zero = {0}, int64 one = {1}>
        { d = Shape(x)  s = Gather(d, one)  y = Range(zero, s, one) })"
                           << "int64[s]";
    QTest::newRow("two strided convolutions") << R"(g (float[1,1,h,8] x, float[1,1,3,3] w) => (y)
        { a = Conv<strides=[2,2], pads=[1,1,1,1]>(x, w)  y = Conv<strides=[2,2], pads=[1,1,1,1]>(a, w) })"
                                              << "float32[1, 1, (h + 3)/4, 2]";
    QTest::newRow("an unnamed dimension") << "g (float[?,2] x) => (y) { y = Relu(x) }" << "float32[x_dim0, 2]";
    QTest::newRow("a shape from data") << "g (float[6] x, int64[2] t) => (y) { y = Reshape(x, t) }" << "float32[?, ?]";
    QTest::newRow("by ONNX's schema") << "g (float[n,9] x) => (y) <int64[1] k = {2}> { v, y = TopK(x, k) }"
                                      << "int64[n, 2]";
    QTest::newRow("as declared") << "g (float[n] x) => (y) <float[n,5] a> { a = custom.Warp(x)  y = Relu(a) }"
                                 << "float32[n, 5]";
    QTest::newRow("branches") << R"(g (bool c, float[n,2] x) => (y)
        { y = If(c) <then_branch = a () => (p) { p = Relu(x) }, else_branch = b () => (q) { q = Concat<axis=1>(x, x) }> })"
                              << "float32[n, ?]";
    QTest::newRow("a scan") << R"(g (float[2] h, float[t,2] x) => (y)
        { last, y = Scan<num_scan_inputs=1, body = b (s, e) => (u, v) { u = Add(s, e)  v = Relu(u) }>(h, x) })"
                            << "float32[t, 2]";
  }
  void infers() {
    QFETCH(const QString, graph);
    const Model model = modelOf(graph.toStdString());
    QTEST(typeNamed(model, "y"), "type");
    QCOMPARE(typeNamed(inferTypes(model), "y"), typeNamed(model, "y"));
    QCOMPARE(inferTypes(model).problems.size(), model.problems.size());
  }

  void reportsProblems_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("message");
    QTest::newRow("cycle") << "g (float[2] x) => (y) { a = Add(x, y)  y = Relu(a) }"
                           << "Relu #1: its input 'a' closes a cycle";
    QTest::newRow("dangling input") << "g (float[2] x) => (y) { y = Add(x, ghost) }"
                                    << "Add #0: nothing computes its input 'ghost'";
    QTest::newRow("dangling output") << "g (float[2] x) => (y) { a = Relu(x) }" << "nothing computes the output 'y'";
    QTest::newRow("defined twice") << "g (float[2] x) => (y) { y = Relu(x)  y = Neg(x) }"
                                   << "Neg #1: 'y' is already defined";
    QTest::newRow("shapes") << "g (float[2] x, float[3] z) => (y) { y = Add(x, z) }" << "[2] and [3] do not broadcast";
    QTest::newRow("types") << "g (float[2] x, int64[2] z) => (y) { y = Add(x, z) }" << "mixes float32 and int64";
    QTest::newRow("channels") << "g (float[1,4,5,5] x, float[2,3,1,1] w) => (y) { y = Conv(x, w) }"
                              << "has 4 channels but weights 'w' need 3";
    QTest::newRow("reshape") << "g (float[7] x) => (y) <int64[2] t = {2,-1}> { y = Reshape(x, t) }"
                             << "cannot reshape [7] to [2, -1]";
    QTest::newRow("operator") << "g (float[2] x) => (y) { y = custom.Warp(x) }"
                              << "Warp #0: this operator (of the domain 'custom') is not supported";
    QTest::newRow("in a body") << R"(g (bool c, float[2] x) => (y)
        { y = If(c) <then_branch = a () => (p) { p = Relu(x) }, else_branch = b () => (q) { q = Softmax<axis=3>(x) }> })"
                               << "Softmax #0/1/0: there is no axis 3";
  }
  void reportsProblems() {
    QFETCH(const QString, graph);
    QFETCH(const QString, message);
    const Model model = modelOf(graph.toStdString());
    VERIFY_FAILS(requireRunnable(model), message);
  }

  void sortsNodesAndKeepsTheirPaths() {
    const Model model = modelOf("g (float[2] x) => (y) { y = Relu(b)  b = Neg(a)  a = Abs(x) }");
    QVERIFY(model.problems.empty());
    QCOMPARE(joined(model.graph->nodes, ", ", [](const Node& node) { return node.label(); }),
             "Abs #2, Neg #1, Relu #0");
  }

  void aWrongDeclarationIsOnlyAWarning() {
    const Model model = modelOf("g (float[2] x) => (float[3] y) { y = Relu(x) }");
    QCOMPARE(typeNamed(model, "y"), "float32[2]");
    QCOMPARE(model.problems.at(0).severity, Problem::Severity::Warning);
  }

  void specializes() {
    const Model open = modelOf(splitIntoHeads);
    QCOMPARE(toString(*valueNamed(*open.graph, "target").symbolic), "[batch, sequence, 3, -1]");
    QVERIFY(!valueNamed(*open.graph, "target").inferred);
    const Model model = specialize(open, {{"x", {2, 5, 12}}});
    QCOMPARE(valueNamed(*model.graph, "target").inferred->toIntegers(), (Extents{2, 5, 3, -1}));
    QCOMPARE(lower(model).stages.size(), 2);
    VERIFY_FAILS(specialize(open, {}), "input 'x' is float32[batch, sequence, 12]");
    VERIFY_FAILS(specialize(open, {{"x", {2, 5, 13}}}), "input 'x' has the shape");
    VERIFY_FAILS(specialize(open, {{"z", {1}}}), "no input 'z'");

    const Model pair = modelOf("g (float[n] a, float[n] b) => (y) { y = Add(a, b) }");
    QCOMPARE(typeNamed(specialize(pair, {{"a", {4}}}), "b"), "float32[4]");
    VERIFY_FAILS(specialize(pair, {{"a", {4}}, {"b", {1}}}), "input 'b' was given 1 for 'n'");
  }

  void aTableThatIsTooShortIsNoticed() {
    const Model model = modelOf(R"(g (float[s] x, float[4] table) => (y) <int64[1] zero = {0}>
        { n = Shape(x)  y = Slice(table, zero, n) })");
    QCOMPARE(typeNamed(specialize(model, {{"x", {9}}}), "y"), "float32[4]");
  }

  void aLongChainOfConstantsNeedsNoDeepStack() {
    std::string body = "t0 = Constant<value_floats=[1.0, 2.0]>()";
    for (int i = 1; i <= 20'000; ++i) body += formatted(" t{} = Neg(t{})", i, i - 1);
    const Model model = modelOf("g () => (t20000) {" + body + "}");
    QCOMPARE(model.graph->values.back().inferred->toDoubles(), (std::vector<double>{1, 2}));
  }

  void opensLocalFunctions() {
    const Model model =
        modelOf(R"(g (float[n,2] x) => (y) { a = custom.Scale<gain=3.0>(x)  y = custom.Scale<gain=2.0>(a) }
        <domain: "custom", opset_import: ["": 18]>
        Scale <gain> (v, limit) => (w) { k = Constant<value_float: float = @gain>()  m = Mul(v, k)  w = Clip(m, limit) })");
    QVERIFY(model.problems.empty());
    const GraphPtr body = model.graph->nodes[1].bodies().at(0);
    QCOMPARE(body->nodes[1].label(), "Mul #1/0/1");
    QCOMPARE(valueNamed(*body, "m").type.toString(), "float32[n, 2]");
    const std::vector inputs{Tensor::ofFloats({1, 2}, std::vector{1.F, -2.F})};
    QCOMPARE(evaluateModel(model, inputs)[0].toDoubles(), (std::vector<double>{6, -12}));
  }

  void aRecursiveFunctionIsUnsupported() {
    const Model model = modelOf(R"(g (float[2] x) => (y) { y = custom.Again(x) }
        <domain: "custom", opset_import: ["custom": 1]> Again (v) => (w) { w = custom.Again(v) })");
    VERIFY_FAILS(requireRunnable(model), "is not supported");
  }

  void countsCosts() {
    const Model model = withSeededWeights(modelOf(R"(g (float[n,4,6,6] x, float[8,2,3,3] w, float[4,4] m) => (y)
        { a = Conv<group=2>(x, w)  b = MatMul(a, m)  y = MatMul(b, m) })"));
    const Cost conv = costOf(*model.graph, model.graph->nodes[0], model.opset());
    QCOMPARE(conv.macs, 8 * 4 * 4 * 2 * 3 * 3);
    QCOMPARE(conv.inputBytes, 4 * 6 * 6 * 4);
    QCOMPARE(conv.outputBytes, 8 * 4 * 4 * 4);
    QCOMPARE(costOf(model).macs, conv.macs + (2 * 8 * 4 * 4 * 4));
    QCOMPARE(costOf(model).parameters, 144 + 16);
    QCOMPARE(costOf(model).weightBytes, 160 * 4);
  }

  void agreesWithRandomGraphs() {
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
      const Model model = randomModel(seed);
      QVERIFY2(model.problems.empty(), model.problems.empty() ? "" : model.problems[0].message.c_str());
    }
  }
};

FUSESCOPE_TEST(InferenceTest)

}  // namespace fusescope::test

#include "inference_test.moc"
