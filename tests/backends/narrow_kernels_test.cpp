#include <QRegularExpression>
#include <QTest>
#include <random>
#include <set>

#include "backends/cpu/codegen/kernel_source.h"
#include "model/inference.h"
#include "model/lowering.h"
#include "model/numeric.h"
#include "model/onnx_file.h"
#include "tests/backends/peer.h"
#include "tests/backends/running.h"
#include "tests/support/random_layers.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope::test {
namespace {

using Instructions = Target::ByteProducts;

constexpr Target having(Target target, Instructions instructions, bool bfloat16 = false) {
  target.byteProducts = instructions;
  target.hasBf16Products = bfloat16;
  return target;
}

/// All run anywhere: an instruction that this processor lacks is written out in plain ones.
constexpr std::array narrowTargets{having(avx2, Instructions::Pairs),
                                   having(avx512, Instructions::UnsignedBySigned, true),
                                   having(neon, Instructions::SignedBySigned), having(avx2, Instructions::None),
                                   having(avx2, Instructions::UnsignedBySigned)};

struct NarrowCase {
  Model model;
  std::vector<Tensor> inputs;
};

/// Inputs whose names start with 'x' stay inputs, and the others become weights. Integers are any that their type
/// holds, but that those of int8 weights are within `reach` of 0. Floats that start with 's' are scales near 0.002.
NarrowCase narrowCase(const std::string& graph, std::uint64_t seed = 1, int reach = 128) {
  NarrowCase made{parseModel(R"(<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]> )" + graph)};
  std::mt19937 random(seed);
  Graph edited = *made.model.graph;
  for (const ValueId id : std::exchange(edited.inputs, {})) {
    Value& value = edited.values[id];
    const ElementType type = value.type.element;
    const Extents extents = value.type.extents().value_or(Extents());
    const bool staysInput = value.name.starts_with('x');
    const int span = type == ElementType::Int8 && !staysInput ? reach : 128;
    const Tensor tensor = Tensor::filled(type, extents, [&](std::span<std::byte> bytes) {
      for (std::int64_t i = 0; i < elementCount(extents); ++i) {
        const double real = static_cast<double>(random() % 2000) / 1000 - 1;
        if (isFloat(type)) setReal(type, bytes.data(), i, value.name.starts_with('s') ? 0.002 + (real / 1000) : real);
        if (!isFloat(type))
          setInteger(type, bytes.data(), i, wrappedTo(type, static_cast<int>(random() % (2UL * span)) - span));
      }
    });
    if (staysInput) {
      edited.inputs.push_back(id);
      made.inputs.push_back(tensor);
    } else {
      value.weight = tensor;
    }
  }
  made.model.graph = std::make_shared<const Graph>(std::move(edited));
  made.model = inferTypes(made.model);
  return made;
}

std::string randomIntegerProduct(std::mt19937& random) {
  const auto pick = [&](int least, int greatest) {
    return least + static_cast<int>(random() % (greatest - least + 1));
  };
  const std::string_view left = pick(0, 2) == 0 ? "int8" : "uint8";
  const std::string_view right = pick(0, 2) == 0 ? "uint8" : "int8";
  const std::string_view w = pick(0, 3) == 0 ? "xw" : "w";
  const std::string_view z = pick(0, 2) == 0 ? "xz" : "z";
  const int columns = pick(4, 70);
  const std::string operands = formatted("x, {}, {}{}", w, z, pick(0, 1) == 0 ? ", t" : "");
  if (pick(0, 1) == 0) {
    const int depth = pick(2, 90);
    return formatted("g ({}[{},{},{}] x, {}[{},{}] {}, {} {}, {}[{}] t) => (y) {{ y = MatMulInteger({}) }}", left,
                     pick(1, 2), pick(2, 15), depth, right, depth, columns, w, left, z, right, columns, operands);
  }
  const int groups = pick(1, 2);
  const int channels = pick(0, 1) == 0 ? pick(2, 7) : 4 * pick(4, 6);
  // A Transpose makes the channels lie last, as they do after another convolution.
  const bool liesLast = pick(0, 2) != 0;
  const std::string image = formatted("{},{}", pick(5, 9), pick(5, 9));
  const std::string shape =
      liesLast ? formatted("1,{},{}", image, groups * channels) : formatted("2,{},{}", groups * channels, image);
  return formatted(
      "g ({}[{}] x0, {}[{},{},{},{}] {}, {} {}, {} t) => (y) {{ x = Transpose<perm=[{}]>(x0) "
      "y = ConvInteger<group={}, pads=[{},{},{},1], strides=[{},{}], dilations=[1,{}]>({}) }}",
      left, shape, right, groups * columns, channels, pick(1, 3), pick(1, 3), w, left, z, right,
      liesLast ? "0,3,1,2" : "0,1,2,3", groups, pick(0, 2), pick(0, 1), pick(0, 1), pick(1, 2), pick(1, 2), pick(1, 2),
      operands);
}

std::vector<const Contraction*> contractionsOf(const Plan& plan) {
  std::vector<const Contraction*> found;
  for (const Kernel& launch : plan.schedule->kernels) {
    if (const auto* work = std::get_if<Contraction>(&launch.work)) found.push_back(work);
  }
  return found;
}

/// "Conv + Relu (int8) | Softmax (fp32)"
QString precisionsOf(const Plan& plan) {
  return QString::fromStdString(joined(plan.clusters, " | ", [](const Cluster& cluster) {
    return formatted("{} ({})", cluster.summary, cluster.precision);
  }));
}

/// Whether quantized results are the same, but for a few that were rounded the other way.
bool roundAlike(const Tensor& got, const Tensor& want) {
  const Extents a = got.toIntegers();
  const Extents b = want.toIntegers();
  std::size_t apart = 0;
  for (const auto& [x, y] : std::views::zip(a, b)) apart += std::abs(x - y) > 1 ? a.size() : std::abs(x - y);
  return got.extents() == want.extents() && apart <= a.size() / 200 && std::set(b.begin(), b.end()).size() > 8;
}

/// The loops of one block that have the instruction.
QStringList loopsWith(const QString& assembly, const QString& instruction) {
  static const QRegularExpression loop(R"(\n(\.LBB\w+):((?:\n\t[^\n]*)*?\t\1)(?=\n))");
  QStringList loops;
  for (const QRegularExpressionMatch& match : loop.globalMatch(assembly)) {
    if (match.captured(2).contains(instruction)) loops << match.captured(2);
  }
  return loops;
}

}  // namespace

/// Integers and 16-bit floats are multiplied as they are stored.
class NarrowKernelsTest : public QObject {
  Q_OBJECT

 private slots:
  void sumRandomIntegersExactly() {
    const int count = layerGraphsToTry(30);
    for (int seed = 0; seed < count; ++seed) {
      std::mt19937 random(seed);
      const std::string graph = randomIntegerProduct(random);
      const auto [model, inputs] = narrowCase(graph, seed, seed % 2 == 0 ? 64 : 128);
      const PlanPtr plan = makePlan(model, {}, narrowTargets[seed % narrowTargets.size()]);
      const std::vector<const Contraction*> products = contractionsOf(*plan);
      QVERIFY2(products.size() == 1 && products[0]->group() == 4, graph.c_str());
      QVERIFY2(relativeError(runPlan(plan, inputs, {.checks = true}), evaluateModel(model, inputs)) == 0,
               graph.c_str());
    }
  }

  void neverSaturate_data() {
    QTest::addColumn<int>("weight");
    for (const int weight : {-128, -65, -64, 64, 65, 127}) QTest::addRow("%d", weight) << weight;
  }
  void neverSaturate() {
    QFETCH(const int, weight);
    constexpr std::int64_t depth = 4100;  // the sums pass what a float32 holds exactly
    const Model model = parseModel(formatted(
        R"(<ir_version: 10, opset_import: ["": 21]> g (uint8[3,{0}] x) => (y) <int64[2] shape = {{{0},8}}> {{
           w = ConstantOfShape<value = int8[1] {{{1}}}>(shape)  y = MatMulInteger(x, w) }})",
        depth, weight));
    const std::vector inputs{tensorOfIntegers(ElementType::UInt8, {3, depth}, Extents(3 * depth, 255))};
    for (const Target& target : {narrowTargets[0], Target::host(2)})
      QCOMPARE(runPlan(makePlan(model, {}, target), inputs)[0].toIntegers(), Extents(24, depth * 255 * weight));
  }

  void runQuantizedGroupsOnIntegers_data() {
    QTest::addColumn<QString>("inputs");
    QTest::addColumn<QString>("nodes");
    QTest::addColumn<QString>("clusters");
    QTest::newRow("a first layer, and a pool")
        << "float[1,3,21,19] x, int8[24,3,7,7] w, float[24] s, float[24] b"
        << "q = QuantizeLinear(x, fine, z)  a = DequantizeLinear(q, fine, z)  v = DequantizeLinear<axis=0>(w, s)"
           "c = Conv<pads=[3,3,3,3], strides=[2,2]>(a, v, b)  r = Relu(c)  p = QuantizeLinear(r, coarse, low)"
           "d = DequantizeLinear(p, coarse, low)  m = MaxPool<kernel_shape=[3,3], pads=[1,1,1,1], strides=[2,2]>(d)"
           "y = QuantizeLinear(m, coarse, low)"
        << "QuantizeLinear (fp32) | Conv + Relu + QuantizeLinear (int8) | MaxPool + QuantizeLinear (int8)";
    QTest::newRow("a residual")
        << "uint8[1,16,9,7] x, int8[16,16,3,3] w, float[16] s, int32[16] b"
        << "a = DequantizeLinear(x, fine, z)  v = DequantizeLinear<axis=0>(w, s)  f = DequantizeLinear<axis=0>(b, s)"
           "c = Conv<pads=[1,1,1,1]>(a, v, f)  p = QuantizeLinear(c, coarse, z)  d = DequantizeLinear(p, coarse, z)"
           "e = Add(d, a)  r = Relu(e)  y = QuantizeLinear(r, middling, low)"
        << "Conv + QuantizeLinear + Add + Relu + QuantizeLinear (int8)";
    QTest::newRow("depthwise, clipped")
        << "uint8[1,9,8,40] x, int8[40,1,3,3] w, float[40] s, float[40] b"
        << "t = Transpose<perm=[0,3,1,2]>(x)  a = DequantizeLinear(t, fine, z)  v = DequantizeLinear<axis=0>(w, s)"
           "c = Conv<group=40, pads=[1,1,1,1]>(a, v, b)  r = Clip(c, fine, one)  y = QuantizeLinear(r, fine, low)"
        << "Conv + Clip + QuantizeLinear (int8)";
    QTest::newRow("symmetric, through a Flatten")
        << "int8[7,5,3,3] x, int8[33,45] w, float[33] s, float[33] b"
        << "a = DequantizeLinear(x, fine)  f = Flatten(a)  v = DequantizeLinear<axis=0>(w, s)"
           "c = Gemm<transB=1>(f, v, b)  y = QuantizeLinear(c, middling, signed)"
        << "Gemm + QuantizeLinear (int8)";
    QTest::newRow("two activations")
        << "uint8[2,11,30] x, uint8[2,13,30] xk"
        << "a = DequantizeLinear(x, fine, z)  k = DequantizeLinear(xk, fine, z)"
           "t = Transpose<perm=[0,2,1]>(k)  c = MatMul(a, t)  y = QuantizeLinear(c, coarse, z)"
        << "MatMul + QuantizeLinear (int8)";
    QTest::newRow("a gate")
        << "uint8[19,20] x, int8[20,24] w, float[24] s"
        << "a = DequantizeLinear(x, middling, z)  v = DequantizeLinear(w, s)  c = MatMul(a, v)"
           "p = QuantizeLinear(c, middling, z)  d = DequantizeLinear(p, middling, z)  g = Sigmoid(d)"
           "q = QuantizeLinear(g, fine, low)  h = DequantizeLinear(q, fine, low)  m = Mul(d, h)  y = QuantizeLinear(m, "
           "fine, z)"
        << "MatMul + QuantizeLinear + Sigmoid + QuantizeLinear + Mul + QuantizeLinear (int8)";
    QTest::newRow("a Concat")
        << "uint8[9,20] x, int8[20,12] w, float[12] s"
        << "a = DequantizeLinear(x, fine, z)  v = DequantizeLinear(w, s)  c = MatMul(a, v)  p = QuantizeLinear(c, "
           "fine, z)"
           "d = DequantizeLinear(p, fine, z)  e = Concat<axis=1>(d, a)  y = QuantizeLinear(e, middling, z)"
        << "MatMul + QuantizeLinear (int8) | QuantizeLinear (fp32)";
    QTest::newRow("an operator on integers")
        << "uint8[1,8,6,6] x, int8[20,8,1,1] w, float[20] s, int32[20] b"
        << "y = QLinearConv(x, fine, z, w, s, signed, fine, z, b)" << "QLinearConv (int8)";
    QTest::newRow("a range that is found in the run")
        << "float[1,13,48] x, int8[48,37] w, float[37] s, float[37] b"
        << "q, scale, zero = DynamicQuantizeLinear(x)  i = MatMulInteger(q, w, zero)  f = Cast<to=1>(i)"
           "both = Mul(scale, s)  m = Mul(f, both)  c = Add(m, b)  y = QuantizeLinear(c, middling, z)"
        << "DynamicQuantizeLinear (fp32) | Mul (fp32) | MatMulInteger + Cast + Mul + Add + QuantizeLinear (int8)";
  }
  void runQuantizedGroupsOnIntegers() {
    QFETCH(const QString, inputs);
    QFETCH(const QString, nodes);
    QFETCH(const QString, clusters);
    const std::string graph = formatted(
        "g ({}) => (y) <float fine = {{0.0081}}, float middling = {{0.0173}}, float coarse = {{0.0311}}, "
        "float one = {{1}}, uint8 z = {{121}}, uint8 low = {{3}}, int8 signed = {{0}}> {{ {} }}",
        inputs.toStdString(), nodes.toStdString());
    const auto [model, sample] = narrowCase(graph, 1, 64);  // where ONNX Runtime's sums cannot saturate
    const Tensor want = evaluateModel(model, sample)[0];
    const Tensor theirs = peerResults(model, sample)[0];
    for (const Target& target : std::span(narrowTargets).first(3)) {
      const PlanPtr plan = makePlan(model, {.fusionOff = {"depth-first"}}, target);
      QCOMPARE(precisionsOf(*plan), clusters);
      for (const Contraction* work : contractionsOf(*plan)) QCOMPARE(work->group(), 4);
      const Tensor got = runPlan(plan, sample, {.checks = true})[0];
      QVERIFY(roundAlike(got, want));
      QVERIFY(roundAlike(got, theirs));
    }
  }

  void keepWeightsNarrow_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("clusters");
    QTest::addColumn<int>("bytes");
    QTest::addColumn<double>("tolerance");
    const auto row = [](const char* name, const char* graph, const char* clusters, int bytes, double tolerance = 2e-6) {
      QTest::newRow(name) << graph << clusters << bytes << tolerance;
    };
    row("fp16", "g (float16[9,64] x, float16[64,50] w) => (y) { y = MatMul(x, w) }", "MatMul (fp16)", 64 * 50 * 2,
        0x1p-10);
    row("bf16", "g (bfloat16[9,64] x, bfloat16[64,50] w) => (y) { y = MatMul(x, w) }", "MatMul (bf16)", 64 * 50 * 2,
        0x1p-7);
    row("bf16, an odd depth", "g (bfloat16[9,7] x, bfloat16[7,50] w) => (y) { y = MatMul(x, w) }", "MatMul (bf16)",
        7 * 50 * 2, 0x1p-7);
    row("bf16 activations", "g (bfloat16[9,14] x, bfloat16[14,21] xw) => (y) { y = MatMul(x, xw) }", "MatMul (bf16)", 0,
        0x1p-7);
    row("a bf16 convolution", "g (bfloat16[1,6,7,7] x, bfloat16[20,6,3,3] w) => (y) { y = Conv<pads=[1,1,1,1]>(x, w) }",
        "Conv (bf16)", 20 * 54 * 2, 0x1p-7);
    row("fp16 behind a Cast", "g (float[9,64] x, float16[64,70] w) => (y) { v = Cast<to=1>(w)  y = MatMul(x, v) }",
        "MatMul (fp32, fp16 weights)", 64 * 70 * 2);
    row("int8 by channel", R"(g (float[1,6,7,7] x, int8[21,6,3,3] w, float[21] s, int8[21] z) => (y) {
        v = DequantizeLinear<axis=0>(w, s, z)  y = Conv<pads=[1,1,1,1]>(x, v) })",
        "Conv (fp32, int8 weights)", (21 * 54) + (21 * 5));
    row("int4 in blocks", R"(g (float[7,96] x, int4[96,50] w, float[3,50] s) => (y) {
        v = DequantizeLinear<axis=0, block_size=32>(w, s)  y = MatMul(x, v) })",
        "MatMul (fp32, int4 weights)", (96 * 50 / 2) + (150 * 4));
    row("int4, for many rows", R"(g (float[70,32] x, int4[32,21] w, float[2,21] s) => (y) {
        v = DequantizeLinear<axis=0, block_size=16>(w, s)  y = MatMul(x, v) })",
        "MatMul (fp32, int4 weights)", (32 * 21 / 2) + (42 * 4));
    row("uint4 with zero points, for one row",
        R"(g (float[1,64] x, uint4[37,64] w, float[37,4] s, uint4[37,4] z) => (y) {
        v = DequantizeLinear<axis=1, block_size=16>(w, s, z)  y = Gemm<transB=1>(x, v) })",
        "Gemm (fp32, int4 weights)", (37 * 64 / 2) + (148 * 5));
    row("a last block that is short", R"(g (float[7,41] x, int4[41,10] w, float[2,10] s) => (y) {
        v = DequantizeLinear<axis=0, block_size=32>(w, s)  y = MatMul(x, v) })",
        "MatMul (fp32)", 41 * 10 * 4);
    row("MatMulNBits", R"(g (float[3,96] x, uint8[20,3,16] w, float[60] s, uint8[40] z) => (y) {
        y = com.microsoft.MatMulNBits<K=96, N=20, bits=4, block_size=32>(x, w, s, z) })",
        "MatMulNBits (fp32, int4 weights)", (96 * 20 / 2) + (60 * 5));
    row("a table", R"(g (uint8[5] x, int8[256,24] w, float[256] s) => (y) {
        v = DequantizeLinear<axis=0>(w, s)  i = Cast<to=7>(x)  y = Gather(v, i) })",
        "Cast + Gather (fp32, int8 weights)", (256 * 24) + (256 * 4));
  }
  void keepWeightsNarrow() {
    QFETCH(const QString, graph);
    QFETCH(const QString, clusters);
    QFETCH(const int, bytes);
    QFETCH(const double, tolerance);
    const auto [model, inputs] = narrowCase(graph.toStdString());
    const std::vector<Tensor> want = evaluateModel(model, inputs);
    if (want[0].type() == ElementType::Float32) QCOMPARE_LT(relativeError(want, peerResults(model, inputs)), tolerance);
    for (const Target& target : std::span(narrowTargets).first(2)) {
      const PlanPtr plan = makePlan(model, {}, target);
      QCOMPARE(precisionsOf(*plan), clusters);
      QCOMPARE(plan->weightBytes, bytes);
      QCOMPARE_LT(relativeError(runPlan(plan, inputs, {.checks = true}), want), tolerance);
    }
  }

  void findARangeOnce() {
    const auto [model, inputs] = narrowCase(R"(g (float[1,16,40,40] x, int8[16,1,3,3] w) => (y) {
        q, scale, zero = DynamicQuantizeLinear(x)  y = ConvInteger<group=16, pads=[1,1,1,1]>(q, w, zero) })");
    const PlanPtr plan = makePlan(model, {}, narrowTargets[0]);
    const Kernel& last = plan->schedule->kernels.back();
    QCOMPARE_GT(last.tasks, 1);
    for (const kernel::Expr& body : last.expressions()) QVERIFY(!toString(body).contains("min["));
    QCOMPARE(relativeError(runPlan(plan, inputs), evaluateModel(model, inputs)), 0);
  }

  void unpackWeightsAfterAHostOperator() {
    const auto [model, inputs] =
        narrowCase(R"(g (float[6,40] x, int8[32,20] w, float[20] s) => (y) <int64[1] k = {32}> {
        v = DequantizeLinear(w, s)  top, places = TopK(x, k)  y = MatMul(top, v) })");
    const auto backend = makeCpuBackend({});
    const auto executable = backend->compile(makePlan(model, {}, narrowTargets[0]), {});
    executable->bind(inputs);
    QCOMPARE(precisionsOf(*executable->settle()), "TopK () | MatMul (fp32, int8 weights)");
    executable->run();
    QCOMPARE_LT(relativeError(executable->outputs(), peerResults(model, inputs)), 2e-6);
  }

  void sayWhatIsEmulated() {
    const auto emulationOf = [](std::string_view type, std::string_view op, const Target& target) {
      const std::string graph = formatted("g ({0}[8,16] x, {0}[16,8] w) => (y) {{ y = {1}(x, w) }}", type, op);
      return makePlan(narrowCase(graph).model, {}, target)->clusters.at(0).emulation;
    };
    QCOMPARE(emulationOf("float", "MatMul", narrowTargets[0]), "");
    QCOMPARE(emulationOf("float16", "MatMul", narrowTargets[1]), "fp16 is computed in fp32 and rounded");
    QCOMPARE(emulationOf("bfloat16", "MatMul", narrowTargets[0]), "bf16 is computed in fp32 and rounded");
    QCOMPARE(emulationOf("bfloat16", "MatMul", narrowTargets[1]), "");
    QCOMPARE(emulationOf("int8", "MatMulInteger", narrowTargets[0]), "int8 products go by way of int16");
    QCOMPARE(emulationOf("int8", "MatMulInteger", narrowTargets[1]), "");
    QCOMPARE(emulationOf("int8", "MatMulInteger", narrowTargets[3]), "int8 is widened to int32");
  }

  void compileForOtherProcessors_data() {
    QTest::addColumn<QString>("triple");
    QTest::addColumn<QString>("processor");
    QTest::addColumn<int>("target");
    QTest::addColumn<int>("reach");
    QTest::addColumn<QString>("instruction");
#ifdef __x86_64__
    const QString x86 = "x86_64-unknown-linux-gnu";
    QTest::newRow("AVX-512 VNNI") << x86 << "znver4" << 1 << 128 << "vpdpbusd\t%zmm";
    QTest::newRow("AVX-512 BF16") << x86 << "znver4" << 1 << 128 << "vdpbf16ps\t%zmm";
    QTest::newRow("AVX-VNNI") << x86 << "alderlake" << 4 << 128 << "vpdpbusd\t%ymm";
    QTest::newRow("AVX2, weights of 7 bits") << x86 << "znver3" << 0 << 64 << "vpmaddubsw";
    QTest::newRow("AVX2, weights of 8 bits") << x86 << "znver3" << 0 << 128 << "vpmaddwd";
#endif
    QTest::newRow("NEON") << "aarch64-unknown-linux-gnu" << "neoverse-n1" << 2 << 128 << "sdot";
  }
  /// The inner loops have the instruction, and keep their vectors in registers.
  void compileForOtherProcessors() {
    QFETCH(const QString, triple);
    QFETCH(const QString, processor);
    QFETCH(const int, target);
    QFETCH(const int, reach);
    QFETCH(const QString, instruction);
    const std::string graph = instruction.contains("bf16")
                                  ? "g (bfloat16[96,256] x, bfloat16[256,192] w) => (y) { y = MatMul(x, w) }"
                                  : R"(g (uint8[1,14,14,64] x, int8[128,64,3,3] w, float[128] s, int8[128] t) => (y)
        <float f = {0.1}, uint8 z = {7}> { a = Transpose<perm=[0,3,1,2]>(x)
        y = QLinearConv<pads=[1,1,1,1]>(a, f, z, w, s, t, f, z) })";
    Target planned = narrowTargets.at(target);
    planned.l2Bytes = 1 << 20;
    const PlanPtr plan = makePlan(narrowCase(graph, 1, reach).model, {}, planned);
    const Kernel& launch = plan->schedule->kernels.back();
    const cpu::KernelSource source(*plan, launch, {}, {triple.toStdString(), processor.toStdString()});
    const QStringList loops = loopsWith(QString::fromStdString(source.report()), instruction);
    QVERIFY(!loops.empty());
    static const QRegularExpression spill(R"(mm\d.*%rsp|%rsp.*mm\d|\bq\d.*\[sp)");
    for (const QString& loop : loops) QVERIFY2(!loop.contains(spill), qPrintable(loop));
    QVERIFY(!source.compile().empty());
  }
};

FUSESCOPE_TEST(NarrowKernelsTest)

}  // namespace fusescope::test

#include "narrow_kernels_test.moc"
