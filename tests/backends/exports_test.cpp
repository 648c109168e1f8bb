// Quantized operators and those of `com.microsoft`, against ONNX Runtime.

#include <QTest>
#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "model/cost.h"
#include "model/inference.h"
#include "model/lowering.h"
#include "model/numeric.h"
#include "model/onnx_file.h"
#include "optimizer/schedule.h"
#include "tests/backends/peer.h"
#include "tests/backends/running.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope::test {
namespace {

/// Floats are in [-1, 1), and integers of up to 8 bits have their whole range.
Tensor fullRangeTensor(const TensorType& type, std::uint64_t seed) {
  const Extents extents = type.extents().value();
  if (byteSize(type.element) > 1 || type.element == ElementType::Bool) return seededTensor(type.element, extents, seed);
  std::mt19937 random(seed);
  Extents values(elementCount(extents));
  std::ranges::generate(values, random);
  return tensorOfIntegers(type.element, extents, values);
}

/// The inputs whose names start with "w" become seeded weights. The outputs get the types that we infer.
Model exportedModel(std::string_view inputs, std::string_view outputs, std::string_view rest) {
  Model model = parseModel(formatted(
      R"(<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]> g ({}) => ({}) {})", inputs, outputs, rest));
  Graph graph = *model.graph;
  std::erase_if(graph.inputs, [&](ValueId id) {
    Value& input = graph.values[id];
    if (input.name.starts_with('w')) input.weight = fullRangeTensor(input.type, id + 100);
    return input.weight.has_value();
  });
  model.graph = std::make_shared<const Graph>(std::move(graph));
  return inferTypes(model);
}

std::vector<Tensor> fullRangeInputs(const Graph& graph) {
  std::vector<Tensor> inputs;
  inputs.reserve(graph.inputs.size());
  for (const ValueId id : graph.inputs) inputs.push_back(fullRangeTensor(graph.values[id].type, id + 1));
  return inputs;
}

/// For operators that ONNX Runtime computes in another order, where a half can round either way.
constexpr double oneStep = 1.0 / 100;
constexpr double rounding = 2e-5;

void addExport(const char* name, const std::string& inputs, const std::string& outputs, const std::string& rest,
               double tolerance = rounding) {
  QTest::newRow(name) << inputs << outputs << rest << tolerance;
}

void addQuantizedRows() {
  const std::string scales = "<float s = {0.02}, float t = {0.01}, float u = {0.9}, uint8 z = {120}, int8 n = {-3}";
  const auto add = [&](const char* name, const char* inputs, const std::string& nodes, double tolerance = 0,
                       const std::string& constants = "") {
    addExport(name, inputs, "y", scales + constants + "> {" + nodes + "}", tolerance);
  };
  add("quantize along an axis", "float[2,3,37] x", "y = QuantizeLinear(x, p, q)", 0,
      ", float[3] p = {0.003, 0.01, 0.1}, int8[3] q = {-7, 0, 99}");
  add("int4 in blocks", "float[5,9] x, float[5,3] wp, int4[5,3] wz",
      "q = QuantizeLinear<axis = 1, block_size = 4>(x, wp, wz) "
      "y = DequantizeLinear<axis = 1, block_size = 4>(q, wp, wz)");
  addExport("dynamic quantization", "float[3,5,41] x", "y, s, z", "{ y, s, z = DynamicQuantizeLinear(x) }", 0);
  // Not uint8 by int8, whose pairs of products ONNX Runtime saturates to 16 bits on processors without VNNI.
  add("a deep integer product", "uint8[2,7,1100] x, uint8[1100,21] w, uint8[21] wz", "y = MatMulInteger(x, w, z, wz)");
  add("sums past float32", "uint8[3,2000] x, uint8[2000,8] w", "y = MatMulInteger(x, w)");
  add("integer convolution", "uint8[1,80,6,5] x, uint8[12,40,3,3] w",
      "y = ConvInteger<group = 2, pads = [1,1,1,1]>(x, w, z, z)");
  add("a kernel past float32", "uint8[1,2,20,20] x, uint8[4,2,19,19] w", "y = ConvInteger(x, w)");
  add("QLinearConv", "uint8[2,5,9,8] x, uint8[4,5,3,3] w",
      "y = QLinearConv<strides = [2,1], pads = [1,0,1,2]>(x, s, z, w, p, z, u, z, b)", 0,
      ", float[4] p = {0.05, 0.03, 0.01, 0.2}, int32[4] b = {1000, -3000, 0, 17}");
  add("QLinearMatMul", "uint8[2,5,33] x, uint8[33,9] w", "y = QLinearMatMul(x, s, z, w, s, z, u, z)");

  const std::string ms = "y = com.microsoft.";
  add("its own DequantizeLinear", "int8[4,5] x", ms + "DequantizeLinear(x, s, n)");
  add("QLinearAdd", "uint8[3,17] x, uint8[17] w", ms + "QLinearAdd(x, s, z, w, t, z, s, z)", oneStep);
  add("QLinearMul", "int8[3,17] x, int8[3,1] w", ms + "QLinearMul(x, s, n, w, t, n, s, n)", oneStep);
  add("QLinearSigmoid", "uint8[50] x", ms + "QLinearSigmoid(x, s, z, t, z)", oneStep);
  add("QLinearLeakyRelu", "int8[50] x", ms + "QLinearLeakyRelu<alpha = 0.3>(x, s, n, s, n)", oneStep);
  add("QLinearConcat", "uint8[2,3] x, uint8[2,5] v", ms + "QLinearConcat<axis = 1>(s, z, x, s, z, v, t, z)", oneStep);
  add("QLinearWhere", "bool[4,5] c, uint8[4,5] x, uint8[5] v", ms + "QLinearWhere(c, x, s, z, v, t, z, s, z)", oneStep);
  add("QLinearAveragePool", "uint8[1,3,7,6] x",
      ms + "QLinearAveragePool<kernel_shape = [3,2], pads = [1,0,1,0]>(x, s, z, t, z)", oneStep);
  add("QLinearGlobalAveragePool", "uint8[2,3,4,5] x", ms + "QLinearGlobalAveragePool(x, s, z, t, z)", oneStep);
  add("QLinearSoftmax", "uint8[4,3] x", ms + "QLinearSoftmax<opset = 13>(x, s, z, p, q)", oneStep,
      ", float p = {0.00390625}, uint8 q = {0}");
  add("QGemm", "uint8[5,19] x, uint8[4,19] w", ms + "QGemm<transB = 1, alpha = 0.5>(x, s, z, w, s, z, b, u, z)", 0,
      ", int32[4] b = {1000, -3000, 0, 17}");
  add("QGemm to floats", "uint8[19,5] x, uint8[19,4] w, float[4] wp, uint8[4] wz",
      ms + "QGemm<transA = 1>(x, s, z, w, wp, wz)", rounding);
  add("MatMulIntegerToFloat", "uint8[2,5,19] x, uint8[19,8] w, float[8] wp, uint8[8] wz, float[8] wb",
      ms + "MatMulIntegerToFloat(x, w, s, wp, z, wz, wb)", rounding);
  add("DynamicQuantizeMatMul", "float[2,5,19] x, uint8[19,8] w, float[8] wb",
      ms + "DynamicQuantizeMatMul(x, w, s, z, wb)", rounding);
  add("QAttention", "uint8[2,5,8] x, uint8[8,24] w, float[24] wb",
      ms + "QAttention<num_heads = 2>(x, w, wb, t, t, m, z, z)", rounding, ", int32[2] m = {5, 3}");

  add("4-bit weights", "float[2,3,40] x, uint8[9,3,8] w, float[27] wp, uint8[18] wz, float[9] wb",
      ms + R"(MatMulNBits<K = 40, N = 9, block_size = 16, bits = 4>(x, w, wp, wz, "", wb))", rounding);
  add("4-bit weights about 8", "float[3,64] x, uint8[8,2,16] w, float[8,2] wp",
      ms + "MatMulNBits<K = 64, N = 8, block_size = 32, bits = 4>(x, w, wp)", rounding);
  add("4-bit weights about floats", "float[3,32] x, uint8[8,2,8] w, float[16] wp, float[16] wz",
      ms + "MatMulNBits<K = 32, N = 8, block_size = 16, bits = 4>(x, w, wp, wz)", rounding);
  add("8-bit weights", "float[3,32] x, uint8[8,2,16] w, float[16] wp, uint8[16] wz",
      ms + "MatMulNBits<K = 32, N = 8, block_size = 16, bits = 8>(x, w, wp, wz)", rounding);
  add("2-bit weights", "float[3,32] x, uint8[8,2,4] w, float[16] wp",
      ms + "MatMulNBits<K = 32, N = 8, block_size = 16, bits = 2>(x, w, wp)", rounding);
  add("an int4 table", "int64[2,3] i, int4[2,40] w, float[2,3] wp, int4[2,3] wz",
      ms + "GatherBlockQuantized<block_size = 16>(w, i, wp, wz)", rounding);
  add("a uint4 table", "int64[3] i, uint4[2,32] w, float[2,2] wp",
      ms + "GatherBlockQuantized<block_size = 16>(w, i, wp)", rounding);
  add("a packed table", "int64[3] i, uint8[2,32] w, float[2,4] wp, uint8[2,2] wz",
      ms + "GatherBlockQuantized<block_size = 16>(w, i, wp, wz)", rounding);
  add("a packed table about 8", "int64[3] i, uint8[2,16] w, float[2,2] wp",
      ms + "GatherBlockQuantized<block_size = 16>(w, i, wp)", rounding);
}

/// One operator of the domain, with all of these outputs.
void addMicrosoft(const char* name, const std::string& inputs, const std::string& outputs, const std::string& call,
                  const std::string& constants = "", double tolerance = rounding) {
  addExport(name, inputs, outputs,
            (constants.empty() ? "" : "<" + constants + ">") + "{" + outputs + " = com.microsoft." + call + "}",
            tolerance);
}

void addFusedRows() {
  addMicrosoft("Gelu", "float[3,19] x", "y", "Gelu(x)");
  addMicrosoft("BiasGelu", "float[3,19] x, float[19] w", "y", "BiasGelu(x, w)");
  addMicrosoft("FastGelu", "float[3,19] x, float[19] w", "y", "FastGelu(x, w)");
  addMicrosoft("QuickGelu", "float[3,19] x", "y", "QuickGelu<alpha = 1.3>(x)");
  const std::string image = "float[1,3,7,6] x, float[8,3,3,3] w, float[8] wb";
  addMicrosoft("FusedConv with a sum", image + ", float[1,8,7,6] z", "y",
               R"(FusedConv<pads = [1,1,1,1], activation = "Relu">(x, w, wb, z))");
  addMicrosoft("FusedConv with Clip", image, "y",
               R"(FusedConv<activation = "Clip", activation_params = [-0.5, 1.0]>(x, w, wb))");
  addMicrosoft("FusedConv with HardSigmoid", image, "y",
               R"(FusedConv<strides = [2,2], activation = "HardSigmoid", activation_params = [0.3, 0.4]>(x, w))");
  addMicrosoft("FusedGemm", "float[5,7] x, float[9,7] w, float[9] wb", "y",
               R"(FusedGemm<transB = 1, alpha = 2.0, activation = "LeakyRelu", activation_alpha = 0.2>(x, w, wb))");
  addMicrosoft("FusedMatMul", "float[2,7,5] x, float[9,7] v", "y",
               "FusedMatMul<transA = 1, transB = 1, alpha = 0.25>(x, v)");
  addMicrosoft("FusedMatMul with the batch inside", "float[5,2,3,7] x, float[9,2,3,7] v", "y",
               "FusedMatMul<transBatchA = 1, transBatchB = 1, transB = 1>(x, v)");

  const std::string rows = "float[2,3,19] x, float[3,19] skip, float[19] wg, float[19] wb, float[19] wc";
  addExport("SkipLayerNormalization", rows, "y, sum",
            R"({ y, "", "", sum = com.microsoft.SkipLayerNormalization(x, skip, wg, wb, wc) })");
  addExport("SkipSimplifiedLayerNormalization", rows, "y, sum",
            R"({ y, "", "", sum = com.microsoft.SkipSimplifiedLayerNormalization<epsilon = 0.1>(x, skip, wg, wc) })");
  addExport("SimplifiedLayerNormalization", rows, "y", "{ y = SimplifiedLayerNormalization<epsilon = 0.1>(x, wg) }");
  addMicrosoft("half precision", "float16[2,3,19] x, float16[2,3,19] skip, float16[19] wg", "y",
               "SkipLayerNormalization(x, skip, wg)", "", 2e-3);
  const std::string tables =
      "int32[2,4] ids, int32[2,4] kinds, float[3,9] ww, float[5,9] wp, float[2,9] ws, "
      "float[9] wg, float[9] wb";
  addMicrosoft("EmbedLayerNormalization", tables, "y, lengths, sum",
               "EmbedLayerNormalization(ids, kinds, ww, wp, ws, wg, wb, m)", "int32[2,4] m = {1,1,1,0, 1,0,0,0}");
  addMicrosoft("given positions", tables, "y, lengths",
               R"(EmbedLayerNormalization(ids, "", ww, wp, "", wg, wb, "", p))", "int32[1,4] p = {4, 2, 0, 1}");
}

void addAttentionRows() {
  const std::string projected = "float[2,3,8] x, float[8,24] w, float[24] wb";
  addMicrosoft("lengths", projected, "y", "Attention<num_heads = 2>(x, w, wb, m)", "int32[2] m = {3, 2}");
  addMicrosoft("ends and starts", projected, "y", "Attention<num_heads = 2, scale = 0.1>(x, w, wb, m)",
               "int32[4] m = {3, 2, 1, 0}");
  addMicrosoft("narrower values", projected + ", float[1,2,3,3] r", "y",
               R"(Attention<num_heads = 2, qkv_hidden_sizes = [10,10,4]>(x, w, wb, m, "", r))",
               "int32[2,3] m = {1,1,0, 0,1,1}");
  addMicrosoft("a past", projected + ", float[2,2,2,4,4] past", "y, present",
               R"(Attention<num_heads = 2, unidirectional = 1>(x, w, wb, "", past))");

  const std::string apart = "float[2,3,8] q, float[2,5,8] k, float[2,5,12] v";
  addMicrosoft("MultiHeadAttention", apart + ", float[28] wb, float[2,2,3,5] r", "y",
               "MultiHeadAttention<num_heads = 2>(q, k, v, wb, m, r)", "int32[2,5] m = {1,1,1,0,0, 1,1,1,1,1}");
  addMicrosoft("cached cross attention", "float[2,3,8] q, float[2,2,5,4] k, float[2,2,5,4] v, float[24] wb", "y",
               "MultiHeadAttention<num_heads = 2>(q, k, v, wb)");
  addMicrosoft("cached self attention",
               "float[2,3,8] q, float[2,3,8] k, float[2,3,8] v, float[2,2,4,4] pk, float[2,2,4,4] pv", "y, nk, nv",
               R"(MultiHeadAttention<num_heads = 2, unidirectional = 1>(q, k, v, "", "", "", pk, pv))");

  const std::string angles = ", float[12,8] wc, float[12,8] ws";
  addMicrosoft("rotation from an offset", "float[2,3,32] x" + angles, "y", "RotaryEmbedding(x, p, wc, ws)",
               "int64[1] p = {5}");
  addMicrosoft("interleaved rotation of a part", "float[2,2,3,20] x" + angles, "y",
               "RotaryEmbedding<interleaved = 1, rotary_embedding_dim = 16, num_heads = 2>(x, p, wc, ws)",
               "int64[2,3] p = {0, 1, 2, 11, 7, 3}");

  const auto step = [&](int batch, int fresh, int past) {
    return formatted(
               "float[{0},{1},64] q, float[{0},{1},32] k, float[{0},{1},32] v, float[{0},2,{2},16] pk, "
               "float[{0},2,{2},16] pv",
               batch, fresh, past) +
           angles;
  };
  const std::string grouped = "GroupQueryAttention<num_heads = 4, kv_num_heads = 2";
  const std::string cached = "(q, k, v, pk, pv, last, total";
  addMicrosoft("a prompt", step(2, 5, 0), "y, nk, nv", grouped + ", do_rotary = 1>" + cached + ", wc, ws)",
               "int32[2] last = {4, 4}, int32 total = {5}");
  addMicrosoft("a token after sequences of two lengths", step(2, 1, 6), "y, nk, nv",
               grouped + ", do_rotary = 1, rotary_interleaved = 1>" + cached + ", wc, ws)",
               "int32[2] last = {6, 3}, int32 total = {7}");
  addMicrosoft("a cache with room, and a window", step(1, 3, 10), "y, nk, nv",
               grouped + ", local_window_size = 3, softcap = 0.5>" + cached + ")",
               "int32[1] last = {6}, int32 total = {7}");
  addMicrosoft("sinks, a bias and positions", step(1, 2, 3) + ", float[1,4,2,5] r, float[4] wk", "y, nk, nv",
               grouped + ", do_rotary = 1>" + cached + ", wc, ws, p, r, wk)",
               "int32[1] last = {4}, int32 total = {5}, int64[1,2] p = {9, 2}");
  addMicrosoft("packed heads", "float[1,4,128] x" + angles, "y, nk, nv",
               grouped + R"(, do_rotary = 1, smooth_softmax = 1>(x, "", "", "", "", last, total, wc, ws))",
               "int32[1] last = {3}, int32 total = {4}");
}

}  // namespace

class ExportsTest : public QObject {
  Q_OBJECT

 private slots:
  static void agreesWithOnnxRuntime_data() {
    QTest::addColumn<std::string>("inputs");
    QTest::addColumn<std::string>("outputs");
    QTest::addColumn<std::string>("rest");
    QTest::addColumn<double>("tolerance");
    addQuantizedRows();
    addFusedRows();
    addAttentionRows();
  }

  static void agreesWithOnnxRuntime() {
    QFETCH(std::string, inputs);
    QFETCH(std::string, outputs);
    QFETCH(std::string, rest);
    QFETCH(double, tolerance);
    if (!OnnxRuntimeSession::isAvailable()) QSKIP("ONNX Runtime is not installed");
    const Model model = exportedModel(inputs, outputs, rest);
    requireRunnable(model);
    const std::vector<Tensor> given = fullRangeInputs(*model.graph);
    const std::vector<Tensor> want = peerResults(model, given);

    QCOMPARE_LE(relativeError(evaluateModel(model, given), want), tolerance);
    for (const Target& target : {avx2, avx512})
      QCOMPARE_LE(relativeError(runPlan(makePlan(model, {}, target), given), want), tolerance);
  }

  static void productsGetPackedWeights_data() {
    QTest::addColumn<std::string>("inputs");
    QTest::addColumn<std::string>("call");
    QTest::addColumn<int>("products");
    const auto add = [](const char* name, const std::string& inputs, const std::string& call, int products) {
      QTest::newRow(name) << inputs << call << products;
    };
    add("a long sum of bytes", "uint8[7,600] x, int8[600,32] w", "MatMulInteger(x, w)", 1);
    add("bytes in a window", "uint8[1,96,8,8] x, int8[32,96,3,3] w", "ConvInteger<pads = [1,1,1,1]>(x, w)", 1);
    add("4 bits", "float16[3,64] x, uint8[32,2,16] w, float16[64] wp, uint8[32] wz",
        "com.microsoft.MatMulNBits<K = 64, N = 32, block_size = 32>(x, w, wp, wz)", 1);
    add("a projection", "float[1,9,16] x, float[16,48] w", "com.microsoft.Attention<num_heads = 2>(x, w)", 1);
  }

  static void productsGetPackedWeights() {
    QFETCH(std::string, inputs);
    QFETCH(std::string, call);
    QFETCH(int, products);
    const PlanPtr plan = makePlan(exportedModel(inputs, "y", "{ y = " + call + "}"), {}, avx2);
    QCOMPARE(std::ranges::count_if(plan->schedule->kernels,
                                   [](const Kernel& launch) {
                                     const auto* product = std::get_if<Contraction>(&launch.work);
                                     return product && product->packedAhead;
                                   }),
             products);
  }

  /// What is out of range wraps, in generated code as in the evaluator.
  static void castsWrap() {
    std::vector<float> values{NAN, INFINITY, -INFINITY};
    for (const float size : {0.9F, 127.5F, 300.7F, 70000.2F, 0x1p31F, 0x1.8p31F, 0x1.004p40F, 0x1p63F})
      values.append_range(std::array{size, -size});
    const std::array given{Tensor::ofFloats({std::ssize(values)}, values)};
    const Model model = exportedModel("float[19] x", "a, b, c, d",
                                      "{ a = Cast<to = 2>(x) b = Cast<to = 5>(x) c = Cast<to = 6>(x) wide = Cast<to = "
                                      "11>(x) d = Cast<to = 12>(wide) }");
    QCOMPARE(relativeError(runPlan(makePlan(model, {}, avx2), given), evaluateModel(model, given)), 0.0);
  }

  static void followsNamedSizes() {
    const Model model = exportedModel(
        "float[batch,step,128] x, float[batch,2,past,16] pk, float[batch,2,past,16] pv, int32[batch] last, "
        "int64[batch,total] mask",
        "y, nk, nv", R"({ sizes = Shape<start = 1>(mask) total = Cast<to = 6>(sizes)
          y, nk, nv = com.microsoft.GroupQueryAttention<num_heads = 4, kv_num_heads = 2>(x, "", "", pk, pv, last, total) })");
    const Graph& graph = *model.graph;
    QCOMPARE(graph.values[graph.outputs[0]].type.toString(), "float32[batch, step, 64]");
    const Model bound = specialize(model, {{"x", {2, 3, 128}}, {"pk", {2, 2, 4, 16}}, {"mask", {2, 7}}});
    QCOMPARE(bound.graph->values[graph.outputs[1]].type.toString(), "float32[2, 2, 7, 16]");
    QCOMPARE(costOf(bound).macs, 2 * 4 * 3 * 7 * (16 + 16));
  }
};

FUSESCOPE_TEST(ExportsTest)

}  // namespace fusescope::test

#include "exports_test.moc"
