#include <QTest>
#include <cmath>
#include <numeric>
#include <random>
#include <ranges>

#include "model/format/written_file.h"
#include "model/lowering.h"
#include "model/numeric.h"
#include "model/onnx_file.h"
#include "model/system/temporary_folder.h"
#include "optimizer/options.h"
#include "optimizer/precision/channel_means.h"
#include "optimizer/precision/choices.h"
#include "optimizer/precision/constants.h"
#include "optimizer/precision/retyping.h"
#include "optimizer/precision/weights.h"
#include "tests/optimizer/rewriting.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope {

/// From the Recipe's choices to a graph of other types.
class PrecisionTest : public QObject {
  Q_OBJECT

  /// From "precision=fp16 precision-of=Relu=fp32".
  static Recipe recipeOf(const QString& settings) {
    Recipe recipe;
    for (const QString& setting : settings.split(' ', Qt::SkipEmptyParts))
      setOption(recipe, setting.section('=', 0, 0).toStdString(), setting.section('=', 1).toStdString());
    return recipe;
  }

  static Retyped retyped(const Model& model, const QString& settings) {
    return retype(model, model, recipeOf(settings));
  }

  /// "fp16 fp32"
  static QString givenBy(const std::vector<PrecisionDecision>& decisions) {
    return QString::fromStdString(joined(decisions, " ", [](const auto& each) { return nameOf(each.given); }));
  }

  /// With the ranges that the tensors have on the seeded inputs.
  static Recipe calibrated(const Model& model, Recipe recipe) {
    const std::vector<std::string> names = retype(model, model, recipe).rangesWanted;
    Graph graph = *model.graph;
    graph.outputs.clear();
    for (const std::string& name : names)
      graph.outputs.push_back(
          static_cast<ValueId>(std::ranges::find(graph.values, name, &Value::name) - graph.values.begin()));
    graph.link();
    Model tapped = model;
    tapped.graph = std::make_shared<const Graph>(std::move(graph));
    if (names.empty()) return recipe;
    const std::vector<Tensor> tensors = evaluateModel(tapped, test::seededInputs(model));
    for (const auto& [name, tensor] : std::views::zip(names, tensors)) {
      if (tensor.size() == 0) continue;
      const auto [least, most] = std::ranges::minmax(tensor.as<float>());
      recipe.precisions.calibration.ranges[name] = {least, most};
    }
    return recipe;
  }

  /// Of the written file, once it has passed ONNX's checker.
  [[nodiscard]] double errorOf(const Model& changed, const Model& original) const {
    writeModel(changed, m_folder / "model.onnx");
    if (const auto objection = format::checkerObjection(m_folder / "model.onnx")) {
      qWarning("%s", objection->c_str());
      return INFINITY;
    }
    const std::vector<Tensor> inputs = test::seededInputs(original);
    return test::relativeError(evaluateModel(readModel(m_folder / "model.onnx"), inputs),
                               evaluateModel(original, inputs));
  }

  static Model chain() {
    return test::withSeededWeights(test::modelOf(R"(g (float[4,16] x, float[16,16] w) => (float[4,16] y) {
      [mm] a = MatMul(x, w)  [relu] b = Relu(a)  [soft] c = Softmax(b)  [tanh] y = Tanh(c) })"));
  }

  static Model block() {
    return test::withSeededWeights(test::modelOf(R"(
      g (float[1,8,6,6] x, float[8,8,3,3] w1, float[8] b1, float[8,8,1,1] w2, float[8,4] w3) => (float[1,4] y) {
        [first] a = Conv<pads=[1,1,1,1]>(x, w1, b1)  b = Relu(a)  [second] c = Conv(b, w2)  d = Add(b, c)
        e = GlobalAveragePool(d)  f = Flatten(e)  y = MatMul(f, w3) })"));
  }

  TemporaryFolder m_folder;

 private slots:
  void strongerRuleWins_data() {
    QTest::addColumn<QString>("settings");
    QTest::addColumn<QString>("given");
    QTest::addColumn<QString>("ruleOfRelu");
    QTest::newRow("model") << "precision=fp16" << "fp16 fp16 fp16 fp16" << "set for the model";
    QTest::newRow("kept") << "precision=fp16 keep-precision-at=relu" << "fp16 fp32 fp16 fp16" << "kept for this node";
    QTest::newRow("type over kept") << "precision=fp16 keep-precision-at=relu precision-of=relu=bf16"
                                    << "fp16 bf16 fp16 fp16" << "set for every Relu";
    QTest::newRow("node over type") << "precision-of=Relu=bf16 precision-at=fp16@relu" << "fp32 fp16 fp32 fp32"
                                    << "set for this node";
    QTest::newRow("matrix") << "precision=fp16 precision-scope=matrix" << "fp16 fp32 fp32 fp32"
                            << "only convolutions and products are lowered";
    QTest::newRow("mixed") << "precision=fp16 precision-scope=mixed" << "fp16 fp16 fp32 fp32"
                           << "in mixed precision, Relu follows what it reads";
    QTest::newRow("other lists") << "precision=fp16 precision-scope=mixed mix=Relu=keep,Softmax=lower"
                                 << "fp16 fp32 fp16 fp16" << "mixed precision keeps Relu";
  }
  void strongerRuleWins() {
    QFETCH(QString, settings);
    const Retyped result = retyped(chain(), settings);
    QTEST(givenBy(result.decisions), "given");
    QTEST(QString::fromStdString(result.decisions[1].rule), "ruleOfRelu");
    const double error = errorOf(result.model, chain());
    QVERIFY2(error > 1e-6 && error < 0.02, qPrintable(QString::number(error)));
  }

  void namesWhatIsMissing() {
    VERIFY_FAILS(retyped(chain(), "precision-of=Softmaxx=fp32"), "did you mean 'Softmax'");
    VERIFY_FAILS(retyped(chain(), "precision-at=fp16@rellu"), "did you mean 'relu'");
    VERIFY_FAILS(recipeOf("ranges=x=2:1"), "ends before it starts");
    VERIFY_FAILS(rewrite(chain(), recipeOf("input-types=xx=float16")), "no input 'xx'");
  }

  void recipeKeepsEveryChoice() {
    const Recipe recipe = recipeOf(
        "precision=int8 precision-at=fp32@1=relu keep-precision-at=soft keep-precision-of=Exp "
        "ranges=a:0=-0.1:3.3333333:Zb0 input-types=*=float16 mix=Add=keep math-of=Erf=fast sums=narrow "
        "weight-range=reduced");
    QVERIFY(recipeFromJson(toJson(recipe)) == recipe);
  }

  void castsStandOnlyAtBorders() {
    QCOMPARE(test::operatorsOf(retyped(chain(), "precision=fp16").model), "Cast MatMul Relu Softmax Tanh Cast");
    const Model fork =
        test::modelOf("g (float[4] x) => (float[4] y) { a = Exp(x) b = Neg(a) c = Abs(a) y = Add(b, c) }");
    QCOMPARE(test::operatorsOf(retyped(fork, "precision=fp16 precision-of=Exp=fp32").model),
             "Exp Cast Neg Abs Add Cast");
    const Model view = test::modelOf("g (float[2,2] x) => (float[2,2] y) { a = Exp(x) b = Transpose(a) y = Exp(b) }");
    QCOMPARE(test::operatorsOf(retyped(view, "precision=fp16 precision-of=Exp=fp32").model), "Exp Transpose Exp");
  }

  void edgesGetTheirTypes() {
    const Model model =
        rewriteForExport(chain(), recipeOf("precision=fp16 input-types=*=float16 output-types=y=float16")).model;
    QCOMPARE(test::operatorsOf(model), "MatMul Relu Softmax Tanh");
    const Graph& graph = *model.graph;
    QCOMPARE(graph.values[graph.inputs[0]].name + graph.values[graph.inputs[0]].type.toString(), "xfloat16[4, 16]");
    QCOMPARE(graph.values[graph.outputs[0]].name + graph.values[graph.outputs[0]].type.toString(), "yfloat16[4, 16]");
  }

  void constantsKeepTheirJobs_data() {
    QTest::addColumn<QString>("body");
    QTest::addColumn<QString>("warning");
    QTest::newRow("mask")
        << "k = Constant<value_floats=[0.0, -3.4e38, 0.0, 0.0]>() z = Sub(x, x) m = Mul(z, k) y = Add(x, m)"
        << "-3.4e+38 becomes -32752";
    QTest::newRow("epsilon")
        << "k = Constant<value_float=1e-12>() z = Sub(x, x) d = Add(z, k) q = Div(z, d) y = Add(x, q)"
        << "1e-12 becomes 5.9605e-08";
    QTest::newRow("large factor") << "k = Constant<value_float=1e6>() y = Div(x, k)"
                                  << "cannot hold its constant 1e+06";
    QTest::newRow("small factor") << "k = Constant<value_float=1e-9>() y = Mul(x, k)"
                                  << "cannot hold its constant 1e-09";
    QTest::newRow("epsilon of a norm") << "k = Constant<value_floats=[1.0, 1.0, 1.0, 1.0]>() z = Sub(x, x) "
                                          "n = LayerNormalization<epsilon=1e-12>(z, k) y = Add(x, n)"
                                       << "";
  }
  void constantsKeepTheirJobs() {
    QFETCH(QString, body);
    QFETCH(QString, warning);
    const Model model = test::modelOf("g (float[4] x) => (float[4] y) {" + body.toStdString() + "}");
    const Retyped result = retyped(model, "precision=fp16");
    QVERIFY(QString::fromStdString(joined(result.warnings, "\n", std::identity())).contains(warning));
    QCOMPARE_LT(errorOf(result.model, model), 1e-3);
  }

  void halvesRoundAsTheCompilersDo() {
    std::vector<float> values;
    for (std::uint64_t bits = 0; bits <= UINT32_MAX; bits += 0x800 * 31)
      values.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
    const std::vector<double> halves = retyping::convertedConstant(Tensor::ofFloats({std::ssize(values)}, values),
                                                                   ElementType::Float16, retyping::ConstantUse::Number)
                                           .toDoubles();
    for (const auto [value, half] : std::views::zip(values, halves))
      QVERIFY(std::isnan(value) ? std::isnan(half) : half == roundedTo(ElementType::Float16, value));
  }

  void sizesAndPositionsStayExact() {
    const Model model = test::modelOf(R"(g (float[n,4] x, int64[4] at) => (float[n,4] y, int64[n,4] cell) {
      s = Shape<end=1>(x)  n = Cast<to=1>(s)  root = Sqrt(n)  scaled = Div(x, root)
      p = Cast<to=1>(at)  wave = Sin(p)  y = Mul(scaled, wave)
      k = Constant<value_float=4099.0>()  far = Mul(x, k)  low = Floor(far)  cell = Cast<to=7>(low) })");
    const Retyped result = retyped(model, "precision=fp16");
    QCOMPARE(givenBy(result.decisions), "fp32 fp32 fp16 fp32 fp32 fp16 fp32 fp32");
    QCOMPARE(result.decisions[0].remark, "it computes sizes or positions");
  }

  void fusionHidesNoOverflow() {
    const Model norm = test::modelOf(R"(g (float[2,8] x) => (float[2,8] y) {
      k = Constant<value_float=1000.0>()  two = Constant<value_float=2.0>()  e = Constant<value_float=1e-5>()
      big = Mul(x, k)  p = Pow(big, two)  m = ReduceMean<axes=[-1]>(p)  a = Add(m, e)  r = Sqrt(a)  y = Div(big, r) })",
                                     17);
    QVERIFY(test::operatorsOf(rewrite(norm, {}).model).contains("RMSNormalization"));
    const std::vector<Tensor> inputs = test::seededInputs(norm);
    const Model narrow = rewrite(norm, recipeOf("precision=fp16")).model;
    QCOMPARE_GT(test::relativeError(evaluateModel(narrow, inputs), evaluateModel(norm, inputs)), 0.9);
  }

  void bodiesShareNarrowWeights() {
    const Model model =
        test::withSeededWeights(test::modelOf(R"(g (float[2,64] x, bool c, float[64,64] w) => (float[2,64] y) {
      t = Tanh(x)
      y = If(c) <then_branch = a () => (float[2,64] p) { p = MatMul(t, w) },
                 else_branch = b () => (float[2,64] q) { r = Neg(t) q = MatMul(r, w) }> })"),
                                2);
    for (const auto& [settings, mostBytes] : {std::pair("precision=fp16", 10'000), {"precision=int8", 7'000}}) {
      QCOMPARE_LT(errorOf(retyped(model, settings).model, model), 0.02);
      QCOMPARE_LT(format::bytesOnDisk(m_folder / "model.onnx"), mostBytes);
    }
  }

  void wideningUndoesTheRounding() {
    const Model half = retyped(chain(), "precision=fp16").model;
    const Model wide = widened(half);
    for (const Value& value : wide.graph->values) QCOMPARE(value.type.element, ElementType::Float32);
    QCOMPARE_LT(errorOf(wide, chain()), errorOf(half, chain()));
  }

  void twinsReadExactInputs() {
    const Retyped result = retype(chain(), chain(), recipeOf("precision=fp16"), Feeding::Exact);
    QCOMPARE(errorOf(result.model, chain()), 0.0);
    QCOMPARE(givenBy(result.decisions), "fp16 fp16 fp16 fp16");
    const Graph& graph = *result.model.graph;
    const Value& twin = *std::ranges::find(graph.values, result.counterparts.at("c"), &Value::name);
    QCOMPARE(twin.type.element, ElementType::Float16);
    const Node& cast = graph.nodes[graph.values[graph.nodes[twin.producer].inputs[0]].producer];
    QCOMPARE(graph.values[cast.inputs[0]].name, "b");
  }

  void integersTakeTheirForm_data() {
    QTest::addColumn<QString>("settings");
    QTest::addColumn<QString>("operators");
    QTest::addColumn<double>("mostError");
    QTest::newRow("static")
        << "precision=int8"
        << "Q DQ DQ DQ Conv Relu Q DQ DQ Conv Q DQ Add Q DQ GlobalAveragePool Q DQ Flatten Q DQ DQ MatMul" << 0.02;
    QTest::newRow("one node kept")
        << "precision=int8 precision-at=fp32@first"
        << "Conv Relu Q DQ DQ Conv Q DQ Add Q DQ GlobalAveragePool Q DQ Flatten Q DQ DQ MatMul" << 0.02;
    QTest::newRow("dynamic") << "precision-of=MatMul=int8 precision-at=int8@first scales=dynamic"
                             << "DynamicQ Mul ConvInteger Cast Mul Add Relu Conv Add GlobalAveragePool Flatten "
                                "DynamicQ Mul MatMulInteger Cast Mul"
                             << 0.02;
    QTest::newRow("weights") << "precision=int8-weights"
                             << "DQ Conv Relu DQ Conv Add GlobalAveragePool Flatten DQ MatMul" << 0.01;
    QTest::newRow("blocks") << "precision=int4-weights block-size=4"
                            << "DQ Conv Relu DQ Conv Add GlobalAveragePool Flatten DQ MatMul" << 0.15;
  }
  void integersTakeTheirForm() {
    QFETCH(QString, settings);
    QFETCH(double, mostError);
    const Model model = block();
    const Model result = retype(model, model, calibrated(model, recipeOf(settings))).model;
    QTEST(test::operatorsOf(result).replace("DequantizeLinear", "DQ").replace("QuantizeLinear", "Q"), "operators");
    QCOMPARE_LT(errorOf(result, model), mostError);
  }

  void residualSumNeedsOnlyTheRangeAfterItsRelu() {
    const Model model =
        test::withSeededWeights(test::modelOf(R"(g (float[1,4,3,3] x, float[4,4,1,1] w) => (float[1,4,3,3] y) {
      a = Conv(x, w)  sum = Add(a, x)  b = Relu(sum)  y = Conv(b, w) })"));
    const Recipe recipe = calibrated(model, recipeOf("precision=int8"));
    QVERIFY(!recipe.precisions.calibration.ranges.contains("sum"));
    QCOMPARE(givenBy(retype(model, model, recipe).decisions), "int8 int8 int8 int8");
  }

  void opsetMovesOnlyAsFarAsAllowed() {
    const QString settings = "precision=int4-weights block-size=4";
    QCOMPARE(retyped(chain(), settings).model.opset(), 21);
    const Retyped held = retyped(chain(), settings + " opset=18");
    QCOMPARE(held.model.opset(), 18);
    QCOMPARE(held.decisions[0].given, Precision::Int8Weights);
    QCOMPARE(held.decisions[0].remark, "int4 needs opset 21");
  }

  void tensorRtGetsNoZeroPoints() {
    const Model model = block();
    const Model result = retype(model, model, calibrated(model, recipeOf("precision=int8 target=tensorrt"))).model;
    QVERIFY(test::operatorsOf(result).startsWith("QuantizeLinear"));
    for (const Node& node : result.graph->nodes) {
      if (!node.op.ends_with("uantizeLinear")) continue;
      const Tensor& zero = *result.graph->values[node.inputs[2]].constant();
      QCOMPARE(zero.type(), ElementType::Int8);
      QCOMPARE(std::ranges::count(zero.toIntegers(), 0), zero.size());
    }
    QCOMPARE_LT(errorOf(result, model), 0.03);
  }

  void tablesAndTiedLayersAreQuantized() {
    const Model model =
        test::withSeededWeights(test::modelOf(R"(g (int64[3] ids, float[256,64] table) => (float[3,256] y) {
      rows = Gather(table, ids)  t = Transpose(table)  y = MatMul(rows, t) })"));
    const Retyped result = retyped(model, "precision=int8");
    QCOMPARE(givenBy(result.decisions), "int8 int8");
    QCOMPARE_LT(errorOf(result.model, model), 0.02);
    QCOMPARE_LT(format::bytesOnDisk(m_folder / "model.onnx"), 0.6 * 4 * 256 * 64);
  }

  void roundingErrorsOfAChannelCancel() {
    const Tensor weights = test::seededTensor(ElementType::Float32, {8, 512}, 3);
    const retyping::QuantizedWeights made = retyping::quantizeWeights(weights, {.largestCode = 64});
    const std::vector<double> codes = made.codes.toDoubles();
    for (std::size_t channel = 0; channel < 8; ++channel) {
      double sum = 0;
      for (std::size_t i = channel * 512; i < (channel + 1) * 512; ++i) {
        const double error = codes[i] - (weights.as<float>()[i] / made.scales.as<float>()[channel]);
        QVERIFY(std::abs(error) < 0.75 && std::abs(codes[i]) <= 64);
        sum += error;
      }
      QCOMPARE_LT(std::abs(sum), 0.501);
    }
  }

  void meansOfChannelsSteerTheRounding() {
    const Model model = test::withSeededWeights(
        test::modelOf("g (float[1,64,4,4] x, float[8,32,3,3] w) => (float[1,8,2,2] y) { y = Conv<group=2>(x, w) }"));
    std::vector<float> values;
    for (const double mean : test::seededTensor(ElementType::Float32, {64}, 5).toDoubles())
      values.append_range(std::views::repeat(static_cast<float>(mean), 16));
    const std::vector input{Tensor::ofFloats({1, 64, 4, 4}, values)};
    QCOMPARE(retyped(model, "precision=int8").channelAxes.at("x"), 1);
    ChannelMeans means;
    means.add(values, input[0].extents(), 1);
    const auto errorWith = [&](const std::string& letters) {
      const Retyped result = retyped(model, "precision=int8-weights ranges=x=-1:1:" + QString::fromStdString(letters));
      return test::relativeError(evaluateModel(result.model, input), evaluateModel(model, input));
    };
    QCOMPARE_LT(errorWith(means.letters()), errorWith("") / 4);
  }

  void randomChoicesGiveValidFiles() {
    for (std::uint64_t seed = 1; seed <= 60; ++seed) {
      const std::string text = test::randomGraph(seed);
      const Model model = test::modelOf(text);
      std::mt19937_64 random(seed);
      const auto anyPrecision = [&] { return std::string(precisionNames()[random() % precisionNames().size()]); };
      Recipe recipe = recipeOf(seed % 2 == 0 ? "scales=static" : "block-size=2");
      recipe.precisions.types.all = anyPrecision();
      for (const Node& node : model.graph->nodes) {
        if (random() % 4 == 0) chooseFor(recipe.precisions.types.byNode, anyPrecision(), model, node.origins);
      }
      recipe = calibrated(model, recipe);
      const Retyped result = retype(model, model, recipe);
      const bool isCoarse = std::ranges::any_of(result.decisions, [](const PrecisionDecision& each) {
        return each.given != Precision::Fp32 && each.given != Precision::Fp16;
      });
      const double error = errorOf(result.model, model);
      QVERIFY2(error < (isCoarse ? 0.3 : 0.02),
               formatted("seed {}: {}\n{}\n{}", seed, error, text, toJson(recipe)).c_str());
      QCOMPARE(errorOf(retype(model, model, recipe, Feeding::Exact).model, model), 0.0);
    }
  }
};

FUSESCOPE_TEST(PrecisionTest)

}  // namespace fusescope

#include "precision_test.moc"
