// Narrow types, strings and containers.

#include <QTest>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "model/lowering.h"
#include "model/narrow.h"
#include "model/numeric.h"
#include "model/onnx_file.h"
#include "model/value_file.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"

namespace fusescope::test {
namespace {

using Texts = std::vector<std::string>;

/// "string[2] a|b", or "sequence(int64[1] 5; int64[] 7)"
std::string spelled(const Tensor& tensor) {
  if (tensor.container()) {
    const std::string kind = tensor.container() == Container::Sequence ? "sequence" : "optional";
    return (tensor.container() == Container::Map ? "map" : kind) + "(" + joined(tensor.items(), "; ", spelled) + ")";
  }
  if (tensor.type() == ElementType::String)
    return tensor.describe() + " " + joined(tensor.toStrings(), "|", std::identity());
  return tensor.describe() + " " + joined(tensor.toDoubles(), "|", [](double value) { return formatted("{}", value); });
}

Model typedModel(std::string_view graph) { return modelOf(formatted("g {}", graph), 24); }

}  // namespace

class TypesTest : public QObject {
  Q_OBJECT

 private slots:
  static void narrowFloatsRoundToTheNearest_data() {
    QTest::addColumn<ElementType>("type");
    QTest::addColumn<double>("least");
    QTest::addColumn<double>("largest");
    QTest::newRow("e4m3fn") << ElementType::Float8E4M3FN << 0x1p-9 << 448.0;
    QTest::newRow("e4m3fnuz") << ElementType::Float8E4M3FNUZ << 0x1p-10 << 240.0;
    QTest::newRow("e5m2") << ElementType::Float8E5M2 << 0x1p-16 << 57344.0;
    QTest::newRow("e5m2fnuz") << ElementType::Float8E5M2FNUZ << 0x1p-17 << 57344.0;
    QTest::newRow("e2m1") << ElementType::Float4E2M1 << 0.5 << 6.0;
  }

  /// The kernel IR works on a float's bits, and the host searches the codes.
  static void narrowFloatsRoundToTheNearest() {
    QFETCH(ElementType, type);
    QFETCH(double, least);
    QFETCH(double, largest);
    QCOMPARE(valueOfCode(type, 1), least);
    QCOMPARE(roundedTo(type, 1e9), largest);
    std::vector<float> values{std::numeric_limits<float>::quiet_NaN(), INFINITY, -INFINITY};
    for (int code = 0; code < formatOf(type).largest; ++code) {
      const auto halfway = static_cast<float>(std::midpoint(valueOfCode(type, code), valueOfCode(type, code + 1)));
      for (const float value : {static_cast<float>(valueOfCode(type, code)), halfway, std::nextafter(halfway, 0.0F),
                                std::nextafter(halfway, INFINITY)}) {
        values.append_range(std::array{value, -value});
      }
    }
    const Tensor x = Tensor::ofFloats({std::ssize(values)}, values);
    const Model model = typedModel(
        formatted("(float[n] x) => (y, z) {{ y = Cast<to = {}>(x) z = Cast<to = 1>(y) }}", std::to_underlying(type)));
    const std::vector<Tensor> results = evaluateModel(model, std::array{x});
    const Tensor want = tensorOfReals(type, x.extents(), x.toDoubles());
    QCOMPARE(results[0].describe(), want.describe());
    QVERIFY(std::ranges::equal(results[0].bytes(), want.bytes()));
    QCOMPARE(spelled(results[1]), spelled(tensorOfReals(ElementType::Float32, x.extents(), want.toDoubles())));
  }

  static void computes_data() {
    QTest::addColumn<std::string>("graph");
    QTest::addColumn<std::string>("want");
    const auto add = [](const char* name, const std::string& constants, const std::string& nodes,
                        const std::string& want) {
      QTest::newRow(name) << "() => (y) <" + constants + "> {" + nodes + "}" << want;
    };
    const std::string powers = "float[5] x = {0.3, 1.0, 1.5, 1.4, 0.0}";
    const std::string small = formatted("{}", 0x1p-127);
    add("powers of two, up", powers, "y = Cast<to = 24>(x)", "float8e8m0[5] 0.5|1|2|2|" + small);
    add("down", powers, R"(y = Cast<to = 24, round_mode = "down">(x))", "float8e8m0[5] 0.25|1|1|1|" + small);
    add("nearest", powers, R"(y = Cast<to = 24, round_mode = "nearest", saturate = 0>(x))",
        "float8e8m0[5] 0.25|1|2|1|nan");
    add("no saturation", "float[2] x = {1e6, 3.0}", "h = Cast<to = 19, saturate = 0>(x) y = IsInf(h)", "bool[2] 1|0");
    const std::string odd = "int64[3,1] x = {-8, 7, 9}, int64[4] pads = {0, 0, 0, 2}";
    add("int4 is moved", odd, "n = Cast<to = 22>(x) p = Pad(n, pads) y = Transpose(p)",
        "int4[3, 3] -8|7|-7|0|0|0|0|0|0");
    add("int2 wraps", odd, "y = Cast<to = 26>(x)", "int2[3, 1] 0|-1|1");

    const std::string words = R"(string[2,2] x = {"b", "ä", "", "b c"}, int64[2] i = {1, 0}, string b = {"b"})";
    add("strings are gathered", words, "y = Gather<axis = 1>(x, i)", "string[2, 2] ä|b|b c|");
    add("and compared", words, "e = Equal(x, b) t = Transpose(x) y = Where(e, t, b)", "string[2, 2] b|b|b|b");
    add("and padded", R"(string[1] x = {"a"}, int64[2] p = {1, 1})", "y = Pad(x, p)", "string[3] |a|");
    add("and joined", words, "y = StringConcat(x, b)", "string[2, 2] bb|äb|b|b cb");
    add("and cut", R"(string[2] x = {" a  b c ", ""})", "y, n = StringSplit<maxsplit = 1>(x)", "string[2, 2] a|b c||");
    add("and recased", R"(string[3] x = {"Ärger", "ÜBER", "café"})",
        R"(y = StringNormalizer<case_change_action = "UPPER", stopwords = ["über"]>(x))", "string[2] ÄRGER|CAFÉ");
    add("and matched", words, R"(y = RegexFullMatch<pattern = ".">(x))", "bool[2, 2] 1|1|0|0");
    add("and counted", R"(string[4] x = {"a", "b", "a", "b"})",
        R"(y = TfIdfVectorizer<mode = "TFIDF", min_gram_length = 1, max_gram_length = 2, max_skip_count = 1,)"
        R"( pool_strings = ["b", "a", "a"], ngram_counts = [0, 1], ngram_indexes = [0, 1], weights = [0.25, 3.0]>(x))",
        "float32[2] 0.5|3");
    add("text to floats", R"(string[4] x = {"+1.5e1", "-INF", "NaN", " 3 "})", "y = Cast<to = 1>(x)",
        "float32[4] 15|-inf|nan|3");
    add("large integers through text", "int64[1] x = {-9007199254740993}",
        "s = Cast<to = 8>(x) i = Cast<to = 7>(s) y = Cast<to = 8>(i)", "string[1] -9007199254740993");

    const std::string list = "int64[5] x = {1, 2, 3, 4, 5}, int64 two = {2}, int64 last = {-1}";
    const std::string parts = "s = SplitToSequence(x, two) ";
    add("a short last part", list, parts + "y = Identity(s)", "sequence(int64[2] 1|2; int64[2] 3|4; int64[1] 5)");
    add("moved to the end", list,
        parts +
            "e = SequenceErase(s, last) i = SequenceInsert(e, x, two) "
            "y = ConcatFromSequence<axis = 0>(i)",
        "int64[9] 1|2|3|4|1|2|3|4|5");
    add("stacked strings", words,
        "s = SplitToSequence<keepdims = 0>(x) y = ConcatFromSequence<axis = -1, new_axis = 1>(s)",
        "string[2, 2] b||ä|b c");
    add("an optional", list, parts + "o = Optional(s) g = OptionalGetElement(o) y = SequenceAt(g, last)", "int64[1] 5");
    add("an empty one", list, "o = Optional<type = float[2]>() y = OptionalHasElement(o)", "bool[] 0");
  }

  static void computes() {
    QFETCH(std::string, graph);
    QFETCH(std::string, want);
    QCOMPARE(spelled(evaluateModel(typedModel(graph), {}).at(0)), want);
  }

  static void movesComplexNumbers() {
    const std::vector<float> parts{1, 2, 3, 4};
    const Tensor x = Tensor::borrowed(ElementType::Complex64, {2}, std::as_bytes(std::span(parts)), nullptr);
    const Model model = typedModel("(complex64[2] x) => (y) <int64[3] i = {1, 1, 0}> { y = Gather(x, i) }");
    const Tensor y = evaluateModel(model, std::array{x}).at(0);
    QCOMPARE(y.describe(), "complex64[3]");
    QVERIFY(std::ranges::equal(y.as<float>(), std::array{3, 4, 3, 4, 1, 2}));
  }

  static void refuses_data() {
    QTest::addColumn<std::string>("nodes");
    QTest::addColumn<std::string>("cause");
    const auto add = [](const char* name, const std::string& nodes, const std::string& cause) {
      QTest::newRow(name) << nodes << cause;
    };
    add("arithmetic on codes", "n = Cast<to = 17>(x) y = Add(n, n)", "Add #1: the type float8e4m3fn is not supported");
    add("a sequence for a tensor", "s = SequenceConstruct(x) y = Relu(s)",
        "the type sequence of float32 is not supported");
    add("a position past the end", "s = SequenceConstruct(x) y = SequenceAt(s, one)", "has no position 1");
    add("nothing to erase", "s = SequenceEmpty() y = SequenceErase(s)", "has no position -1");
    add("mixed items", "y = SequenceConstruct(x, one)", "it mixes float32 and int64");
    add("an empty optional", "o = Optional<type = float[1]>() y = OptionalGetElement(o)", "'o' is empty");
    add("words for a number", "y = Cast<to = 1>(text)", "'1 2' is not a number");
    add("a bad pattern", R"(y = RegexFullMatch<pattern = "*">(text))", "its pattern is not valid");
    add("too few scales", "y = QuantizeLinear<axis = 0>(three, x)", "'x' has the shape [2], not [3]");
  }

  static void refuses() {
    QFETCH(std::string, nodes);
    QFETCH(std::string, cause);
    const Model model = typedModel(
        R"(() => (y) <float[2] x = {1, 2}, float[3] three = {1, 2, 3}, int64 one = {1}, string text = {"1 2"}> {)" +
        nodes + "}");
    VERIFY_FAILS(evaluateModel(model, {}), cause.c_str());
  }

  static void containersKeepTheirTypesInFiles() {
    const ScratchFolder folder;
    writeModel(typedModel("(optional(seq(float[2])) a, seq(int64) b, map(string, float) c) => (y) { y = Identity(a) }"),
               folder / "model.onnx");
    const Model model = readModel(folder / "model.onnx");
    const Graph& graph = *model.graph;
    const auto typeOf = [&](ValueId id) { return graph.values[id].type.toString(); };
    QCOMPARE(joined(graph.inputs, ", ", typeOf), "optional sequence of float32, sequence of int64, map to float32");
    QCOMPARE(graph.values[graph.outputs[0]].declared.value().toString(), "optional sequence of float32");
  }

  static void valuesAreWrittenAsTheyAreDeclared() {
    using enum Container;
    const ScratchFolder folder;
    const auto reread = [&](const Tensor& tensor, const std::vector<Container>& containers) {
      const TensorType type{tensor.type(), {}, containers};
      writeValueProto(asDeclared(tensor, type), "v", folder / "v.pb");
      return spelled(readValueProto(folder / "v.pb", type).tensor);
    };
    const Tensor numbers = Tensor::ofIntegers({2}, Extents{4, 5});
    const Tensor words = Tensor::ofStrings({2}, Texts{"a", "bc"});
    const Tensor map = Tensor::holding(Map, ElementType::String, {numbers, words});
    QCOMPARE(reread(numbers, {Optional}), "optional(int64[2] 4|5)");
    QCOMPARE(reread(Tensor::holding(Optional, ElementType::Int64, {}), {Optional}), "optional()");
    QCOMPARE(reread(Tensor::holding(Sequence, ElementType::String, {map}), {Sequence, Map}),
             "sequence(map(int64[2] 4|5; string[2] a|bc))");
    QCOMPARE(reread(Tensor::holding(Map, ElementType::Int64, {words, numbers}), {Map}),
             "map(string[2] a|bc; int64[2] 4|5)");

    writeTensorProto(numbers, "v", folder / "v.pb");
    const TensorType sequence{ElementType::Int64, {}, {Sequence}};
    VERIFY_FAILS(readValueProto(folder / "v.pb", sequence), "as sequence of int64");
  }

  static void numPyGetsAWiderType() {
    const ScratchFolder folder;
    writeNpy(tensorOfIntegers(ElementType::Int4, {3}, Extents{-8, 0, 7}), folder / "x.npy");
    QCOMPARE(spelled(readNpy(folder / "x.npy")), "int8[3] -8|0|7");
  }
};

FUSESCOPE_TEST(TypesTest)

}  // namespace fusescope::test

#include "types_test.moc"
