#include <QTest>
#include <cmath>

#include "model/format/numpy.h"
#include "model/numeric.h"
#include "model/system/files.h"
#include "profiler/accuracy/calibration.h"
#include "profiler/accuracy/examiner.h"
#include "profiler/accuracy/recorded_runs.h"
#include "profiler/accuracy/strict_run.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/recipes.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/tensors.h"

namespace fusescope {

/// Strict runs, reports and calibration, through the real worker.
class AccuracyTest : public QObject {
  Q_OBJECT

  static constexpr auto decomposedRmsNorm = R"(
      g (float[4,16] x, float[16] w) => (float[4,16] y) <float two = {2}, float eps = {1e-6}, int64[1] last = {-1}> {
        [square] s = Pow(x, two) [mean] m = ReduceMean(s, last) e = Add(m, eps) r = Sqrt(e) n = Div(x, r) y = Mul(n, w) })";
  static constexpr auto threeSteps =
      "g (float[N,8] x) => (float[N,8] y) { [first] a = Exp(x) [second] b = Sin(a) [third] y = Mul(b, b) }";
  static constexpr auto twoConvolutions = R"(
      g (float[1,3,8,8] x, float[8,3,3,3] u, float[4,8,1,1] v) => (float[1,4,6,6] y)
      { c = Conv(x, u) r = Relu(c) y = Conv(r, v) })";

  static Tensor mapped(const Tensor& tensor, const std::function<double(double)>& function) {
    std::vector<double> values = tensor.toDoubles();
    std::ranges::transform(values, values.begin(), function);
    return tensorOfReals(tensor.type(), tensor.extents(), values);
  }

  /// Uniform within `scale` of `middle`.
  static SampleSet samplesOf(const Model& model, int count, double scale = 1, double middle = 0) {
    std::vector<std::vector<Tensor>> samples;
    samples.reserve(count);
    for (int seed = 1; seed <= count; ++seed)
      samples.push_back({mapped(test::seededInputs(model, seed)[0], [&](double x) { return middle + (scale * x); })});
    return SampleSet(std::move(samples));
  }

  static const TensorAccuracy& tensorIn(const AccuracyReport& report, const char* name) {
    return report.tensors.at(std::ranges::find(report.tensors, name, &TensorAccuracy::name) - report.tensors.begin());
  }

  static double toHalf(double value) { return roundedTo(ElementType::Float16, value); }

  test::ScratchFolder m_folder;
  Worker m_worker;
  Recipe m_fp16 = test::recipeWith({{"precision", "fp16"}});

 private slots:
  void catchesTheOverflowOfADecomposedRmsNorm() {
    const Model model = test::withSeededWeights(test::modelOf(decomposedRmsNorm));
    Examiner examiner(m_worker, {model, m_fp16, samplesOf(model, 2, 50, 1000)});
    const AccuracyReport report = examiner.report(m_fp16);

    // The division by infinity leaves zeros, so the output alone shows no NaN.
    QCOMPARE(report.verdict.outputs[0].difference.notFinite, 0);
    QCOMPARE(report.verdict.maxError(), 1);
    QCOMPARE(report.firstOverflow.value().tensor, "s");
    QVERIFY(report.firstOverflow->nodes == std::vector{NodePath{{0}}});
    QVERIFY(report.firstOverflow->description.contains("'square' overflows float16"));
    QVERIFY(std::abs(tensorIn(report, "s").headroom() - (65504 / 1050.0 / 1050)) < 1e-3);
    QCOMPARE_LT(tensorIn(report, "y").added.value().relative, 2e-3);

    const Recipe spared = test::recipeWith({{"keep-precision-of", "Pow,ReduceMean,Add,Sqrt"}}, m_fp16);
    const AccuracyReport cured = examiner.report(spared);
    QVERIFY(cured.verdict.passes() && !cured.firstOverflow && cured.warnings.empty());
    QVERIFY(!tensorIn(cured, "s").added);
    QVERIFY(tensorIn(cured, "s").headroom() > 1e30 && tensorIn(cured, "s").headroomInFp16() < 0.1);
  }

  void findsAnOverflowThatItsReaderHides() {
    const Model model = test::modelOf("g (float[8] x) => (float[8] y) { [large] a = Mul(x, x) [squash] y = Tanh(a) }");
    const Recipe recipe = test::recipeWith({{"precision-at", "fp16@squash"}});
    Examiner examiner(m_worker, {model, recipe, samplesOf(model, 1, 1, 300)});
    const AccuracyReport report = examiner.report(recipe);
    QVERIFY(report.verdict.passes());
    QVERIFY(report.firstOverflow.value().nodes == std::vector{NodePath{{1}}});
    QVERIFY(std::isinf(examiner.addedErrors(recipe).at(0).difference.noise));
  }

  void takesNoMaskForAnError() {
    const Model model = test::modelOf(R"(g (float[4,4] x) => (float[4,4] y)
        <float[4] mask = {0, 0, -3.4e38, -3.4e38}> { a = Add(x, mask) y = Softmax(a) })");
    const AccuracyReport report = Examiner(m_worker, {model, m_fp16}).report(m_fp16);
    QVERIFY(!report.firstOverflow);
    for (const char* name : {"a", "y"}) {
      QCOMPARE_LT(tensorIn(report, name).accumulated.relative, 2e-3);
      QCOMPARE_LT(tensorIn(report, name).added.value().relative, 2e-3);
    }
  }

  void tellsAddedErrorFromAccumulated_data() {
    QTest::addColumn<int>("windowBytes");
    QTest::newRow("one window") << (1 << 20);
    QTest::newRow("a window for each tensor") << 1;
  }
  void tellsAddedErrorFromAccumulated() {
    QFETCH(int, windowBytes);
    const Model model = test::modelOf(threeSteps);
    const SampleSet samples = samplesOf(model, 3, 4);
    Examiner examiner(m_worker, {model, m_fp16, samples, {}, windowBytes});
    const AccuracyReport report = examiner.report(m_fp16);

    double accumulated = 0;
    double added = 0;
    for (std::size_t sample = 0; sample < samples.size(); ++sample) {
      for (const double x : samples.at(sample)[0].toDoubles()) {
        const double exact = std::sin(std::exp(x));
        accumulated = std::max(accumulated, std::abs(toHalf(std::sin(toHalf(std::exp(toHalf(x))))) - exact));
        added = std::max(added, std::abs(toHalf(std::sin(toHalf(std::exp(x)))) - exact));
      }
    }
    const TensorAccuracy& sine = tensorIn(report, "b");
    QCOMPARE_GT(std::abs(accumulated - added), 1e-3);
    QCOMPARE_LT(std::abs(sine.accumulated.absolute - accumulated), 2e-5);
    QCOMPARE_LT(std::abs(sine.added.value().absolute - added), 2e-5);
    QVERIFY(sine.nodes == std::vector{NodePath{{1}}} && sine.place == 1 && sine.type == ElementType::Float16);
    QCOMPARE(std::ranges::fold_left(sine.histograms.tested, 0, std::plus()), 3 * 3 * 8);
    QCOMPARE(report.tensors.size(), 3);
  }

  void widensAModelThatArrivedInFp16() {
    const Model model = test::modelOf("g (float16[8] x) => (float16[8] y) { s = Mul(x, x) y = Sqrt(s) }");
    Examiner examiner(m_worker, {model, {}, samplesOf(model, 1, 10, 300)});
    QCOMPARE(examiner.report({}).firstOverflow.value().tensor, "s");
    QVERIFY(Examiner(m_worker, {model}).report({}).warnings == std::vector{std::string(generatedInputsProveLittle)});
  }

  void runsNoRewriteThatDropsARounding() {
    const Model model = test::modelOf(R"(g (float16[1,1] x) => (float16[1,1] y)
        <float[1,1] large = {1000}, float small = {0.001}>
        { w = Cast<to=10>(large) s = Cast<to=10>(small) p = MatMul(x, w) y = Mul(p, s) })");
    const std::vector inputs{tensorOfReals(ElementType::Float16, {1, 1}, std::vector{100.0})};
    QVERIFY(std::isinf(StrictRun(m_worker, model, {}).run(inputs)[0].toDoubles()[0]));
  }

  void choosesMathByTheOriginalNodes() {
    const Model model = test::modelOf("g (float[8] x) => (float[8] y, float[8] z) { y = Tanh(x) z = Exp(x) }");
    const Recipe recipe{.precisions = {.math = {"exact", {}, {{"fast", {NodePath{{1}}}}}}}};
    StrictRun run(m_worker, model, recipe, std::vector<std::string>{"z"});
    const NodeChoices chosen = run.jobFor(test::seededInputs(model)).recipe.precisions.math.byNode;
    QVERIFY(chosen == (NodeChoices{{"fast", {NodePath{{0}}, "z"}}}));
  }

  void refusesAReferenceThatIsNotFinite() {
    const Model model = test::modelOf("g (float[8] x) => (float[8] y) { y = Log(x) }");
    VERIFY_FAILS(Examiner(m_worker, {model, {}, samplesOf(model, 1)}).judge(Recipe()), "'y' has a NaN on sample 1");
    Examiner onZeros(m_worker, {model, {}, samplesOf(model, 1, 0)});
    VERIFY_FAILS(onZeros.judge(Recipe()), "has an infinity");
    QVERIFY(onZeros.judge(test::recipeWith({{"equal-infinities", "true"}})).passes());
  }

  void takesRecordedTensorsAsEitherSide() {
    const Model model = test::modelOf(threeSteps);
    const SampleSet samples = samplesOf(model, 2, 4);
    const std::filesystem::path file = m_folder / "layers.json";
    Examiner examiner(m_worker, {model, m_fp16, samples});
    examiner.saveOutputs(m_fp16, file, /*everyTensor=*/true);

    const AccuracyReport ours = examiner.report(m_fp16);
    const AccuracyReport theirs = examiner.reportOn(file, {});
    QCOMPARE_GT(ours.verdict.share, 0);
    QCOMPARE(theirs.verdict.share, ours.verdict.share);
    QCOMPARE(tensorIn(theirs, "b").accumulated.noise, tensorIn(ours, "b").accumulated.noise);

    const AccuracyReport same =
        Examiner(m_worker, {model, m_fp16, samples.subset(std::vector<std::size_t>{1}), file}).report(m_fp16);
    QCOMPARE(same.verdict.share, 0);
    QCOMPARE(tensorIn(same, "a").accumulated.absolute, 0);
    VERIFY_FAILS(Examiner(m_worker, {model, {}, samplesOf(model, 3, 4), file}).judge(Recipe()), "results of 2 runs");
  }

  void readsRecordingsOfEveryForm() {
    const Model model = test::modelOf("g (float[2] x) => (float[2] y) { y = Neg(x) }");
    const Tensor pair = Tensor::ofFloats({2}, std::vector{1.0F, -2.0F});
    const auto read = [&](const std::string& name, std::size_t sample = 0) {
      return RecordedRuns(m_folder / name, model).tensorsOf(sample, std::vector<std::string>{"y"})[0].toDoubles();
    };
    const auto runner = [](const std::string& name, const std::string& value) {
      return formatted(R"(["{}", [{{"outputs": {{"y": {{"values": {}, "polygraphy_class": "LazyNumpyArray"}}}}}}]])",
                       name, value);
    };
    const std::string npy = bytesOfNpy(pair);
    const std::string base64 =
        formatted(R"({{"array": "{}"}})", QByteArray::fromStdString(npy).toBase64().toStdString());
    const std::string latin1 =
        formatted(R"({{"array": "{}", "__polygraphy_encoded_ndarray": "polygraphy_serialized_json_type"}})",
                  joined(npy, "", [](char byte) { return formatted("\\u{:04x}", static_cast<std::uint8_t>(byte)); }));
    writeFile(m_folder / "two.json",
              "\xef\xbb\xbf{\"lst\":\r\n[" + runner("trt", base64) + "," + runner("old", latin1) + "]}");
    writeFile(m_folder / "torch.json", R"({"lst": [)" + runner("torch", R"({"tensor": "AAAA"})") + "]}");
    writeFile(m_folder / "other.json", R"({"lst": [["cpu", [{"outputs": {"yy": )" + base64 + "}}]]]}");
    for (const char* sample : {"runs/10", "runs/9"}) std::filesystem::create_directories(m_folder / sample);
    writeTensorProto(pair.reshaped({1, 2}), "", m_folder / "runs/10/output_0.pb");
    writeNpy(Tensor::ofFloats({1}, std::vector{7.0F}), m_folder / "runs/9/output_0.npy");

    for (const char* name : {"two.json:trt", "two.json:2", "runs/10", "runs/10/output_0.pb"})
      QCOMPARE(read(name), pair.toDoubles());
    QCOMPARE(read("runs", 1), pair.toDoubles());
    VERIFY_FAILS(read("two.json"), "'trt' and 'old'; choose one");
    VERIFY_FAILS(read("torch.json"), "PyTorch pickle");
    VERIFY_FAILS(read("other.json"), "no tensor 'y' for sample 1");
    VERIFY_FAILS(read("absent.json"), "no such file");
  }

  void calibratesWhatIsMissing() {
    const Model model = test::withSeededWeights(test::modelOf(twoConvolutions));
    const SampleSet samples = samplesOf(model, 5, 3);
    const Recipe int8 = test::recipeWith({{"precision", "int8"}, {"calibration", "min-max"}});
    Examiner examiner(m_worker, {model, int8, samples, {}, /*windowBytes=*/1});
    const Recipe calibrated = examiner.calibrated(int8);

    ValueRange ofInput;
    float ofRelu = 0;
    StrictRun inner(m_worker, model, {}, std::vector<std::string>{"r"});
    for (std::size_t sample = 0; sample < samples.size(); ++sample) {
      const auto [least, most] = std::ranges::minmax(samples.at(sample)[0].as<float>());
      ofInput = {std::min(ofInput.least, least), std::max(ofInput.most, most)};
      ofRelu = std::max(ofRelu, std::ranges::max(inner.run(samples.at(sample))[0].as<float>()));
    }
    const Calibration& found = calibrated.precisions.calibration;
    QVERIFY(found.ranges.at("x").least == ofInput.least && found.ranges.at("x").most == ofInput.most);
    QVERIFY(found.ranges.at("r").least == 0 && found.ranges.at("r").most == ofRelu);
    QCOMPARE(found.ranges.at("r").means.size(), 8);
    QCOMPARE(found.samples, 5);
    QVERIFY(!calibrationWarning(calibrated));
    const double error = examiner.judge(calibrated).maxError();
    QVERIFY(error > 1e-4 && error < 0.02);

    Worker idle;
    QVERIFY(calibrateMissing(idle, model, recipeFromJson(toJson(calibrated)), {}) == calibrated);
    QCOMPARE(idle.processId(), 0);
    const Recipe typed = examiner.calibrated(test::recipeWith({{"ranges", "x=-1:1"}}, int8));
    QVERIFY(typed.precisions.calibration.ranges ==
            (std::map<std::string, ValueRange>{{"r", found.ranges.at("r")}, {"x", {-1, 1}}}));
    const Recipe clipping =
        examiner.calibrated(test::recipeWith({{"calibration", "percentile"}, {"percentile", "90"}}, calibrated));
    QVERIFY(std::abs(clipping.precisions.calibration.ranges.at("x").most - 2.7) < 0.1);
    QVERIFY(calibrationWarning(calibrateMissing(m_worker, model, int8, {})).value().contains("generated inputs"));
  }

  void readsSamplesWhenTheyAreWanted() {
    const Model model = test::modelOf("g (float[1] x) => (float[1] y) { y = Neg(x) }");
    std::filesystem::create_directory(m_folder / "samples");
    for (const char* name : {"samples/1.npy", "samples/2.npy"}) writeFile(m_folder / name, "not yet");
    const SampleSet samples = SampleSet::inFiles(std::vector{(m_folder / "samples").string()}, model, {});
    writeNpy(Tensor::ofFloats({1}, std::vector{5.0F}), m_folder / "samples/2.npy");
    QCOMPARE(samples.size(), 2);
    QCOMPARE(samples.at(1)[0].toDoubles()[0], 5);
    VERIFY_FAILS(samples.at(0), "1.npy");
  }

  void stopsWhenItIsCancelled() {
    const Model model = test::modelOf(threeSteps);
    Examiner examiner(m_worker, {model, m_fp16, samplesOf(model, 3)});
    std::stop_source source;
    const Monitor monitor{source.get_token(), [&](const Progress& progress) {
                            if (progress.stage == "Comparing tensors" && progress.done == 1) source.request_stop();
                          }};
    VERIFY_FAILS(examiner.report(m_fp16, monitor), "cancelled", Error::Kind::Cancelled);
    QVERIFY(examiner.judge(m_fp16).passes());
  }
};

FUSESCOPE_TEST(AccuracyTest)

}  // namespace fusescope

#include "accuracy_test.moc"
