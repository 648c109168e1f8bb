#include "optimizer/importers/described_operators.h"

#include <QTest>

#include "model/lowering.h"
#include "model/onnx_file.h"
#include "model/system/files.h"
#include "model/system/temporary_folder.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope {
namespace {

/// `more` goes on after the keys that all tensors have.
std::string tensorText(std::string_view shape, std::string_view format = "ND", std::string_view type = "float",
                       std::string_view more = "") {
  return formatted(R"({{"format": "{}", "type": "{}", "shape": [{}]{}}})", format, type, shape, more);
}

std::string attributeText(std::string_view name, std::string_view type, std::string_view value) {
  return formatted(R"({{"name": "{}", "type": "{}", "value": {}}})", name, type, value);
}

std::string operatorText(std::string_view op, const std::vector<std::string>& inputs, const std::string& outputs,
                         const std::vector<std::string>& attributes = {}) {
  return formatted(R"({{"op": "{}", "input_desc": [{}], "output_desc": [{}], "attr": [{}]}})", op,
                   joined(inputs, ", ", std::identity()), outputs, joined(attributes, ", ", std::identity()));
}

std::string constantText(std::string_view shape, std::string_view values) {
  return tensorText(shape, "ND", "int32", formatted(R"(, "is_const": true, "const_value": [{}])", values));
}

}  // namespace

class DescribedOperatorsTest : public QObject {
  Q_OBJECT

  DescribedModel described(const std::string& operators) {
    writeFile(m_file, "\xef\xbb\xbf\r\n[" + operators + "]\r\n");
    return writeDescribedModel(m_file);
  }

  TemporaryFolder m_folder;
  std::filesystem::path m_file = m_folder / "my öps.json";

 private slots:
  void computesWhatOnnxDoes_data() {
    QTest::addColumn<QByteArray>("description");
    QTest::addColumn<QByteArray>("graph");  // whose inputs go on with the weights
    const auto row = [](const char* name, const std::string& description, const char* graph) {
      QTest::newRow(name) << QByteArray::fromStdString(description) << QByteArray(graph);
    };
    const auto list = [](const char* name, const char* value) { return attributeText(name, "list_int", value); };
    row("channels last, with uneven strides and pads",
        operatorText("Conv2D", {tensorText("1,7,6,4", "NHWC"), tensorText("3,2,2,6", "HWCN"), tensorText("6")},
                     tensorText("1,3,8,6", "NHWC"),
                     {list("strides", "[1,2,1,1]"), list("pads", "[1,0,2,1]"), attributeText("groups", "int", "2")}),
        R"(g (float[1,7,6,4] x, float[3,2,2,6] w, float[6] b) => (float[] y) {
          i = Transpose<perm=[0,3,1,2]>(x)  f = Transpose<perm=[3,2,0,1]>(w)
          c = Conv<strides=[2,1], pads=[1,2,0,1], group=2>(i, f, b)  y = Transpose<perm=[0,2,3,1]>(c) })");
    row("depthwise",
        operatorText("DepthwiseConv2D", {tensorText("1,3,5,5", "NCHW"), tensorText("1,3,3,3", "NCHW")},
                     tensorText("1,3,5,5", "NCHW"), {attributeText("padding", "string", R"("SAME")")}),
        R"(g (float[1,3,5,5] x, float[1,3,3,3] w) => (float[] y) {
          f = Transpose<perm=[1,0,2,3]>(w)  y = Conv<pads=[1,1,1,1], group=3>(x, f) })");
    row("transposed, after the sizes of its result",
        operatorText("Conv2DTranspose", {constantText("4", "1,2,6,6"), tensorText("1,4,3,3"), tensorText("4,2,2,2")},
                     tensorText("1,2,6,6"), {list("strides", "[1,1,2,2]")}),
        "g (float[1,4,3,3] x, float[4,2,2,2] w) => (float[] y) { y = ConvTranspose<strides=[2,2]>(x, w) }");
    row("a product with a bias",
        operatorText("MatMulV2", {tensorText("3,5"), tensorText("4,5"), tensorText("4")}, tensorText("3,4"),
                     {attributeText("transpose_x2", "bool", "true")}),
        "g (float[3,5] x, float[4,5] w, float[4] b) => (float[] y) { y = Gemm<transB=1>(x, w, b) }");
    row("products of two inputs",
        operatorText("BatchMatMulV2", {tensorText("2,5,3"), tensorText("2,5,4")}, tensorText("2,3,4"),
                     {attributeText("adj_x1", "bool", "true")}),
        "g (float[2,5,3] a, float[2,5,4] b) => (float[] y) { t = Transpose<perm=[0,2,1]>(a)  y = MatMul(t, b) }");
    row("fully connected",
        operatorText("FullyConnection", {tensorText("2,3,2,2"), tensorText("5,12")}, tensorText("2,5,1,1")),
        R"(g (float[2,3,2,2] x, float[5,12] w) => (float[] y) <int64[2] a = {2, 3}> {
          f = Flatten(x)  p = Gemm<transB=1>(f, w)  y = Unsqueeze(p, a) })");
    row("pooling",
        operatorText("MaxPoolV3", {tensorText("1,2,6,5", "NCHW")}, tensorText("1,2,2,4", "NCHW"),
                     {list("ksize", "[1,1,3,2]"), list("strides", "[1,1,2,1]")}),
        "g (float[1,2,6,5] x) => (float[] y) { y = MaxPool<kernel_shape=[3,2], strides=[2,1]>(x) }");
    row("pooling by its mode",
        operatorText("Pooling", {tensorText("1,2,3,3")}, tensorText("1,2,1,1"),
                     {attributeText("mode", "int", "1"), attributeText("global_pooling", "bool", "true")}),
        "g (float[1,2,3,3] x) => (float[] y) { y = GlobalAveragePool(x) }");
    row("a layer norm",
        operatorText("LayerNorm", {tensorText("2,6"), tensorText("6"), tensorText("6")}, tensorText("2,6"),
                     {attributeText("begin_norm_axis", "int", "1"), attributeText("epsilon", "float", "0.5")}),
        "g (float[2,6] x, float[6] s, float[6] b) => (float[] y) { y = LayerNormalization<epsilon=0.5>(x, s, b) }");
    row("a batch norm",
        operatorText("BNInfer",
                     {tensorText("1,2,3,3"), tensorText("2"), tensorText("2"), tensorText("2"), tensorText("2")},
                     tensorText("1,2,3,3")),
        R"(g (float[1,2,3,3] x, float[2] s, float[2] b, float[2] m, float[2] v) => (float[] y) {
          y = BatchNormalization<epsilon=0.0001>(x, s, b, m, v) })");
    row("softmax", operatorText("SoftmaxV2", {tensorText("3,4")}, tensorText("3,4"), {list("axes", "[0]")}),
        "g (float[3,4] x) => (float[] y) { y = Softmax<axis=0>(x) }");
    row("an axis as an input, and a result of another type",
        operatorText("ArgMaxV2", {tensorText("3,9"), constantText("1", "1")}, tensorText("3", "ND", "INT32")),
        "g (float[3,9] x) => (int32[] y) { a = ArgMax<axis=1, keepdims=0>(x)  y = Cast<to=6>(a) }");
    row("a reduction", operatorText("ReduceMeanD", {tensorText("3,4")}, tensorText("4"), {list("axes", "[0]")}),
        "g (float[3,4] x, int64[1] a) => (float[] y) { y = ReduceMean<keepdims=0>(x, a) }");
    row("a bias for channels",
        operatorText("BiasAdd", {tensorText("1,2,2,2", "NCHW"), tensorText("2")}, tensorText("1,2,2,2")),
        "g (float[1,2,2,2] x, float[2] b) => (float[] y) <int64[2] a = {1, 2}> { u = Unsqueeze(b, a)  y = Add(x, u) }");
    row("an attribute of another name",
        operatorText("LeakyRelu", {tensorText("9")}, tensorText("9"),
                     {attributeText("negative_slope", "float", "0.3")}),
        "g (float[9] x) => (float[] y) { y = LeakyRelu<alpha=0.3>(x) }");
    row("a format of the device's",
        operatorText(
            "ConcatD",
            {tensorText("1,1,16,16", "FRACTAL_NZ", "half", R"(, "origin_format": "ND", "origin_shape": [2,3])"),
             tensorText("2,1", "ND", "fp16")},
            tensorText("2,4", "ND", "float16"), {attributeText("concat_dim", "int", "1")}),
        "g (float16[2,3] a, float16[2,1] b) => (float16[] y) { y = Concat<axis=1>(a, b) }");
  }
  void computesWhatOnnxDoes() {
    QFETCH(const QByteArray, description);
    QFETCH(const QByteArray, graph);
    const DescribedModel made = described(description.toStdString());
    QCOMPARE(joined(made.warnings, "\n", std::identity()), "");
    const Model model = readModel(made.file);
    const Model want = test::modelOf(graph.toStdString());
    const std::vector<Tensor> inputs = test::seededInputs(model);
    std::vector<Tensor> withWeights = inputs;
    for (const Value& value : model.graph->values) {
      if (withWeights.size() == want.graph->inputs.size()) break;
      const TensorType& next = want.graph->values[want.graph->inputs[withWeights.size()]].type;
      if (value.weight && value.type.toString() == next.toString()) withWeights.push_back(*value.weight);
    }
    QCOMPARE_LT(test::relativeError(evaluateModel(model, inputs), evaluateModel(want, withWeights)), 1e-5);
  }

  void operatorsStandSideBySideWithTheirRanges() {
    const std::string open = tensorText("-1,8,-1", "ND", "float", R"(, "shape_range": [[2, 16], [4, -1]])");
    const std::string sum = operatorText("AddCustom", {open, open}, open, {attributeText("speed", "int", "3")});
    const DescribedModel made = described(sum + "," + sum);
    QVERIFY(describesOperators(m_file) && !describesOperators(made.file));
    QCOMPARE(made.warnings.at(0), "'AddCustom' is taken for Add");
    QVERIFY(made.warnings.at(1).starts_with("'speed'"));
    const Model model = readModel(made.file);
    const auto typeOf = [&](ValueId id) { return model.graph->values[id].type.toString(); };
    QCOMPARE(joined(model.graph->outputs, " ", typeOf),
             "float32[AddCustom_size0, 8, AddCustom_size2] float32[AddCustom_2_size0, 8, AddCustom_2_size2]");

    const OpenShape own{"AddCustom_x0", {{3, 4}, {8, 8}, {}}};
    Recipe recipe{.shaping = {.open = {own}}};
    made.addRangesTo(recipe);
    QCOMPARE(recipe.shaping.open.size(), 4);
    QVERIFY(recipe.shaping.open[0] == own);
    QVERIFY(recipe.shaping.open[3] == (OpenShape{"AddCustom_2_x1", {{2, 16}, {8, 8}, {.least = 4}}}));
  }

  void rejectsBadDescriptions_data() {
    QTest::addColumn<QByteArray>("description");
    QTest::addColumn<QString>("cause");
    const auto row = [](const char* cause, const std::string& description) {
      QTest::newRow(cause) << QByteArray::fromStdString(description) << cause;
    };
    const auto relu = [](const std::string& input) { return operatorText("Relu", {input}, tensorText("4")); };
    row("not of the form", "");
    row("not JSON", "{");
    row("operator 2: it has no 'input_desc'", relu(tensorText("4")) + R"(, {"op": "Relu"})");
    row("did you mean 'Relu'", operatorText("Rellu", {tensorText("4")}, tensorText("4")));
    row("item 1 of 'input_desc': 'real' is not one of", relu(tensorText("4", "ND", "real")));
    row("is not a shape", relu(tensorText("4,-3")));
    row("not a whole number", relu(tensorText("1e30")));
    row("would not fit", relu(tensorText("2000000000,2000000000")));
    row("one pair for each -1", relu(tensorText("-1,-1", "ND", "float", R"(, "shape_range": [[1, 2]])")));
    row("holds no size", relu(tensorText("-1", "ND", "float", R"(, "shape_range": [[5, 2]])")));
    row("which has 1 number", relu(constantText("4", "1")));
    row("its result is [5], but 'output_desc' has [4]", relu(tensorText("5")));
    row("needs a 'const_value'", operatorText("ArgMaxV2", {tensorText("4"), tensorText("1")}, tensorText("1")));
    row("operator 1, 'Add': Add 'Add'", operatorText("Add", {tensorText("4"), tensorText("5")}, tensorText("4")));
    row("needs item 2", operatorText("Conv2D", {tensorText("1,1,4,4")}, tensorText("4")));
    row("origin_format",
        operatorText("Conv2D", {tensorText("1,1,4,4,16", "NC1HWC0"), tensorText("1,1,1,1")}, tensorText("4")));
    row("elements in all", operatorText("MatMul", {tensorText("1,99999"), tensorText("99999,99999")}, tensorText("4")));
  }
  void rejectsBadDescriptions() {
    QFETCH(const QByteArray, description);
    QFETCH(const QString, cause);
    VERIFY_FAILS(described(description.toStdString()), cause);
  }
};

FUSESCOPE_TEST(DescribedOperatorsTest)

}  // namespace fusescope

#include "described_operators_test.moc"
