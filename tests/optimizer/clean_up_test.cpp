#include <QTest>

#include "tests/optimizer/pattern_table.h"
#include "tests/support/registry.h"

namespace fusescope {

using test::row;

/// The patterns that take work away.
class CleanUpTest : public QObject {
  Q_OBJECT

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
        "Reshape");
    row("open dimensions that move",
        R"(g (float[A,B,C,4] x) => (float[P,Q,R] y) <int64[3] s = {0,0,-1}, int64[1] at = {0}>
        { a = Flatten<axis=2>(x) b = Unsqueeze(a, at) y = Reshape(b, s) })",
        "Flatten Unsqueeze", "takes open dimensions");
    row("two unsqueezes", R"(g (float[A,B] x) => (float[1,A,1,B] y) <int64[1] p = {1}, int64[1] q = {0}>
        { a = Unsqueeze(x, p) y = Unsqueeze(a, q) })",
        "Unsqueeze");
    row("reshapes that cancel", R"(g (float[A,6] x) => (float[A,6] y) <int64[3] s = {0,2,3}>
        { a = Reshape(x, s) b = Flatten(a) y = Relu(b) })",
        "Relu");
    row("a transpose of ones",
        "g (float[2,3,1,1] x) => (float[2,3] y) { a = Transpose<perm=[0,2,3,1]>(x) y = Flatten(a) }", "Squeeze");
    row("a fixed condition", R"(g (float[2] x, float[2] z) => (float[2] y) <bool[2] c = {0, 0}>
        { a = Where(c, z, x) y = Relu(a) })",
        "Relu");
    row("batched transpose", R"(g (float[2,3,4,5] x) => (float[2,3,5,4] y) <int64[3] s = {-1,4,5},
        int64[4] t = {2,3,5,4}> { a = Reshape(x, s) b = Transpose<perm=[0,2,1]>(a) y = Reshape(b, t) })",
        "Transpose");
  }

  static void shapeRows() {
    const QString graph = R"(g (float[B,S,6] x, float[%1] z) => (float[%2] y) <int64 zero = {0}, int64 one = {1},
        int64[1] front = {0}, int64[2] heads = {2, 3}> { s = Shape(x) b = Gather(s, zero) t = Gather(s, one)
        bs = Unsqueeze(b, front) ts = Unsqueeze(t, front) %3 })";
    row("heads", graph.arg("1", "B,S,2,3", "c = Concat<axis=0>(bs, ts, heads) y = Reshape(x, c)"), "Reshape");
    row("one open size", graph.arg("1", "N,2,3", "n = Mul(bs, ts) c = Concat<axis=0>(n, heads) y = Reshape(x, c)"),
        "Reshape");
    row("sizes change places", graph.arg("1", "S,B,2,3", "c = Concat<axis=0>(ts, bs, heads) y = Reshape(x, c)"),
        "Shape Shape Concat Reshape");
    row("a part of a shape", graph.arg("1", "B,S", "c = Concat<axis=0>(bs, ts) y = Expand(z, c)"), "Shape Expand");
    row("an expansion by numbers", graph.arg("B,1,1", "B,2,3", "c = Concat<axis=0>(bs, heads) y = Expand(z, c)"),
        "Expand");
    row("a size that depends on the data", R"(g (float[6] x) => (int64[1] y) <float zero = {0}>
        { p = Greater(x, zero) found = NonZero(p) y = Shape<start=1>(found) } )",
        "Greater NonZero Shape");
  }

  static void sharingRows() {
    row("a repeat", "g (float[2] x, float[2] z) => (float[2] y) { a = Add(x, z) b = Add(z, x) y = Mul(a, b) }",
        "Add Mul");
    row("other attributes",
        "g (float[2] x) => (float[2] y) { a = Elu<alpha=1.0>(x) b = Elu<alpha=2.0>(x) y = Mul(a, b) }", "Elu Elu Mul");
    row("other order", "g (float[2] x, float[2] z) => (float[2] y) { a = Sub(x, z) b = Sub(z, x) y = Mul(a, b) }",
        "Sub Sub Mul");
    row("two equal outputs", "g (float[2] x) => (float[2] a, float[2] b) { a = Exp(x) b = Exp(x) }", "Exp Identity",
        "keep their names");
    row("equal weights", R"(g (float[2] x) => (float[2] y) <float[2] p = {2, 3}, float[2] q = {2, 3}>
        { a = Add(x, p) b = Add(x, q) y = Mul(a, b) })",
        "Add Mul");
    row("zeros of both signs", R"(g (float[2] x) => (float[2] y) <float p = {0.0}, float q = {-0.0}>
        { a = Max(x, p) b = Max(x, q) y = Mul(a, b) })",
        "Max Max Mul");
  }

  static void controlRows() {
    const QString graph = R"(g (bool d, float[2] x) => (float[2] y) <bool c = {%1}> { n = Neg(x)
        y = If(c) <then_branch = a () => (float[2] p) { t = Exp(n) p = If(d) <
                     then_branch = aa () => (float[2] u) { u = Add(t, x) },
                     else_branch = ab () => (float[2] v) { v = Neg(t) }> },
                   else_branch = b () => (float[2] q) { q = Relu(x) }> })";
    row("a branch with bodies", graph.arg(1), "Neg Exp If");
    row("the other branch", graph.arg(0), "Relu");
    row("two calls", R"(g (bool c, float[2] x) => (float[2] y) { t = local.F<k=2.0>(x, c) y = local.F<k=3.0>(t, c) }
        <domain: "local", opset_import: ["": 17]> F <k> (a, c) => (b) { t = Elu<alpha: float = @k>(a)
          b = If(c) <then_branch = p () => (float[2] x) { x = Neg(t) }, else_branch = q () => (float[2] y) { y = Exp(a) }> })",
        "Elu If Elu If");
  }

  static void castRows() {
    const QString graph = "g (float[3] x) => (%3[3] y) { r = Relu(x) a = Cast<to=%1>(r) y = Cast<to=%2>(a) }";
    row("there and back", graph.arg(11).arg(1).arg("float"), "Relu");
    row("wider, then narrower", graph.arg(11).arg(10).arg("float16"), "Relu Cast");
    row("rounding", graph.arg(10).arg(1).arg("float"), "Relu Cast Cast", "casts: the cast to float16");
    row("truncation", graph.arg(7).arg(1).arg("float"), "Relu Cast Cast", "casts: the cast to int64");
    row("like another", "g (float[3] x, double[3] z) => (double[3] y) { n = Neg(z) y = CastLike(x, n) }", "Cast");
  }

  static void cuttingRows() {
    const QString graph = R"(g (float[N,6] x) => (float[A,B] y) <int64[1] zero = {0}, int64[1] one = {1},
        int64[1] two = {2}, int64[1] five = {5}, int64[1] end = {99}, int64[1] back = {-1}> { %1 })";
    const QString halves = "a = Slice(x, zero, two, one) b = Slice(x, two, end, one) ";
    row("slices of two axes", graph.arg("a = Slice(x, one, five, one) y = Slice(a, zero, one, zero)"), "Slice");
    row("slices of one axis", graph.arg("a = Slice(x, one, five, one) y = Slice(a, one, end, one, two)"), "Slice");
    row("a slice from the end", graph.arg("a = Slice(x, one, five, one) y = Slice(a, back, end, one)"), "Slice Slice",
        "slices: both cut axis 1");
    row("slices that share out", graph.arg(halves + "y = Concat<axis=1>(b, a)"), "Split Concat");
    row("slices with a gap",
        graph.arg("a = Slice(x, zero, two, one) b = Slice(x, five, end, one) y = Concat<axis=1>(a, b)"),
        "Slice Slice Concat");
    row("put back together", graph.arg(halves + "c = Concat<axis=-1>(a, b) y = Relu(c)"), "Relu");
    row("nested concats", graph.arg("c = Concat<axis=1>(x, x) y = Concat<axis=-1>(x, c)"), "Concat");
    row("concats of two axes", graph.arg("c = Concat<axis=1>(x, x) y = Concat<axis=0>(c, c)"), "Concat Concat");
    row("an empty part", graph.arg("e = Slice(x, two, two, one) r = Relu(x) y = Concat<axis=1>(e, r)"), "Relu");
    row("too many parts",
        graph.arg("c = Concat<axis=1>(x" + QString(", x").repeated(255) + ") y = Concat<axis=1>(x, c)"),
        "Concat Concat", "more than 256 inputs");
  }

  static void movingRows() {
    const QString graph = R"(g (float[N,2,3,4] x, float[N,2,3,4] z, float[2] w) => (float[A,B,C,D] y%2)
        <int64[8] pads = {0,1,0,0,0,0,2,0}, int64[1] one = {1}, int64[1] two = {2}>
        { a = Transpose<perm=[0,2,3,1]>(x) %1 y = Transpose<perm=[0,3,1,2]>(r) })";
    row("through a weight", graph.arg("m = Mul(a, w) r = Tanh(m)", ""), "Mul Tanh");
    row("two inputs", graph.arg("b = Transpose<perm=[0,2,3,1]>(z) c = Concat<axis=3>(a, b) r = Softmax(c)", ""),
        "Concat Softmax");
    row("pads, slices and means",
        graph.arg("p = Pad(a, pads) s = Slice(p, one, two, two) r = ReduceMean<axes=[1]>(s)", ""),
        "Pad Slice ReduceMean");
    row("an output on the way", graph.arg("m = Exp(a) r = Tanh(m)", ", float[N,3,4,2] m"), "Exp Tanh Transpose");
    row("no gain", graph.arg("m = Exp(a) r = Tanh(m)", ", float[N,3,4,2] m, float[N,3,4,2] r"),
        "Transpose Exp Tanh Transpose");
  }

 private slots:
  void rewrites_data() {
    test::addPatternColumns();
    foldingRows();
    tidyingRows();
    shapeRows();
    sharingRows();
    controlRows();
    castRows();
    cuttingRows();
    movingRows();
  }
  void rewrites() { test::checkPatternRow(); }
};

FUSESCOPE_TEST(CleanUpTest)

}  // namespace fusescope

#include "clean_up_test.moc"
