#include <QRegularExpression>
#include <QTest>
#include <algorithm>
#include <cmath>

#include "model/gradients/rule.h"
#include "model/lowering.h"
#include "model/numeric.h"
#include "optimizer/rewrite/rewrite.h"
#include "tests/backends/vulkan_bench.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope::test {
namespace {

/// A graph from `x` to `y`. As `x` is the data plus a weight, its gradient is checked like the weights'.
struct GradientCase {
  const char* name;
  const char* shape;    ///< of x
  const char* weights;  ///< each with a comma before it
  const char* body;
  const char* loss = "mse";
  int opset = 18;

  [[nodiscard]] QString text() const {
    return QString("g (float[%1] data, float[%1] shift %2) => (float[] y) { x = Add(data, shift)  %3 }")
        .arg(shape, weights, body);
  }
};

const std::vector<GradientCase>& gradientCases() {
  static const std::vector<GradientCase> cases{
      {"arithmetic with broadcasts", "2,3,4", ", float[4] a, float[3,1] b, float c",
       "p = Mul(x, a)  q = Sub(b, p)  r = Sum(q, x, c)  y = Neg(r)"},
      {"quotients", "2,3,4", ", float[3,1] a", "e = Exp(a)  p = Div(x, e)  f = Exp(x)  y = Div(p, f)"},
      {"roots and powers", "2,5", "",
       "e = Exp(x)  r = Sqrt(e)  s = Add(r, e)  l = Log(s)  k = Constant<value=float{3}>()  y = Pow(l, k)"},
      {"smooth activations", "2,5", "", "s = Sigmoid(x)  t = Tanh(x)  e = Erf(x)  y = Sum(s, t, e)"},
      {"Relu and LeakyRelu", "3,7", "", "r = Relu(x)  l = LeakyRelu<alpha=0.3>(x)  y = Add(r, l)"},
      {"Clip", "3,7", "",
       "low = Constant<value=float{-0.5}>()  high = Constant<value=float{0.7}>()"
       "a = Clip(x, low, high)  b = Clip(x, low)  c = Clip(x, , high)  y = Sum(a, b, c)"},
      {"hard activations", "4,9", "",
       "k = Constant<value=float{3}>()  p = Mul(x, k)  s = HardSigmoid(p)  h = HardSwish(p)  y = Add(s, h)"},
      {"copies", "2,3", "", "i = Identity(x)  d = Dropout(i)  y = Cast<to=11>(d)"},
      {"views", "2,3,4", ", float[4,6] a",
       "t = Transpose<perm=[2,0,1]>(x)  f = Flatten(t)  p = Mul(f, a)  zero = Constant<value_ints=[0]>()"
       "u = Unsqueeze(p, zero)  s = Squeeze(u, zero)  to = Constant<value_ints=[3,8]>()  r = Reshape(s, to)"
       "y = Transpose(r)"},
      {"Expand", "2,1,4", "", "to = Constant<value_ints=[3,2,5,4]>()  y = Expand(x, to)"},
      {"Concat", "2,3,4", ", float[2,2,4] a", "t = Tanh(x)  y = Concat<axis=-2>(x, a, t)"},
      {"two weights with one gradient", "2,3", ", float[2,3] a, float[2,3] b", "y = Sum(x, a, b)"},
      {"Gemm", "5,6", ", float[7,6] w, float[7] b", "y = Gemm<transB=1, alpha=0.5, beta=2.0>(x, w, b)"},
      {"Gemm of a transpose", "6,5", ", float[6,7] w", "y = Gemm<transA=1>(x, w)"},
      {"MatMul with a shared matrix", "2,5,6", ", float[6,4] w", "y = MatMul(x, w)"},
      {"MatMul of batches", "2,1,5,6", ", float[3,6,4] w", "y = MatMul(x, w)"},
      {"MatMul of vectors", "2,5,6", ", float[6] v, float[2] u", "p = MatMul(x, v)  y = MatMul(u, p)"},
      {"BatchNormalization after a Conv", "2,3,4,4", ", float[4,3,1,1] w, float[4] g, float[4] b, float[4] m",
       "v = Constant<value=float[4]{0.5, 1, 2, 3}>()  c = Conv(x, w)  y = BatchNormalization(c, g, b, m, v)"},
      {"LayerNormalization", "2,3,5", ", float[5] g, float[5] b", "y = LayerNormalization(x, g, b)"},
      {"softmaxes", "2,3,5", "", "s = Softmax<axis=1>(x)  l = LogSoftmax(x)  y = Add(s, l)"},
      {"reductions", "2,3,4,5", "",
       "axes = Constant<value_ints=[1,-1]>()  m = ReduceMean<keepdims=0>(x, axes)"
       "last = Constant<value_ints=[1]>()  y = ReduceSum(m, last)"},
      {"Conv", "2,5,6,7", ", float[8,5,3,3] w, float[8] b", "y = Conv<pads=[1,1,1,1]>(x, w, b)"},
      {"Conv, pointwise", "2,5,4,3", ", float[6,5,1,1] w", "y = Conv(x, w)"},
      {"Conv, pointwise and strided", "2,5,6,5", ", float[6,5,1,1] w", "y = Conv<strides=[2,2]>(x, w)"},
      {"Conv, strided", "2,4,8,7", ", float[5,4,3,3] w", "y = Conv<strides=[2,2], pads=[1,1,1,1]>(x, w)"},
      {"Conv that leaves pixels unread", "1,4,12,11", ", float[5,4,5,2] w",
       "y = Conv<strides=[3,4], pads=[2,0,0,0]>(x, w)"},
      {"Conv with fewer taps than its stride, padded", "1,4,7,8", ", float[5,4,1,2] w",
       "y = Conv<strides=[2,3], pads=[1,2,0,1]>(x, w)"},
      {"Conv with more padding than taps", "1,4,4,5", ", float[4,4,2,1] w", "y = Conv<pads=[3,1,2,2]>(x, w)"},
      {"Conv, dilated", "2,3,9,9", ", float[4,3,3,2] w",
       "y = Conv<dilations=[2,3], strides=[2,1], pads=[1,0,2,1]>(x, w)"},
      {"Conv, grouped", "3,4,5,5", ", float[6,2,3,3] w", "y = Conv<group=2, auto_pad=\"SAME_UPPER\">(x, w)"},
      {"Conv, depthwise", "2,6,5,5", ", float[6,1,3,3] w", "y = Conv<group=6, pads=[1,1,1,1]>(x, w)"},
      {"Conv, depthwise and strided", "2,6,8,7", ", float[6,1,3,3] w",
       "y = Conv<group=6, strides=[2,2], pads=[1,1,1,1]>(x, w)"},
      {"Conv of one axis", "2,4,11", ", float[5,4,4] w", "y = Conv<strides=[2], pads=[1,2]>(x, w)"},
      {"Conv of three axes", "1,2,4,5,4", ", float[4,2,2,3,1] w", "y = Conv<strides=[2,1,2]>(x, w)"},
      {"Conv whose filter gradient is summed in pieces", "3,2,20,21", ", float[5,2,2,2] w", "y = Conv(x, w)"},
      {"Conv whose filter gradient is stored by columns", "1,31,4,4", ", float[37,31,3,3] w", "y = Conv(x, w)"},
      {"ConvTranspose in blocks", "2,4,3,4", ", float[4,5,2,2] w, float[5] b",
       "y = ConvTranspose<strides=[2,2]>(x, w, b)"},
      {"ConvTranspose with overlaps", "2,4,3,4", ", float[4,3,3,3] w",
       "y = ConvTranspose<group=2, strides=[2,2], pads=[1,0,1,1], output_padding=[1,0]>(x, w)"},
      {"MaxPool in blocks", "2,3,5,6", "", "y = MaxPool<kernel_shape=[2,2], strides=[2,2]>(x)"},
      {"MaxPool with overlaps", "2,3,8,7", "", "y = MaxPool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>(x)"},
      {"MaxPool, dilated and rounded up", "1,2,8,8", "",
       "y = MaxPool<kernel_shape=[2,3], strides=[1,2], dilations=[2,1], ceil_mode=1>(x)"},
      {"AveragePool", "2,3,8,7", "", "y = AveragePool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>(x)"},
      {"AveragePool that counts its padding", "2,3,5,5", "",
       "y = AveragePool<kernel_shape=[2,3], pads=[0,1,1,1], count_include_pad=1>(x)"},
      {"GlobalAveragePool", "2,3,4,5", "", "y = GlobalAveragePool(x)"},
      {"cross-entropy", "4,6", ", float[6,5] w", "y = MatMul(x, w)", "cross-entropy"},
      {"cross-entropy of each pixel", "2,3,4,4", ", float[4,3,1,1] w", "y = Conv(x, w)", "cross-entropy"},
      {"an old opset", "2,3,4", "", "c = Clip<min=-0.5, max=0.9>(x)  s = Softmax(c)  y = ReduceSum<axes=[1]>(s)", "mse",
       9},
  };
  return cases;
}

/// The loss of a model that computes in float64 and takes its weights as inputs.
class ExactLoss {
 public:
  ExactLoss(const GradientCase& row, const Model& trained, const std::vector<Tensor>& dataAndTarget)
      : m_model(modelOf(row.text().replace("float", "double").toStdString(), row.opset)), m_target(dataAndTarget[1]) {
    for (const ValueId id : m_model.graph->inputs) {
      const std::string& name = m_names.emplace_back(m_model.graph->values[id].name);
      const Tensor given =
          std::ranges::find(trained.graph->values, name, &Value::name)->weight.value_or(dataAndTarget[0]);
      m_inputs.push_back(tensorOfReals(ElementType::Float64, given.extents(), given.toDoubles()));
    }
  }

  [[nodiscard]] double value() const { return valueAt(m_inputs); }

  /// By central differences.
  [[nodiscard]] double slope(const std::string& weight, std::int64_t element) const {
    constexpr double step = 1e-6;
    const auto moved = [&](double by) {
      std::vector<Tensor> inputs = m_inputs;
      Tensor& tensor = inputs.at(std::ranges::find(m_names, weight) - m_names.begin());
      std::vector<double> elements = tensor.toDoubles();
      elements[element] += by;
      tensor = tensorOfReals(ElementType::Float64, tensor.extents(), elements);
      return valueAt(inputs);
    };
    return (moved(step) - moved(-step)) / (2 * step);
  }

 private:
  [[nodiscard]] double valueAt(const std::vector<Tensor>& inputs) const {
    const Tensor output = evaluateModel(m_model, inputs)[0];
    const std::vector<double> y = output.toDoubles();
    const std::vector<double> target = m_target.toDoubles();
    const std::int64_t classes = std::ssize(y) / std::ssize(target);
    const std::int64_t pixels = std::ssize(target) / output.extents()[0];
    double sum = 0;
    for (std::int64_t place = 0; place < std::ssize(target); ++place) {
      if (isFloat(m_target.type())) {
        sum += std::pow(y[place] - target[place], 2);
        continue;
      }
      const auto score = [&](std::int64_t label) {
        return y[(((place / pixels * classes) + label) * pixels) + (place % pixels)];
      };
      double total = 0;
      for (std::int64_t label = 0; label < classes; ++label) total += std::exp(score(label));
      sum += std::log(total) - score(std::lround(target[place]));
    }
    return sum / static_cast<double>(target.size());
  }

  Model m_model;
  Tensor m_target;
  std::vector<std::string> m_names;
  std::vector<Tensor> m_inputs;
};

}  // namespace

class GradientsTest : public QObject {
  Q_OBJECT

  static Recipe training(const char* loss = "mse") { return {.edits = {.training = true, .loss = loss}}; }

  static Model stepOf(const char* graph, const char* loss = "mse") {
    return applyEdits(withSeededWeights(modelOf(graph)), training(loss).edits);
  }

  static QString namesOf(const Model& model, const std::vector<ValueId>& values) {
    return QString::fromStdString(joined(values, " ", [&](ValueId id) { return model.graph->values[id].name; }));
  }

  /// Of a few elements that are spread over the gradient, as a share of its largest.
  static double errorOf(const Tensor& gradient, const std::string& weight, const ExactLoss& exact) {
    constexpr std::int64_t mostElements = 24;
    constexpr std::int64_t prime = 7919;
    const std::vector<double> slopes = gradient.toDoubles();
    double largest = 0;
    for (const double slope : slopes) largest = std::max(largest, std::abs(slope));
    double error = 0;
    for (std::int64_t turn = 0; turn < std::min(gradient.size(), mostElements); ++turn) {
      const std::int64_t element = turn * prime % gradient.size();
      error = std::max(error, std::abs(slopes[element] - exact.slope(weight, element)));
    }
    return error / largest;
  }

  VulkanBench m_vulkan;

 private slots:
  void agreeWithFiniteDifferences_data() {
    QTest::addColumn<int>("place");
    for (int place = 0; const GradientCase& row : gradientCases()) QTest::newRow(row.name) << place++;
  }
  void agreeWithFiniteDifferences() {
    QFETCH(const int, place);
    const GradientCase& row = gradientCases()[place];
    const Model model = withSeededWeights(modelOf(row.text().toStdString(), row.opset));
    Recipe recipe = training(row.loss);
    const Model step = applyEdits(model, recipe.edits);
    const std::vector<Tensor> inputs = seededInputs(step, 7);
    const std::vector<Tensor> outputs = evaluateModel(step, inputs);

    const ExactLoss exact(row, model, inputs);
    QCOMPARE_LT(std::abs((outputs.at(1).toDoubles()[0] / exact.value()) - 1), 1e-5);
    const qsizetype statistics = row.text().count("BatchNormalization(");
    QCOMPARE(std::ssize(outputs), 3 + QString(row.weights).count("float") - statistics);
    for (std::size_t output = 2; output < outputs.size(); ++output) {
      const std::string& name = step.graph->values[step.graph->outputs[output]].name;
      const double error = errorOf(outputs[output], name.substr(0, name.rfind('_')), exact);
      QVERIFY2(error < 2e-5, formatted("{} is off by {}", name, error).c_str());
    }

    for (const Target& target : {avx2, avx512})
      QCOMPARE_LT(relativeError(runPlan(makePlan(model, recipe, target), inputs, {.checks = true}), outputs), 2e-5);
    QCOMPARE_LT(relativeError(evaluateModel(rewriteForExport(model, recipe).model, inputs), outputs), 2e-5);
    recipe.running = onVulkan().running;
    QCOMPARE_LT(relativeError(m_vulkan.run(model, inputs, recipe).outputs, outputs), 2e-5);
    QCOMPARE(m_vulkan.takeMessages(), "");
  }

  void everyRuleHasACase() {
    for (const gradients::Rule& rule : gradients::allRules()) {
      const QRegularExpression call(QString::fromStdString(formatted("= {}[<(]", rule.op)));
      QVERIFY2(std::ranges::any_of(gradientCases(), [&](const GradientCase& row) { return row.text().contains(call); }),
               rule.op.data());
    }
  }

  void ofEqualMaximaOnlyTheFirstLearns() {
    const Model step = applyEdits(modelOf("g (float[1,1,4] x) => (float[1,1,1] y) <float[4] w = {1, 3, 3, 3}>"
                                          "{ s = Add(x, w)  y = MaxPool<kernel_shape=[4]>(s) }"),
                                  training().edits);
    const std::vector inputs{Tensor::filled(ElementType::Float32, {1, 1, 4}, {}),
                             Tensor::filled(ElementType::Float32, {1, 1, 1}, {})};
    QCOMPARE(evaluateModel(step, inputs).at(2).toDoubles(), (std::vector<double>{0, 6, 0, 0}));
  }

  void theBatchMayStayOpen() {
    const auto stepFor = [](const char* batch) {
      return stepOf(formatted("g (float[{0},4,6,6] x, float[4,4,3,3] w, float[4,2,3,3] d, float[4,5] m) => "
                              "(float[{0},5] y) {{ c = Conv<strides=[2,2], pads=[1,1,1,1]>(x, w)"
                              "e = Conv<group=2, pads=[1,1,1,1]>(c, d)  p = MaxPool<kernel_shape=[2,2]>(e)"
                              "a = GlobalAveragePool(p)  f = Flatten(a)  y = MatMul(f, m) }}",
                              batch)
                        .c_str(),
                    "cross-entropy");
    };
    const Model open = stepFor("batch");
    QCOMPARE(open.graph->values[open.graph->inputs[1]].type.toString(), "int64[batch]");
    const std::vector<Tensor> inputs = seededInputs(open, 1, 3);
    const PlanPtr plan = makePlan(open, {.inputShapes = {{"x", {3, 4, 6, 6}}, {"target", {3}}}}, avx2);
    QCOMPARE_LT(relativeError(runPlan(plan, inputs), evaluateModel(stepFor("3"), inputs)), 2e-5);
  }

  void eachOutputThatLearnsHasATarget() {
    const Model step = stepOf(
        "g (float[2,3] x, float[3] w, float[3] unused) => (float[2,3] a, float[2,3] b, float[2,3] c, int64[1,3] d)"
        "{ a = Mul(x, w)  b = Tanh(a)  c = Sin(x)  d = ArgMax(b) }");
    QCOMPARE(namesOf(step, step.graph->inputs), "x a_target b_target");
    QCOMPARE(namesOf(step, step.graph->outputs), "a b c d loss w_gradient");
    QCOMPARE(gradients::ownInputCount(*step.graph), 1U);
  }

  void refusesWhatItCannotDerive_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("cause");
    QTest::newRow("no rule")
        << "g (float[2] x, float[2] w) => (float[2] y) { p = Mul(x, w)  [wave] y = Sin(p) }"
        << "Sin 'wave': a training step cannot go back through it, as no gradient is defined for Sin";
    QTest::newRow("no weights") << "g (float[2] x) => (float[2] y) { y = Relu(x) }" << "nothing to train";
    QTest::newRow("open sides") << "g (float[1,2,h,w] x, float[2,2,1,1] k) => (float[1,2,h,w] y) { y = Conv(x, k) }"
                                << "--dim";
    QTest::newRow("statistics of the batch") << "g (float[2,2] x, float[2] w) => (float[2,2] y) { y, m, v = "
                                                "BatchNormalization<training_mode=1>(x, w, w, w, w) }"
                                             << "statistics from the batch";
    QTest::newRow("a bound that depends on the data")
        << "g (float x, float w) => (float y) { p = Mul(x, w)  y = Clip(w, p) }" << "no gradient for its input 'p'";
  }
  void refusesWhatItCannotDerive() {
    QFETCH(const QString, graph);
    QFETCH(const QString, cause);
    VERIFY_FAILS(stepOf(qPrintable(graph)), cause);
  }

  void crossEntropyNeedsClasses() {
    VERIFY_FAILS(stepOf("g (float[4,1] x, float w) => (float[4,1] y) { y = Mul(x, w) }", "cross-entropy"),
                 "two or more classes");
  }
};

FUSESCOPE_TEST(GradientsTest)

}  // namespace fusescope::test

#include "gradients_test.moc"
