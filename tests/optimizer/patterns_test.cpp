#include <QTest>
#include <limits>

#include "model/lowering.h"
#include "tests/optimizer/rewriting.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope {

/// Each row is a graph, the operators that rewriting leaves of it, and a refusal that it records, if any.
/// Inputs whose names start with `w` become weights, and the numbers must stay the same.
class PatternsTest : public QObject {
  Q_OBJECT

  static void row(const char* name, const QString& graph, const char* left, const char* refusal = "") {
    QTest::newRow(name) << graph << left << refusal;
  }

  static Model withWeights(const QString& graph) {
    const Model model = test::modelOf(graph.toStdString(), 17);
    const auto isRuntime = [&](ValueId input) { return !model.graph->values[input].name.starts_with('w'); };
    return test::withSeededWeights(model, std::ranges::count_if(model.graph->inputs, isRuntime));
  }

  static void foldingRows() {
    row("transposed weight", "g (float[N,4] x, float[3,4] w) => (float[N,3] y) { t = Transpose(w) y = MatMul(x, t) }",
        "MatMul");
    row("reordered gates", R"(g (float[4,2] x, float[4,2] w) => (float[4,2] y) <int64[1] a = {0}, int64[1] b = {1},
        int64[1] c = {4}> { p = Slice(w, a, b) q = Slice(w, b, c) r = Concat<axis=0>(q, p) y = Mul(x, r) })",
        "Mul");
    row("static shape", "g (float[2,3] x, float[6] z) => (float[2,3] y) { s = Shape(x) y = Reshape(z, s) }", "Reshape");
    row("open shape", "g (float[N,3] x, float[1] z) => (float[N,3] y) { s = Shape(x) y = Expand(z, s) }",
        "Shape Expand");
    row("growth", R"(g (float[1] x, float[1] w) => (float[100000] y) <int64[1] r = {100000}>
        { t = Tile(w, r) y = Add(x, t) })",
        "Tile Add", "constant-folding: the weights would grow");
    row("constant output", "g (float[2] x, float[2] w) => (float[2] y, float[2] z) { y = Relu(x) z = Neg(w) }",
        "Relu Neg", "'z' is a graph output");
  }

  static void tidyingRows() {
    row("identities", R"(g (float[N,3] x) => (float[N,3] y) <float one = {1}, float zero = {0}, int64[2] s = {0, 3}>
        { a = Identity(x) b = Mul(one, a) c = Sub(b, zero) d = Cast<to=1>(c) e = Reshape(d, s) f = Dropout(e)
          h = Transpose<perm=[0,1]>(f) i = Relu(h) y = Identity(i) })",
        "Relu");
    row("input to output", "g (float[2] x) => (float[2] y) { y = Identity(x) }", "Identity", "keep their names");
    row("output to output", "g (float[2] x) => (float[2] a, float[2] y) { a = Relu(x) y = Identity(a) }",
        "Relu Identity", "keep their names");
    row("zero minus x", "g (float[2] x) => (float[2] y) <float zero = {0}> { a = Sub(zero, x) y = Relu(a) }",
        "Sub Relu");
    row("a one that adds an axis",
        "g (float[2] x) => (float[1,2] y) <float[1,1] o = {1}> { a = Mul(x, o) y = Relu(a) }", "Mul Relu");
    row("reversing slice", R"(g (float[3] x) => (float[3] y) <int64[1] s = {-1}, int64[1] e = {-9}, int64[1] a = {0}>
        { r = Slice(x, s, e, a, s) y = Relu(r) })",
        "Slice Relu");
    row("square transpose", "g (float[2,2] x) => (float[2,2] y) { a = Transpose(x) y = Relu(a) }", "Transpose Relu");
    row("dead branch", "g (float[2] x) => (float[2] y) { a = Neg(x) b = Exp(a) y = Relu(x) }", "Relu");
    row("two transposes", R"(g (float[2,3,4] x) => (float[4,2,3] y)
        { a = Transpose<perm=[1,0,2]>(x) y = Transpose<perm=[2,1,0]>(a) })",
        "Transpose");
    row("two reshapes",
        "g (float[2,3,4] x) => (float[4,6] y) <int64[2] s = {4,-1}> { a = Flatten(x) y = Reshape(a, s) }", "Reshape");
    row("a reshape that copies an extent", R"(g (float[2,3,4] x) => (float[6,2,2] y) <int64[3] s = {0,2,2}>
        { a = Flatten<axis=2>(x) y = Reshape(a, s) })",
        "Flatten Reshape", "copies an extent");
    row("batched transpose", R"(g (float[2,3,4,5] x) => (float[2,3,5,4] y) <int64[3] s = {-1,4,5},
        int64[4] t = {2,3,5,4}> { a = Reshape(x, s) b = Transpose<perm=[0,2,1]>(a) y = Reshape(b, t) })",
        "Transpose");
  }

  static void batchNormRows() {
    const QString graph = R"(g (%1, float[4] wg, float[4] wo, float[4] wm, float[4] wv) => (%3)
        { c = %2 v = Exp(wv) y = BatchNormalization(c, wg, wo, wm, v) })";
    const QString image = "float[N,2,5,5] x, ";
    const QString result = "float[N,4,H,W] y";
    row("conv", graph.arg(image + "float[4,2,3,3] w, float[4] wb", "Conv(x, w, wb)", result), "Conv");
    row("grouped conv", graph.arg(image + "float[4,1,3,3] w", "Conv<group=2>(x, w)", result), "Conv");
    row("transposed conv", graph.arg(image + "float[2,4,2,2] w", "ConvTranspose(x, w)", result), "ConvTranspose");
    row("grouped transposed conv",
        graph.arg("float[N,6,3,3] x, float[6,2,2,2] w", "ConvTranspose<group=2>(x, w)", result), "ConvTranspose");
    row("gemm",
        graph.arg("float[N,3] x, float[3,4] w, float[1] wb", "Gemm<alpha=2.0, beta=0.5>(x, w, wb)", "float[N,4] y"),
        "Gemm");
    row("transposed gemm", graph.arg("float[N,3] x, float[4,3] w", "Gemm<transB=1>(x, w)", "float[N,4] y"), "Gemm");
    row("a bias for each row", graph.arg("float[4,3] x, float[3,4] w, float[4,1] wb", "Gemm(x, w, wb)", "float[4,4] y"),
        "Gemm BatchNormalization", "'wb' differs from row to row");
    row("run-time weights", graph.arg(image + "float[4,2,3,3] k", "Conv(x, k)", result), "Conv BatchNormalization",
        "batch-norm: 'k' is not a constant");
    row("conv is an output", graph.arg(image + "float[4,2,3,3] w", "Conv(x, w)", result + ", float[N,4,H,W] c"),
        "Conv BatchNormalization", "batch-norm: 'c' is also a graph output");
    row("shared weights", R"(g (float[1,2,3,3] x, float[2,2,1,1] w, float[2] wa, float[2] wb) => (float[1,2,3,3] y)
        { v = Exp(wa) a = Conv(x, w) p = BatchNormalization(a, wa, wb, wb, v)
          b = Conv(x, w) q = BatchNormalization(b, wb, wa, wa, v) y = Mul(p, q) })",
        "Conv Conv Mul");
  }

  static void biasRows() {
    const QString conv = R"(g (float[1,2,3,3] x, float[3,2,1,1] w, float[3] wb, float[%1] wc) => (float[A,B,C,D] y)
        { c = Conv(x, w, wb) y = Add(wc, c) })";
    row("bias by channel", conv.arg("3,1,1"), "Conv");
    row("bias by column", conv.arg("3"), "Conv Add", "bias: 'wc' varies along more than the channels");
    row("bias that widens", conv.arg("2,3,1,1"), "Conv Add");
    const QString product = "g (float[%1,3] x, float[3,4] w, float[4] wb) => (float[%1,4] y) { %2 }";
    row("matrix product", product.arg("N", "p = MatMul(x, w) y = Add(p, wb)"), "Gemm");
    row("two biases", product.arg("N", "p = MatMul(x, w) q = Add(p, wb) y = Add(q, wb)"), "Gemm");
    row("batched product", product.arg("N,2", "p = MatMul(x, w) y = Add(p, wb)"), "MatMul Add");
    row("product read twice", product.arg("N", "p = MatMul(x, w) q = Add(p, wb) y = Mul(p, q)"), "MatMul Add Mul",
        "'p' is also read by Mul");
  }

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
    row("dropped axis", graph.arg("axes=[-1], keepdims=0", "Pow(d, two)", "y = Div(d, s)"), spelledOut,
        "drops its axis");
    row("middle axis", graph.arg("axes=[1]", "Pow(d, two)", "y = Div(d, s)"), spelledOut, "same last axes");
  }

  static QString attentionGraph(const QString& mask, const QString& body) {
    return QString(R"(g (float[B,2,S,4] q, float[B,T,2,4] k, float[B,2,T,5] v, float[%1] m) => (float[B,2,S,5] y)
        <float half = {0.5}, float two = {2}, float zero = {0}, float minus = {-2}>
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
    row("softmax over queries", attentionGraph("1", "s = MatMul(q, t) p = Softmax<axis=2>(s)"),
        "Transpose MatMul Softmax MatMul", "not over the keys");
    row("negative scale", attentionGraph("1", "s = MatMul(q, t) d = Mul(s, minus) p = Softmax(d)"),
        "Transpose MatMul Mul Softmax MatMul", "not a positive number");
    row("mask of one column", attentionGraph("S,1", "s = MatMul(q, t) u = Add(s, m) p = Softmax(u)"),
        "Transpose MatMul Add Softmax MatMul", "one column for each key");
  }

 private slots:
  void rewrites_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("left");
    QTest::addColumn<QString>("refusal");
    foldingRows();
    tidyingRows();
    batchNormRows();
    biasRows();
    geluRows();
    layerNormRows();
    attentionRows();
  }
  void rewrites() {
    QFETCH(QString, graph);
    QFETCH(QString, left);
    QFETCH(QString, refusal);
    const Model model = withWeights(graph);
    const Rewritten rewritten = rewrite(model, {});
    const QString refusals = test::refusalsOf(rewritten);
    QCOMPARE(test::operatorsOf(rewritten.model), left);
    QVERIFY2(refusal.isEmpty() ? refusals.isEmpty() : refusals.contains(refusal), qPrintable(refusals));

    const std::vector<Tensor> inputs = test::seededInputs(model);
    QCOMPARE_LT(test::relativeError(evaluateModel(rewritten.model, inputs), evaluateModel(model, inputs)), 1e-5);
    QCOMPARE(test::operatorsOf(rewrite(model, {.fusionOff = {"all"}}).model), test::operatorsOf(model));
  }

  void whollyMaskedRowsStayZero() {
    const Model model = withWeights(guardedAttention());
    std::vector<Tensor> inputs = test::seededInputs(model, 1, 2);
    constexpr float out = -std::numeric_limits<float>::infinity();
    inputs[3] = Tensor::ofFloats({2, 1, 2, 2}, std::vector<float>{out, out, 0, out, 0, 0, out, out});
    const std::vector<Tensor> outputs = evaluateModel(rewrite(model, {}).model, inputs);
    QCOMPARE(outputs[0].toDoubles()[0], 0.0);
    QCOMPARE_LT(test::relativeError(outputs, evaluateModel(model, inputs)), 1e-5);
    QVERIFY(test::refusalsOf(rewriteForExport(model, {.opset = 23})).contains("no guard"));
  }
};

FUSESCOPE_TEST(PatternsTest)

}  // namespace fusescope

#include "patterns_test.moc"
