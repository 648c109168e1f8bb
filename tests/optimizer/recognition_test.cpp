#include <QTest>
#include <limits>

#include "model/lowering.h"
#include "optimizer/fusion/examples.h"
#include "tests/optimizer/pattern_table.h"
#include "tests/optimizer/rewriting.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope {

using test::row;

/// The patterns that find one operator in many nodes.
class RecognitionTest : public QObject {
  Q_OBJECT

  static void geluRows() {
    const QString graph = R"(g (float[N,9] u) => (float[N,9] y%2) <float half = {0.5}, float one = {1},
        float root = {1.4142135}, float inverse = {0.70710678}, float k = {0.044715}, float s = {0.7978846},
        float three = {3}> { x = Mul(u, three) %1 })";
    const QString erf = "a = Div(x, root) e = Erf(a) p = Add(e, one) ";
    row("erf, halved last", graph.arg(erf + "m = Mul(x, p) y = Mul(m, half)", ""), "Mul Gelu");
    row("erf, gate halved", graph.arg(erf + "m = Mul(half, p) y = Mul(x, m)", ""), "Mul Gelu");
    row("erf, x halved", graph.arg("a = Mul(inverse, x) e = Erf(a) p = Add(one, e) h = Mul(x, half) y = Mul(h, p)", ""),
        "Mul Gelu");
    row("tanh with Pow",
        graph.arg("h = Mul(x, half) c = Pow(x, three) d = Mul(c, k) e = Add(x, d) f = Mul(e, s) t = Tanh(f) "
                  "p = Add(t, one) y = Mul(h, p)",
                  ""),
        "Mul Gelu");
    row("tanh, factored",
        graph.arg("a = Mul(x, s) b = Mul(k, x) c = Mul(b, x) d = Add(one, c) f = Mul(a, d) t = Tanh(f) "
                  "p = Add(one, t) h = Mul(half, x) y = Mul(h, p)",
                  ""),
        "Mul Gelu");
    row("complementary erf",
        graph.arg("n = Neg(x) a = Mul(n, inverse) e = Erf(a) c = Sub(one, e) h = Mul(half, x) y = Mul(h, c)", ""),
        "Mul Gelu");
    row("another constant", graph.arg(erf + "m = Mul(x, p) y = Mul(m, k)", ""), "Mul Div Erf Add Mul Mul");
    row("another x", graph.arg(erf + "m = Mul(u, p) y = Mul(m, half)", ""), "Mul Div Erf Add Mul Mul");
    row("gate is an output", graph.arg(erf + "m = Mul(x, p) y = Mul(m, half)", ", float[N,9] p"),
        "Mul Div Erf Add Mul Mul", "gelu: 'p' is also a graph output");
  }

  static void layerNormRows() {
    const QString graph = R"(g (float[4,4,4] x, float[4] wg, float[4] wb, float[4,1] wr) => (float[4,4,4] y)
        <float two = {2}, float e = {0.01}> { m = ReduceMean<%1>(x) d = Sub(x, m) q = %2 v = ReduceMean<%1>(q)
        p = Add(v, e) s = Sqrt(p) %3 })";
    const char* spelledOut = "ReduceMean Sub Pow ReduceMean Add Sqrt Div";
    row("layer norm", graph.arg("axes=[-1]", "Pow(d, two)", "n = Div(d, s) t = Mul(wg, n) y = Add(t, wb)"),
        "LayerNormalization");
    row("two axes, no scale", graph.arg("axes=[2,1]", "Mul(d, d)", "r = Reciprocal(s) y = Mul(r, d)"),
        "LayerNormalization");
    row("a scale by row", graph.arg("axes=[2]", "Pow(d, two)", "n = Div(d, s) y = Mul(n, wr)"),
        "LayerNormalization Mul");
    const QString tensorFlow =
        "r = Reciprocal(s) k = Mul(r, %1) a = Mul(x, k) b = Mul(m, k) c = Sub(wb, b) y = Add(a, c)";
    row("as TensorFlow has it", graph.arg("axes=[2]", "Mul(d, d)", tensorFlow.arg("wg")), "LayerNormalization");
    row("TensorFlow's scale by row", graph.arg("axes=[2]", "Mul(d, d)", tensorFlow.arg("wr")),
        "ReduceMean Sub Mul ReduceMean Add Sqrt Reciprocal Mul Mul Mul Sub Add", "'wr' does not have the shape");
    row("as Keras has it", R"(g (float[N,3,4] x, float[4] wg) => (float[N,3,4] y) <int64[4] rows = {1, -1, 4, 1},
        int64[3] back = {-1, 3, 4}, int64[3] rest = {0, 2, 3}, float zero = {0}, float one = {1}, float four = {4}>
        { r = Reshape(x, rows) n = Shape<start=1, end=2>(r) ones = Expand(one, n) zeros = Expand(zero, n)
          m = ReduceMean<axes=[0,2,3]>(r) d = Sub(r, m) q = ReduceSumSquare<axes=[0,2,3], keepdims=0>(d) v = Div(q, four)
          mean = Squeeze(m, rest) b = BatchNormalization(r, ones, zeros, mean, v) u = Reshape(b, back) y = Mul(u, wg) })",
        "LayerNormalization");
    row("moments that are weighed with ones",
        R"(g (float[N,4] x) => (float[N,4] y) <int64[1] at = {1}, float zero = {0},
        float e = {0.01}> { s = Shape(x) ones = ConstantOfShape<value=float[1] {1}>(s) n = ReduceSum(ones, at)
          empty = Equal(n, zero) a = Mul(ones, x) t = ReduceSum(a, at) u = Div(t, n) m = Where(empty, zero, u)
          d = Sub(x, m) q = Mul(d, d) f = ReduceSum(q, at) v = Div(f, n) p = Add(v, e) r = Sqrt(p) y = Div(d, r) })",
        "LayerNormalization");
    row("dropped axis", graph.arg("axes=[-1], keepdims=0", "Pow(d, two)", "y = Div(d, s)"), spelledOut,
        "drops its axis");
    row("middle axis", graph.arg("axes=[1]", "Pow(d, two)", "y = Div(d, s)"), spelledOut, "same last axes");
  }

  static QString attentionGraph(const QString& mask, const QString& body) {
    return QString(R"(g (float[B,2,S,4] q, float[B,T,2,4] k, float[B,2,T,5] v, float[%1] m) => (float[B,2,S,5] y)
        <float half = {0.5}, float two = {2}, float zero = {0}, float minus = {-2},
        float lowest = {-3e38}>
        { t = Transpose<perm=[0,2,3,1]>(k) %2 y = MatMul(p, v) })")
        .arg(mask, body);
  }

  static QString guardedAttention() {
    return attentionGraph("B,1,S,T",
                          "a = Mul(q, half) b = Mul(t, half) s = MatMul(a, b) u = Add(s, m) o = Softmax(u) "
                          "n = IsNaN(o) p = Where(n, zero, o)");
  }

  static void attentionRows() {
    row("scaled product", attentionGraph("B,1,1,T", "s = MatMul(q, t) d = Div(s, two) u = Add(m, d) p = Softmax(u)"),
        "Transpose Attention");
    row("no mask", attentionGraph("1", "a = Mul(half, q) s = MatMul(a, t) p = Softmax<axis=3>(s)"),
        "Transpose Attention");
    row("split scale and guard", guardedAttention(), "Transpose Attention");
    row("a condition",
        attentionGraph("S,T", "s = MatMul(q, t) c = Less(m, half) u = Where(c, s, lowest) p = Softmax(u)"),
        "Less Transpose Where Attention");
    row("a fill that is too high",
        attentionGraph("S,T", "s = MatMul(q, t) c = Less(m, half) u = Where(c, minus, s) p = Softmax(u)"),
        "Transpose MatMul Less Where Softmax MatMul", "not low enough");
    row("three axes", R"(g (float[N,S,3] q, float[N,S,S] m) => (float[N,S,3] y)
        { t = Transpose<perm=[0,2,1]>(q) s = MatMul(q, t) u = Add(s, m) p = Softmax(u) y = MatMul(p, q) })",
        "Reshape Unsqueeze Attention Reshape");
    row("two axes", "g (float[3,3] q) => (float[3,3] y) { s = MatMul(q, q) p = Softmax(s) y = MatMul(p, q) }",
        "MatMul Softmax MatMul", "three or four axes");
    row("a row for each key", R"(g (float[6,5,4] k, float[6,4,7] q, float[6,5,2] v, float[5,7] w) => (float[6,7,2] y)
        <int64[4] apart = {3, 2, 5, 7}, int64[3] merged = {6, 7, 5}> { s = MatMul(k, q) r = Reshape(s, apart) u = Add(r, w)
        p = Softmax<axis=2>(u) t = Transpose<perm=[0,1,3,2]>(p) f = Reshape(t, merged) y = MatMul(f, v) })",
        "Reshape Transpose Reshape Reshape Attention Reshape");
    row("shared keys", R"(g (float[1,2,3,3] q, float[1,1,3,3] k) => (float[1,2,3,3] y)
        { s = MatMul(q, k) p = Softmax(s) y = MatMul(p, q) })",
        "MatMul Softmax MatMul", "may be broadcast");
    const test::PatternSetting exported{.recipe = {.opset = 23}, .exporting = true};
    row("an exported guard", guardedAttention(), "Transpose Attention IsNaN Where", "", exported);
    row("an exported row", attentionGraph("B,1,1,T", "s = MatMul(q, t) u = Add(m, s) p = Softmax(u)"),
        "Transpose Shape Concat Expand Attention", "", exported);
    row("softmax over queries", attentionGraph("1", "s = MatMul(q, t) p = Softmax<axis=2>(s)"),
        "Transpose MatMul Softmax MatMul", "not over the keys");
    row("negative scale", attentionGraph("1", "s = MatMul(q, t) d = Mul(s, minus) p = Softmax(d)"),
        "Transpose MatMul Mul Softmax MatMul", "not a positive number");
    row("mask of one column", attentionGraph("S,1", "s = MatMul(q, t) u = Add(s, m) p = Softmax(u)"),
        "Transpose MatMul Add Softmax MatMul", "one column for each key");
  }

  static void gateRows() {
    const QString graph = R"(g (float[N,9] u) => (float[N,9] y) <float zero = {0}, float one = {1}, float three = {3},
        float six = {6}, float sixth = {0.16666667}, float limit = {20}, float k = {1.702}> { x = Mul(u, six) %1 })";
    row("silu", graph.arg("s = Sigmoid(x) y = Mul(s, x)"), "Mul Swish");
    row("quick gelu", graph.arg("a = Mul(x, k) s = Sigmoid(a) y = Mul(x, s)"), "Mul Swish");
    row("a gate on another", graph.arg("s = Sigmoid(x) n = Exp(u) y = Mul(s, n)"), "Mul Sigmoid Exp Mul");
    row("hard swish", graph.arg("s = HardSigmoid<alpha=0.16666667>(x) y = Mul(x, s)"), "Mul HardSwish");
    row("another slope", graph.arg("s = HardSigmoid(x) y = Mul(x, s)"), "Mul HardSigmoid Mul");
    row("relu6", graph.arg("a = Add(x, three) r = Relu(a) c = Min(r, six) h = Mul(c, sixth) y = Mul(h, x)"),
        "Mul HardSwish");
    row("hard sigmoid", graph.arg("a = Add(x, three) c = Clip(a, zero, six) y = Div(c, six)"), "Mul HardSigmoid");
    row("mish with a log", graph.arg("e = Exp(x) a = Add(one, e) s = Log(a) t = Tanh(s) y = Mul(t, x)"), "Mul Mish");
    const QString cutOff = "s = Softplus(x) c = Greater(x, %1) p = Where(c, x, s) t = Tanh(p) y = Mul(x, t)";
    row("mish with a limit", graph.arg(cutOff.arg("limit")), "Mul Mish");
    row("a low limit", graph.arg(cutOff.arg("three")), "Mul Softplus Greater Where Tanh Mul", "cut off at 3");
  }

  static void rmsNormRows() {
    const QString graph = R"(g (float[%1] x, float[4] w) => (float[A,B] y) <float one = {1}, float two = {2},
        float e = {0.01}, float root = {-0.5}> { q = Pow(x, two) v = ReduceMean<axes=[%2]>(q) p = Add(v, e) %3 })";
    const QString inverse = "s = Sqrt(p) r = Div(one, s) n = Mul(x, r) y = Mul(w, n)";
    row("rms norm", graph.arg("N,4", "-1", inverse), "RMSNormalization");
    row("rms norm by a power", graph.arg("N,4", "1", "r = Pow(p, root) y = Mul(r, x)"), "RMSNormalization");
    row("rms over rows", graph.arg("N,4", "0", inverse), "Pow ReduceMean Add Sqrt Div Mul Mul", "same last axes");
    row("rms over an open axis", graph.arg("4,N", "1", "s = Sqrt(p) y = Div(x, s)"), "Pow ReduceMean Add Sqrt Div",
        "no fixed size");
  }

  static void groupNormRows() {
    const QString graph = R"(g (float[N,6,2,2] x, float[6,1,1] wg, float[6,1,1] wb) => (float[N,6,2,2] y)
        <int64[3] groups = {0, %1, -1}, float[%1] ones = {%2}, float[%1] zeros = {%3}>
        { a = Reshape(x, groups) n = InstanceNormalization(a, ones, zeros) s = Shape(x) b = Reshape(n, s)
          m = Mul(b, wg) y = Add(m, wb) })";
    row("group norm", graph.arg("2", "1,1", "0,0"), "GroupNormalization");
    row("groups that cut channels", graph.arg("4", "1,1,1,1", "0,0,0,0"),
        "Reshape InstanceNormalization Reshape Mul Add", "may not be whole channels");
    const QString last = R"(g (float[N,2,2,6] x, float[%1] wg, float[3,2] wb) => (float[N,2,2,6] y)
        <int64[5] groups = {0, 2, 2, 3, 2}, int64[4] back = {0, 2, 2, 6}, float e = {0.01}>
        { a = Reshape(x, groups) m = ReduceMean<axes=[1,2,4]>(a) d = Sub(a, m) q = Mul(d, d)
          v = ReduceMean<axes=[1,2,4]>(q) p = Add(v, e) s = Sqrt(p) r = Reciprocal(s) k = Mul(r, wg) f = Mul(a, k)
          h = Mul(m, k) c = Sub(wb, h) n = Add(f, c) y = Reshape(n, back) })";
    row("channels last", last.arg("1,1,1,3,2"), "Transpose GroupNormalization Transpose");
    row("a scale by place", last.arg("2,3,2"),
        "Reshape ReduceMean Sub Mul ReduceMean Add Sqrt Reciprocal Mul Mul Mul Sub Add Reshape",
        "'wg' does not hold one value");
  }

  static void softmaxRows() {
    const QString graph = R"(g (float[N,3,3] x) => (float[N,3,3] y) { m = ReduceMax<axes=[1]>(x) d = Sub(x, m) %1 })";
    const QString byInput = "e = Exp(d) at = Constant<value_ints=[1]>() s = ReduceSum%1(e, at) y = Div(e, s)";
    row("softmax", graph.arg(byInput.arg("")), "Softmax");
    row("shifted twice", graph.arg("y = Softmax<axis=1>(d)"), "Softmax");
    row("shifted on another axis", graph.arg("y = Softmax(d)"), "ReduceMax Sub Softmax");
    row("a sum that drops its axis", graph.arg(byInput.arg("<keepdims=0>")), "ReduceMax Sub Exp ReduceSum Div",
        "not over one axis");
    row("an old softmax", graph.arg("e = Exp(d) s = ReduceSum<axes=[1]>(e) y = Div(e, s)"),
        "ReduceMax Sub Exp ReduceSum Div", "before opset 13", {.opset = 11});
  }

  static void rotaryRows() {
    const QString graph = R"(g (float[%1] x, float[%2] f) => (float[%1] y) <int64[1] zero = {0}, int64[1] two = {2},
        int64[1] end = {99}, int64[1] last = {-1}> { n = Neg(f) both = Concat<axis=-1>(f, %3) cos = Cos(both) sin = Sin(both)
        a = Slice(x, zero, two, last) b = Slice(x, two, end, last) m = Neg(b) r = Concat<axis=-1>(m, a)
        p = Mul(x, cos) q = Mul(r, sin) y = Add(p, q) })";
    const char* apart = "Concat Cos Sin Split Neg Concat Mul Mul Add";
    row("rotary", graph.arg("B,2,S,4", "B,1,S,2", "f"), "Concat Cos Sin Slice Squeeze Slice Squeeze RotaryEmbedding");
    row("one table for the batch", graph.arg("B,2,S,4", "S,2", "f"),
        "Concat Cos Sin Slice Unsqueeze Shape Concat Expand Slice Unsqueeze Expand RotaryEmbedding");
    row("halves that differ", graph.arg("B,2,S,4", "S,2", "n"), "Neg Concat Cos Sin Split Neg Concat Mul Mul Add",
        "halves of 'cos' may differ");
    row("a table for each head", graph.arg("B,2,S,4", "2,S,2", "f"), apart, "the same for each head");
    row("no heads", graph.arg("B,S,4", "S,2", "f"), apart, "does not have four axes");
  }

  static void headRows() {
    const QString graph = R"(g (float[B,S,8] x, float[B,S,4] z, float[B,4,S,2] other) => (float[B,S,8] y)
        <int64[4] apart = {0, 0, -1, 2}, int64[3] together = {0, 0, 8}, int64[1] at = {2},
         int64[5] twice = {1, 1, 2, 1, 1}, int64[4] four = {0, 4, -1, 2}>
        { a = Reshape(x, apart) q = Transpose<perm=[0,2,1,3]>(a) b = Reshape(z, apart) k = Transpose<perm=[0,2,1,3]>(b)
          u = Unsqueeze(k, at) e = Expand(u, twice) r = Reshape(e, four) t = Transpose<perm=[0,1,3,2]>(r)
          s = MatMul(%1, t) p = Softmax(s) o = MatMul(p, %2) c = Transpose<perm=[0,2,1,3]>(o) y = Reshape(c, together) })";
    row("grouped and packed", graph.arg("q", "r"), "Attention");
    row("values that are not repeated", graph.arg("q", "q"),
        "Reshape Transpose Reshape Transpose Unsqueeze Expand Reshape Attention Transpose Reshape",
        "not repeated alike");
    row("queries that come apart", graph.arg("other", "r"), "Reshape Transpose Attention Transpose Reshape",
        "'other' is not just taken apart");
    row("stacked",
        R"(g (float[B,S,12] x) => (float[B,S,4] y) <int64[5] apart = {0, 0, 3, 2, 2}, int64[3] together = {0, 0, 4},
        int64 i = {0}, int64 j = {1}, int64 l = {2}> { a = Reshape(x, apart) all = Transpose<perm=[2,0,3,1,4]>(a)
        q = Gather(all, i) k = Gather(all, j) v = Gather(all, l) t = Transpose<perm=[0,1,3,2]>(k) s = MatMul(q, t)
        p = Softmax(s) o = MatMul(p, v) c = Transpose<perm=[0,2,1,3]>(o) y = Reshape(c, together) })",
        "Split Attention");
  }

  static void skipRows() {
    const QString graph = R"(g (float[%1] x, float[%1] z, float[4] w) => (float[%1] y)
        { s = Add(x, z) y = LayerNormalization(s, w, w) })";
    const Recipe standard{.fusionOn = {"skip-layer-norm"}};
    const Recipe theirs{.fusionOn = {"skip-layer-norm"}, .target = "onnxruntime"};
    row("skip", graph.arg("N,2,4"), "SkipLayerNormalization", "", {.recipe = theirs});
    row("skip for any runtime", graph.arg("N,2,4"), "Add LayerNormalization", "--target onnxruntime",
        {.recipe = standard});
    row("skip on two axes", graph.arg("N,4"), "Add LayerNormalization", "last of three axes", {.recipe = theirs});
  }

 private slots:
  void rewrites_data() {
    test::addPatternColumns();
    geluRows();
    gateRows();
    layerNormRows();
    rmsNormRows();
    groupNormRows();
    softmaxRows();
    rotaryRows();
    attentionRows();
    headRows();
    skipRows();
  }
  void rewrites() { test::checkPatternRow(); }

  void whollyMaskedRowsStayZero() {
    const Model model = modelFromExample(guardedAttention().toStdString(), 17);
    std::vector<Tensor> inputs = test::seededInputs(model, 1, 2);
    constexpr float out = -std::numeric_limits<float>::infinity();
    inputs[3] = Tensor::ofFloats({2, 1, 2, 2}, std::vector<float>{out, out, 0, out, 0, 0, out, out});
    const std::vector<Tensor> outputs = evaluateModel(rewrite(model, {}).model, inputs);
    QCOMPARE(outputs[0].toDoubles()[0], 0.0);
    QCOMPARE_LT(test::relativeError(outputs, evaluateModel(model, inputs)), 1e-5);
    QCOMPARE_LT(test::relativeError(evaluateModel(rewriteForExport(model, {.opset = 23}).model, inputs), outputs),
                1e-5);
  }

  void aSoftmaxOfUnknownRankIsLeftAlone() {
    const Model model =
        modelFromExample("g (float[] x) => (float[] y) { p = Softmax(x) y = Transpose<perm=[0,2,1]>(p) }");
    QCOMPARE(test::operatorsOf(rewrite(model, {}).model), "Softmax Transpose");
  }

  void approximatesGeluOnlyIfAsked() {
    const Model model =
        modelFromExample("g (float[99] u) => (float[99] y) <float k = {4}> { x = Mul(u, k) y = Gelu(x) }", 20);
    QCOMPARE(test::appliedBy(rewrite(model, {})), "");
    const std::vector<Tensor> inputs = test::seededInputs(model);
    const Model approximate = rewrite(model, {.fusionOn = {"approximate-gelu"}}).model;
    const double error = test::relativeError(evaluateModel(approximate, inputs), evaluateModel(model, inputs));
    QVERIFY(error > 1e-5 && error < 0.0005 / 3);
  }
};

FUSESCOPE_TEST(RecognitionTest)

}  // namespace fusescope

#include "recognition_test.moc"
