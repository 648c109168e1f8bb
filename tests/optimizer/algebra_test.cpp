#include <QTest>

#include "tests/optimizer/pattern_table.h"
#include "tests/support/registry.h"

namespace fusescope {

using test::row;

/// The patterns that move work into convolutions and products.
class AlgebraTest : public QObject {
  Q_OBJECT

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
    row("product", graph.arg("float[N,3] x, float[3,4] w", "MatMul(x, w)", "float[N,4] y"), "Gemm");
    row("transposed product",
        graph.arg("float[N,2,3] x, float[3,4] w", "Transpose<perm=[0,2,1]>(p)", "float[N,4,2] y")
            .replace("{ c =", "{ p = MatMul(x, w) c ="),
        "MatMul Add Transpose");
    row("shared weights", R"(g (float[1,2,3,3] x, float[2,2,1,1] w, float[2] wa, float[2] wb) => (float[1,2,3,3] y)
        { v = Exp(wa) a = Conv(x, w) p = BatchNormalization(a, wa, wb, wb, v)
          b = Conv(p, w) q = BatchNormalization(b, wb, wa, wa, v) y = Mul(p, q) })",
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
    row("two batched biases", product.arg("N,2", "p = MatMul(x, w) q = Add(p, wb) y = Add(q, wb)"), "MatMul Add");
    row("product read twice", product.arg("N", "p = MatMul(x, w) q = Add(p, wb) y = Mul(p, q)"), "MatMul Add Mul",
        "'p' is also read by Mul");
  }

  static void scaleRows() {
    const QString conv = R"(g (float[1,2,3,3] x, float[3,2,1,1] w, float[3] wb, float[%1] wc) => (float[A,B,C,D] y)
        <float zero = {0}> { c = Conv(x, w, wb) %2 })";
    row("factor by channel", conv.arg("3,1,1", "y = Mul(wc, c)"), "Conv");
    row("divisor, then a difference", conv.arg("1", "d = Div(c, wc) y = Sub(d, wc)"), "Conv");
    row("dividend", conv.arg("1", "y = Div(wc, c)"), "Conv Div");
    row("factor by column", conv.arg("3", "y = Mul(c, wc)"), "Conv Mul", "scale: 'wc' varies along more");
    row("division by zero", conv.arg("1", "y = Div(c, zero)"), "Conv Div", "not finite");
    row("after a transpose", R"(g (float[N,2,3] x, float[3,4] w, float[4] wb, float[4,1] ws) => (float[N,4,2] y)
        { p = MatMul(x, w) b = Add(p, wb) t = Transpose<perm=[0,2,1]>(b) y = Mul(ws, t) })",
        "MatMul Add Transpose");
    row("after a batch norm", R"(g (float[N,4,2] x, float[4] w, float[4,1] ws) => (float[N,4,2] y)
        { n = BatchNormalization(x, w, w, w, w) m = Mul(n, ws) y = Add(m, ws) })",
        "BatchNormalization");
    row("half precision", R"(g (float16[2,3] x, float16[3,4] w, float16[4] ws) => (float16[2,4] y)
        { p = MatMul(x, w) y = Mul(p, ws) })",
        "MatMul Mul", "'w' is float16");
    row("large shared weights", R"(g (float[1,300] x, float[300,300] w, float[300] ws) => (float[1,300] y)
        { p = MatMul(x, w) m = Mul(p, ws) y = MatMul(m, w) })",
        "MatMul Mul MatMul", "would be stored twice");
  }

  static void gemmRows() {
    row("transposed operands", R"(g (float[3,2] a, float[4,3] b) => (float[2,4] y)
        { p = Transpose(a) q = Transpose(b) y = MatMul(p, q) })",
        "Gemm");
    row("an addend that widens", R"(g (float[1,3] x, float[3,4] w, float[2,4] wb) => (float[2,4] y)
        { p = MatMul(x, w) y = Add(p, wb) })",
        "MatMul Add", "may be larger than the product");
    const QString flat = R"(g (float[B,S,4] x, float[%1] w, float[5] wb) => (float[B,S,5] y) <int64[2] rows = {-1, 4},
        int64[1] five = {5}> { a = Reshape(x, rows) p = Gemm<%2>(a, w, wb) s = Shape<end=2>(x)
        back = Concat<axis=0>(s, five) y = Reshape(p, back) })";
    row("flattened", flat.arg("5,4", "transB=1"), "MatMul Add");
    row("flattened and scaled", flat.arg("4,5", "alpha=2.0"), "Reshape Gemm Shape Concat Reshape",
        "does more than multiply");
  }

  static void padRows() {
    const QString graph = R"(g (float[1,2,5,5] x, float[3,2,3,3] w) => (float[A,B,C,D] y) <int64[8] p = {%1},
        float one = {1}> { r = %2(x) a = Pad%3 y = %4 })";
    const QString plain = "0,0,1,0,0,0,1,2";
    const auto zeros = [&](const char* before, const char* layer) { return graph.arg(plain, before, "(r, p)", layer); };
    row("pad and conv", zeros("Neg", "Conv<pads=[1,1,0,0], strides=[2,1]>(a, w)"), "Neg Conv");
    row("pad and average", zeros("Neg", "AveragePool<kernel_shape=[3,3]>(a)"), "Neg AveragePool");
    row("zeros and a maximum", zeros("Neg", "MaxPool<kernel_shape=[3,3]>(a)"), "Neg Pad MaxPool", "other values");
    row("zeros after Relu", zeros("Relu", "MaxPool<kernel_shape=[3,3]>(a)"), "Relu MaxPool");
    row("a window in the padding", zeros("Relu", "MaxPool<kernel_shape=[2,2]>(a)"), "Relu Pad MaxPool",
        "wholly in the padding");
    row("a pool that rounds up", zeros("Relu", "MaxPool<kernel_shape=[3,3], strides=[2,2], ceil_mode=1>(a)"),
        "Relu Pad MaxPool", "rounds up");
    row("two kinds of padding", zeros("Neg", "AveragePool<kernel_shape=[3,3], pads=[1,1,0,0]>(a)"),
        "Neg Pad AveragePool", "its own padding out");
    row("automatic padding", zeros("Neg", R"(Conv<auto_pad="SAME_UPPER">(a, w))"), "Neg Pad Conv", "works out its own");
    row("ones", graph.arg(plain, "Neg", "(r, p, one)", "Conv(a, w)"), "Neg Pad Conv", "other values");
    row("a mirror", graph.arg(plain, "Neg", R"(<mode="reflect">(r, p))", "Conv(a, w)"), "Neg Pad Conv", "other values");
    row("a crop", graph.arg("0,0,-1,0,0,0,0,0", "Neg", "(r, p)", "Conv(a, w)"), "Neg Pad Conv", "it crops");
  }

  static void siblingRows() {
    const test::PatternSetting on{.recipe = {.fusionOn = {"sibling-matmuls", "sibling-convs"}}};
    const QString graph = R"(g (float[N,2,4] x, float[4,3] wa, float[4,5] wb, float[3] wc, float[5] wd)
        => (float[N,2,3] a, float[N,2,5] b%2) { %1 })";
    const QString biased = "p = MatMul(x, wa) a = Add(p, wc) q = MatMul(x, wb) b = Add(wd, q) ";
    row("products with biases", graph.arg(biased, ""), "MatMul Add Split", "", on);
    row("two bare products", graph.arg("a = MatMul(x, wa) b = MatMul(x, wb)", ""), "MatMul MatMul", "", on);
    row("a shared matrix", graph.arg(biased + "n = Neg(x) c = MatMul(n, wa)", ", float[N,2,3] c"),
        "MatMul Add MatMul Add Neg MatMul", "'wa' is shared", on);
    const QString convs =
        R"(g (float[1,2,4,4] x, float[3,2,1,1] wa, float[2,2,1,1] wb) => (float[1,3,4,4] a, float[1,2,H,W] b)
        { a = Conv(x, wa) b = Conv%1(x, wb) })";
    row("convolutions", convs.arg(""), "Conv Split", "", on);
    row("convolutions start off", convs.arg(""), "Conv Conv");
    row("other strides", convs.arg("<strides=[2,2]>"), "Conv Conv", "", on);
  }

  static void samplingRows() {
    const Recipe on{.fusionOn = {"conv-sampling"}};
    const QString graph =
        "g (float[1,2,5,6] x, float[3,2,1,1] w) => (float[1,3,H,W] y) { y = Conv<strides=[2,3]%1>(x, w) }";
    row("sampling", graph.arg(""), "Slice Conv", "", {.recipe = on});
    row("sampling with pads", graph.arg(", pads=[1,0,0,0]"), "Conv", "it pads its input", {.recipe = on});
    row("sampling without steps", graph.arg(""), "Conv", "before opset 10", {.opset = 9, .recipe = on});
  }

 private slots:
  void rewrites_data() {
    test::addPatternColumns();
    batchNormRows();
    biasRows();
    scaleRows();
    gemmRows();
    padRows();
    siblingRows();
    samplingRows();
  }
  void rewrites() { test::checkPatternRow(); }
};

FUSESCOPE_TEST(AlgebraTest)

}  // namespace fusescope

#include "algebra_test.moc"
