#include <QTest>
#include <cmath>
#include <set>

#include "model/analysis/attribute_text.h"
#include "model/analysis/diff.h"
#include "model/analysis/operator_docs.h"
#include "model/analysis/problems.h"
#include "model/analysis/weight_statistics.h"
#include "model/interface_edits.h"
#include "model/lowering.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/tensors.h"

namespace fusescope::test {
namespace {

using Change = ModelDiff::Change;

/// "-Relu; +Neg; ~Conv (strides: ...)", then the weights and the interface.
QString summaryOf(const Model& a, const Model& b) {
  const ModelDiff diff = diffModels(a, b);
  std::vector<std::string> lines;
  for (const ModelDiff::NodePair& pair : diff.nodes) {
    if (pair.change == Change::Removed) lines.push_back("-" + a.graph->nodes[pair.a].op);
    if (pair.change == Change::Added) lines.push_back("+" + b.graph->nodes[pair.b].op);
    if (pair.change == Change::Changed)
      lines.push_back(formatted("~{} ({})", a.graph->nodes[pair.a].op, joined(pair.details, ", ", std::identity())));
  }
  for (const ModelDiff::WeightPair& pair : diff.weights)
    lines.push_back(a.graph->values[pair.a].name + " " + pair.detail);
  lines.append_range(diff.interface);
  return QString::fromStdString(joined(lines, "; ", std::identity()));
}

/// "x float32[n, 2] => y float32[n]", as it is after saving and opening again.
std::string interfaceText(const Model& edited) {
  const Model model = readModel(ScratchFolder().saved(edited));
  const auto describe = [&](ValueId id) {
    return model.graph->values[id].name + " " + model.graph->values[id].declared->toString();
  };
  const std::string problems =
      joined(findProblems(model), "; ", [](const Problem& problem) { return problem.message; });
  return joined(model.graph->inputs, ", ", describe) + " => " + joined(model.graph->outputs, ", ", describe) + problems;
}

Model editable() {
  return modelOf(R"(g (float[n,2,3] x, float[n,6] z) => (float[n,6] y) <float[3] w = {1,2,3}, int64[1] rest = {-1}> {
      [scale] a = Mul(x, w)
      [size] s = Shape<end=1>(x)
      [target] t = Concat<axis=0>(s, rest)
      [flat] b = Reshape(a, t)
      [two] k = Constant<value_float=2.0>()
      [double] c = Mul(b, k)
      [sum] y = Add(c, z) })");
}

}  // namespace

class AnalysisTest : public QObject {
  Q_OBJECT

 private slots:
  void describesOperators() {
    const auto docsAt = [](int opset) {
      const Model model = modelOf("g (float[2,2] x) => (y) { a = Softmax(x)  y = custom.Warp(a) }", opset);
      return std::pair(operatorDocs(model, model.graph->nodes[0]), operatorDocs(model, model.graph->nodes[1]));
    };
    const auto [softmax, custom] = docsAt(18);
    QVERIFY(!custom);
    QCOMPARE(softmax->sinceOpset, 13);
    QVERIFY(softmax->description.contains("exponential"));
    QCOMPARE(softmax->inputs.at(0).name, "input");
    QCOMPARE(softmax->attributes.at(0).type, "int");
    QCOMPARE(toString(*softmax->attributes.at(0).byDefault), "-1");
    QCOMPARE(toString(*docsAt(11).first->attributes.at(0).byDefault), "1");
  }

  void measuresWeights() {
    const WeightStatistics s =
        statisticsOf(Tensor::ofFloats({7}, std::vector<float>{-2, 0, 0, 6, NAN, INFINITY, 1}), 4);
    QCOMPARE((Extents{s.count, s.zeros, s.nans, s.infinities}), (Extents{7, 2, 1, 1}));
    QCOMPARE((std::vector{s.min, s.max, s.mean}), (std::vector<double>{-2, 6, 1}));
    QCOMPARE(s.standardDeviation, std::sqrt(36.0 / 5));
    QCOMPARE(s.histogram, (Extents{1, 3, 0, 1}));
    QCOMPARE(statisticsOf(Tensor::ofIntegers({2}, Extents{5, 5}), 2).histogram, (Extents{2, 0}));
    QCOMPARE(statisticsOf(Tensor::ofFloats({0}, {})).count, 0);
  }

  void findsProblemsWithoutReadingWeights() {
    Model model = modelOf("g (float[2] x) => (y) <float[1] spare = {1}> { a = Relu<leak=1>(x)  y = Nonsense(a) }");
    Graph graph = *model.graph;
    graph.values[0].weight = Tensor::lazy(ElementType::Float32, {1}, []() -> Tensor { throw internalError("read"); });
    model.graph = std::make_shared<const Graph>(graph);
    const std::vector<Problem> problems = findProblems(model);
    QCOMPARE(problems.size(), 3);
    QVERIFY(problems[0].message.starts_with("Relu #0: Unrecognized attribute: leak"));
    QCOMPARE(problems[1].message, "Nonsense #1: ONNX has no such operator at opset 18");
    QCOMPARE(problems[1].node->toString(), "1");
    QCOMPARE(problems[2].message, "nothing reads the weight 'spare', float32[1]");
  }

  void compares_data() {
    QTest::addColumn<QString>("from");
    QTest::addColumn<QString>("to");
    QTest::addColumn<QString>("summary");
    QTest::newRow("in another order") << "q = Mul(a, u)  k = Mul(a, v)" << "k = Mul(a, v)  q = Mul(a, u)" << "";
    QTest::newRow("added") << "c = Relu(b)" << "extra = Neg(b)  c = Relu(extra)" << "+Neg";
    QTest::newRow("removed") << "b = Sub(q, k)  c = Relu(b)" << "c = Sub(q, k)" << "-Relu";
    QTest::newRow("replaced") << "c = Relu(b)" << "c = Tanh(b)" << "~Relu (operator: Relu → Tanh)";
    QTest::newRow("attribute") << "axis=0" << "axis=1" << "~Softmax (axis: 0 → 1)";
    QTest::newRow("rewired") << "Add(c, a)" << "Add(c, x)" << "~Add (input 1: 'a' → 'x')";
    QTest::newRow("weight") << "{3,4}" << "{3,4.5}" << "v differs by up to 0.5";
    QTest::newRow("shape of a weight") << "float[2] v = {3,4}" << "float[1] v = {3}"
                                       << "~Mul (input 1: float32[2] → float32[1]); v float32[2] → float32[1]";
    QTest::newRow("interface") << "=> (y)" << "=> (y, c)" << "output 1: none → 'c' float32[2, 2]";
  }
  void compares() {
    QFETCH(const QString, from);
    QFETCH(const QString, to);
    QString text = R"(g (float[2,2] x) => (y) <float[2] u = {1,2}, float[2] v = {3,4}>
        { a = Relu(x)  q = Mul(a, u)  k = Mul(a, v)  b = Sub(q, k)  c = Relu(b)  d = Add(c, a)  y = Softmax<axis=0>(d) })";
    const Model a = modelOf(text.toStdString());
    QVERIFY(text.contains(from));
    QTEST(summaryOf(a, modelOf(text.replace(from, to).toStdString())), "summary");
  }

  void findsChangesAmongRepeats() {
    const auto chain = [](std::string_view prefix, const std::set<int>& extras) {
      std::string body = formatted("[Relu_0] {}0 = Relu(x)", prefix);
      int n = 0;
      for (int block = 0; block < 40; ++block) {
        for (const std::string_view op : {"Neg", "Relu", "Abs"}) {
          if (op == "Abs" && !extras.contains(block)) continue;
          ++n;
          body += formatted(" [{1}_{2}] {0}{2} = {1}({0}{3})", prefix, op, n, n - 1);
        }
      }
      return modelOf(formatted("g (float[2] x) => (y) {{ {} y = Tanh({}{}) }}", body, prefix, n));
    };
    QCOMPARE(summaryOf(chain("a", {}), chain("b", {7, 21, 30})), "+Abs; +Abs; +Abs");
  }

  void aModelIsTheSameAsItself() {
    for (std::uint64_t seed = 0; seed < 30; ++seed)
      QVERIFY(diffModels(randomModel(seed), randomModel(seed)).identical());
  }

  void cutsOutNodes() {
    const Model model = editable();
    const Model part = cutOut(model, std::vector<NodePath>{{{3}}, {{5}}});
    QCOMPARE(interfaceText(part), "x float32[n, 2, 3], a float32[n, 2, 3] => c float32[n, 6]");
    const Tensor a = Tensor::ofFloats({1, 2, 3}, std::vector<float>{1, 2, 3, 4, 5, 6});
    QCOMPARE(evaluateModel(part, std::vector{a, a})[0].toIntegers(), (Extents{2, 4, 6, 8, 10, 12}));
    QCOMPARE(part.graph->nodes.back().origins, model.graph->nodes[5].origins);
    VERIFY_FAILS(cutOut(model, std::vector<NodePath>{{{70}}}), "no node #70");
    VERIFY_FAILS(cutOut(model, {}), "nothing to cut out");
  }

  void cutsAtOutputs() {
    for (const std::string name : {"a", "scale", "scale:0"}) {
      QCOMPARE(interfaceText(cutAt(editable(), {&name, 1})), "x float32[n, 2, 3] => a float32[n, 2, 3]");
    }
    for (const std::string name : {"ghost", "scale:1", "scale:", ""})
      VERIFY_FAILS(cutAt(editable(), {&name, 1}), name.c_str());
  }

  void renames() {
    QCOMPARE(interfaceText(renameInterface(editable(), {{"x", "z"}, {"z", "x"}, {"y", "out"}})),
             "z float32[n, 2, 3], x float32[n, 6] => out float32[n, 6]");
    VERIFY_FAILS(renameInterface(editable(), {{"x", "a"}}), "'a' is already taken");
    VERIFY_FAILS(renameInterface(editable(), {{"a", "q"}}), "no input or output 'a'");
    const Model branching = modelOf(R"(g (bool c, float[2] x) => (float[2] y)
        { y = If(c) <then_branch = a () => (p) { p = Relu(x) }, else_branch = b () => (q) { q = Neg(x) }> })");
    QCOMPARE(interfaceText(renameInterface(branching, {{"x", "pixels"}})),
             "c bool[], pixels float32[2] => y float32[2]");
    VERIFY_FAILS(renameInterface(branching, {{"x", "p"}}), "'p' is already taken");
  }

  void fixesAndFreesDimensions() {
    const Model fixed = setDimensions(editable(), {{"n", 4}});
    QCOMPARE(interfaceText(fixed), "x float32[4, 2, 3], z float32[4, 6] => y float32[4, 6]");
    QCOMPARE(interfaceText(setDimensions(fixed, {{"x:0", "batch"}, {"z:0", "batch"}})),
             "x float32[batch, 2, 3], z float32[batch, 6] => y float32[batch, 6]");
    VERIFY_FAILS(setDimensions(fixed, {{"n", 1}}), "no input has the dimension 'n'");
    VERIFY_FAILS(setDimensions(fixed, {{"x:2", 5}}), "Mul 'scale'");
    const Model frozen = modelOf("g (float[1,6] x) => (y) <int64[3] t = {1,2,3}> { y = Reshape(x, t) }");
    VERIFY_FAILS(setDimensions(frozen, {{"x:0", "batch"}}), "Reshape #0");
  }
};

FUSESCOPE_TEST(AnalysisTest)

}  // namespace fusescope::test

#include "analysis_test.moc"
