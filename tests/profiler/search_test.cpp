#include "profiler/search/search.h"

#include <QTest>
#include <set>

#include "model/lowering.h"
#include "model/onnx_file.h"
#include "model/system/files.h"
#include "optimizer/options.h"
#include "profiler/export.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/tensors.h"

namespace fusescope {

/// Searches for precisions and exports with them, through the real worker.
class SearchTest : public QObject {
  Q_OBJECT

  using Names = std::set<std::string>;

  /// Dense layers of three nodes. After each that is `planted`, a length is taken of values near 1,000 times theirs:
  /// `squareN` overflows fp16, and `rootN` reads that.
  static Model chainOf(int layers, const std::set<int>& planted) {
    std::string inputs = "float[4,8] x0";
    std::string nodes = "gain = Constant<value_float = 1000.0>()\n";
    for (int n = 0; n < layers; ++n) {
      inputs += formatted(", float[8,8] w{0}, float[4,8] b{0}", n);
      nodes += formatted("p{0} = MatMul(x{0}, w{0}) s{0} = Sub(p{0}, b{0})\n", n);
      nodes += planted.contains(n) ? formatted(
                                         "t{0} = Sigmoid(s{0}) large{0} = Mul(t{0}, gain) "
                                         "square{0} = Mul(large{0}, large{0}) root{0} = Sqrt(square{0}) "
                                         "x{1} = Div(root{0}, gain)\n",
                                         n, n + 1)
                                   : formatted("x{1} = Sigmoid(s{0})\n", n, n + 1);
    }
    return test::withSeededWeights(
        test::modelOf(formatted("g ({}) => (float[4,8] x{}) {{ {} }}", inputs, layers, nodes)));
  }

  /// Three products. One of the second's inputs is far larger than the rest, and its weights ignore that.
  static Model withOutliers() {
    std::string ones;
    for (int n = 1; n < 32; ++n) ones += ", 1";
    return test::withSeededWeights(test::modelOf(formatted(
        R"(g (float[8,32] x, float[32,32] u, float[32,32] v, float[32,32] w) => (float[8,32] y)
           <float[32] gains = {{300{0}}}, float[32,1] rows = {{0{0}}}> {{
           first = MatMul(x, u) a = Softsign(first) loud = Mul(a, gains) b = Abs(loud)
           quiet = Mul(v, rows) second = MatMul(b, quiet) c = Abs(second) y = MatMul(c, w) }})",
        ones)));
  }

  SearchRequest searchOf(const Model& model, Precision to, const char* maxError, std::uint64_t samples = 1) {
    const std::filesystem::path file = m_folder.saved(model, formatted("{}.onnx", ++m_models));
    SearchRequest request{.source = file, .model = readModel(file), .settings = {.to = to, .measuresLatency = false}};
    setOption(request.recipe, "max-error", maxError);
    std::vector<std::vector<Tensor>> inputs;
    for (std::uint64_t seed = 1; seed <= samples; ++seed) inputs.push_back(test::seededInputs(model, seed));
    request.samples = SampleSet(std::move(inputs));
    return request;
  }

  ExportRequest exportOf(const SearchRequest& request, const Recipe& recipe) {
    std::filesystem::remove(m_folder / "out.onnx");
    return {request.source, request.model, recipe, m_folder / "out.onnx", true, {request.samples.at(0)}};
  }

  /// Of the exported file, by the evaluator, which rounds after every node.
  double errorOfExport(const SearchRequest& request, const Recipe& recipe) {
    const ExportRequest exporting = exportOf(request, recipe);
    if (exportModel(m_worker, exporting).fault) return INFINITY;
    return test::relativeError(evaluateModel(readModel(exporting.destination), exporting.samples[0]),
                               evaluateModel(request.model, exporting.samples[0]));
  }

  static Names keptBy(const SearchResult& result) {
    Names names;
    for (const KeptNode& node : result.kept) names.insert(node.names.at(0));
    return names;
  }

  static bool says(const std::vector<std::string>& lines, std::string_view words) {
    return std::ranges::any_of(lines, [&](const std::string& line) { return line.contains(words); });
  }

  test::ScratchFolder m_folder;
  Worker m_worker;
  int m_models = 0;

 private slots:
  void worstFirstBeatsLinearAndBisectOnALongChain() {
    SearchRequest request = searchOf(chainOf(96, {14, 51, 83}), Precision::Fp16, "0.02");
    QCOMPARE_GE(request.model.graph->nodes.size(), 300);
    const SearchResult worstFirst = searchPrecisions(m_worker, request);
    QVERIFY(worstFirst.isMet);
    QCOMPARE(keptBy(worstFirst), Names({"square14", "root14", "square51", "root51", "square83", "root83"}));
    QVERIFY(worstFirst.kept[0].reason.contains("overflows fp16"));
    QCOMPARE(worstFirst.trials[0].error, INFINITY);
    QCOMPARE_LE(errorOfExport(request, worstFirst.trials[worstFirst.best.value()].recipe), 0.02);

    request.settings.method = SearchMethod::Bisect;
    const SearchResult bisect = searchPrecisions(m_worker, request);
    QVERIFY(bisect.isMet);
    QCOMPARE_GE(bisect.kept.size(), 10 * worstFirst.kept.size());

    // It would take hundreds of runs, so it gets only as many as worst-first took.
    request.settings.method = SearchMethod::Linear;
    std::stop_source source;
    const SearchResult linear =
        searchPrecisions(m_worker, request, {source.get_token()}, [&](const SearchTrial& trial) {
          if (trial.number == worstFirst.runs) source.request_stop();
        });
    QCOMPARE_GT(linear.runs, worstFirst.runs);
    QVERIFY(linear.wasStopped && !linear.isMet);
  }

  void usesTheFallback() {
    SearchRequest request = searchOf(test::modelOf(R"(g (float[4,8] x) => (float[4,8] y) <float k = {20}> {
        large = Exp(x) a = Pow(large, k) y = Log(a) })"),
                                     Precision::Fp16, "0.2");
    request.settings.fallback = Precision::Bf16;
    const SearchResult result = searchPrecisions(m_worker, request);
    QVERIFY(result.isMet);
    QCOMPARE(keptBy(result), Names({"a", "y"}));
    QCOMPARE(result.kept[0].precision, Precision::Bf16);

    request.settings.fallback = Precision::Int8;
    VERIFY_FAILS(searchPrecisions(m_worker, request), "int8 is no fallback from fp16");
  }

  void leavesTheUsersChoicesAlone() {
    SearchRequest request = searchOf(chainOf(3, {1}), Precision::Fp16, "0.02");
    setOption(request.recipe, "precision-of", "Sqrt=fp32");
    const SearchResult result = searchPrecisions(m_worker, request);
    QCOMPARE(keptBy(result), Names({"square1"}));

    setOption(request.recipe, "precision-at", "fp16@square1");
    const SearchResult refused = searchPrecisions(m_worker, request);
    QVERIFY(!refused.isMet);
    QVERIFY(refused.describe().contains("NaNs or infinities"));
  }

  void saysWhatCouldBeMet() {
    SearchRequest request = searchOf(chainOf(2, {}), Precision::Fp16, "1e-9");
    const SearchResult result = searchPrecisions(m_worker, request);
    QVERIFY(!result.isMet);
    QVERIFY(result.describe().contains("cannot be met"));
    const double needed = result.verdict.outputs.at(0).difference.relative;
    request.recipe.budget.bounds["max-error"][""] = 1.001 * needed;
    QVERIFY(searchPrecisions(m_worker, request).isMet);
  }

  void keepsTheBestSoFarWhenItIsStopped() {
    SearchRequest request = searchOf(chainOf(6, {1}), Precision::Fp16, "0.02");
    request.settings.method = SearchMethod::Bisect;
    std::stop_source source;
    const SearchResult cancelled =
        searchPrecisions(m_worker, request, {source.get_token()}, [&](const SearchTrial& trial) {
          if (trial.number == 2) source.request_stop();
        });
    QVERIFY(cancelled.wasStopped && cancelled.isMet);
    QCOMPARE(cancelled.best, 2);
    QCOMPARE_LE(errorOfExport(request, cancelled.trials[2].recipe), 0.02);

    request.settings.seconds = 0;
    const SearchResult late = searchPrecisions(m_worker, request);
    QVERIFY(late.wasStopped && late.isMet);
    QCOMPARE(late.trials.size(), 3);
    QVERIFY(!searchPrecisions(m_worker, request, {source.get_token()}).best);
  }

  void holdsSamplesOut() {
    const Model model = test::modelOf("g (float[2] x) => (float[2] y) { s = Mul(x, x) r = Sqrt(s) y = Atan(r) }");
    SearchRequest request = searchOf(model, Precision::Fp16, "0.01", 8);
    const SearchResult result = searchPrecisions(m_worker, request);
    QCOMPARE(result.verdict.samples, 6);
    QCOMPARE(result.heldOut.value().samples, 2);
    QVERIFY(result.kept.empty() && result.warnings.empty());

    request.samples = request.samples.subset(std::array{0UZ});
    QVERIFY(says(searchPrecisions(m_worker, request).warnings, "single sample"));
    request.samples = {};
    QVERIFY(says(searchPrecisions(m_worker, request).warnings, "proves little"));
  }

  void goesOnIfAHeldOutSampleOverflows() {
    const Model model = test::modelOf("g (float[2] x) => (float[2] y) { s = Mul(x, x) r = Sqrt(s) y = Log(r) }");
    SearchRequest request = searchOf(model, Precision::Fp16, "0.01");
    const auto sampleOf = [](float value) { return std::vector{Tensor::ofFloats({2}, std::array{value, 5.0F})}; };
    request.samples = SampleSet({sampleOf(3), sampleOf(900)});
    const SearchResult result = searchPrecisions(m_worker, request);
    QVERIFY(result.isMet && result.heldOutWereSeen);
    QVERIFY(!result.trials[0].passes());
    QCOMPARE(keptBy(result), Names({"s", "r"}));
    QVERIFY(says(result.warnings, "missed the budget on the 1 sample held out"));
  }

  void leavesInt8WithItsWeightsStillSmall() {
    SearchRequest request = searchOf(withOutliers(), Precision::Int8, "0.04");
    request.settings.measuresLatency = true;
    const SearchResult result = searchPrecisions(m_worker, request);
    QVERIFY(result.isMet);
    QCOMPARE(keptBy(result), Names({"second"}));
    QCOMPARE(result.kept[0].precision, Precision::Int8Weights);
    const SearchTrial& best = result.trials[result.best.value()];
    QVERIFY(best.latency && result.original.latency);
    QCOMPARE(result.check.verdicts.size(), 3);
    QCOMPARE_LE(errorOfExport(request, best.recipe), 0.04);
    QCOMPARE(best.bytes, std::ssize(readFile(m_folder / "out.onnx")));
    QCOMPARE_LT(best.bytes, result.original.bytes / 2);
  }

  void keepsAResidualBlockOnBytes() {
    const Model model = test::withSeededWeights(test::modelOf(R"(
        g (float[1,8,6,6] x, float[8,8,1,1] u, float[8,8,1,1] v, float[8,8,1,1] w) => (float[1,8,6,6] y) {
        a = Conv(x, u) b = Relu(a) c = Conv(b, v) sum = Add(b, c) d = Relu(sum) y = Conv(d, w) })"));
    const SearchResult result = searchPrecisions(m_worker, searchOf(model, Precision::Int8, "0.1"));
    QVERIFY(result.isMet);
    QCOMPARE(countsOf(result.decisions)[Precision::Int8], 6);
  }

  void exportRefusesWhatOnnxRuntimeWouldHide() {
    const SearchRequest source = searchOf(chainOf(1, {0}), Precision::Fp16, "0.02");
    ExportRequest request = exportOf(source, {.precisions = {.types = {"fp16"}}});
    const ExportFault overflow = exportModel(m_worker, request).fault.value();
    QCOMPARE(overflow.describe(), "output 'x1' has NaNs or infinities on our strict run");
    QVERIFY(!std::filesystem::exists(request.destination));

    // With no budget, an error is only reported.
    request.recipe.precisions.types.all = "int4-weights";
    const ExportResult coarse = exportModel(m_worker, request);
    QVERIFY(!coarse.fault);
    const double error = coarse.precisionCheck.value().worst().verdict.maxError();
    request.recipe.budget.bounds["max-error"][""] = error / 2;
    QVERIFY(exportModel(m_worker, request).fault.value().describe().contains("max-error"));
  }

  void exportNamesAnOverflowThatLeavesTheOutputsFinite() {
    const Model model = test::modelOf(R"(g (float[64] x) => (float[64] y) {
      k = Constant<value_float=30000.0>()  big = Mul(x, k)  [square] p = Mul(big, big)  r = Sqrt(p)  y = Div(big, r) })");
    const ExportRequest request =
        exportOf(searchOf(model, Precision::Fp16, "0.02"), {.precisions = {.types = {"fp16"}}});
    const std::string fault = exportModel(m_worker, request).fault.value().describe();
    QVERIFY2(fault.contains("Mul 'square' overflows"), fault.c_str());
  }

  void exportCalibratesAndChangesEdges() {
    const Model model = test::withSeededWeights(
        test::modelOf("g (float[N,4,8,8] x, float[8,4,3,3] w) => (float[N,8,6,6] y) { c = Conv(x, w) y = Relu(c) }"));
    const SearchRequest source = searchOf(model, Precision::Int8, "0.05");
    ExportRequest request = exportOf(source, source.recipe);
    request.destination = m_folder / "it's.onnx";
    for (const auto& [name, value] : {std::pair{"precision", "int8"},
                                      {"target", "tensorrt"},
                                      {"input-types", "x=float16"},
                                      {"output-types", "y=float16"}})
      setOption(request.recipe, name, value);
    request.samples = {};
    const ExportResult result = exportModel(m_worker, request);
    QVERIFY(says(result.warnings, "ranges come from generated inputs"));
    QVERIFY2(!result.fault, result.fault.value_or(ExportFault()).symptom.c_str());
    QCOMPARE(result.precisionCheck.value().verdicts.size(), 3);
    QVERIFY(result.buildCommand.contains(R"(it'\''s.onnx' --stronglyTyped )"));
    QVERIFY(result.buildCommand.ends_with("--optShapes=x:1x4x8x8 --maxShapes=x:1x4x8x8"));

    const GraphPtr written = readModel(request.destination).graph;
    QVERIFY(std::ranges::contains(written->nodes, "QuantizeLinear", &Node::op));
    QCOMPARE(written->values[written->inputs[0]].type.element, ElementType::Float16);
    QCOMPARE(written->values[written->outputs[0]].type.element, ElementType::Float16);

    request.verify = false;
    for (const std::int64_t batch : {2, 5, 1})
      request.samples.push_back({test::seededTensor(ElementType::Float16, {batch, 4, 8, 8}, 1)});
    QVERIFY(
        exportModel(m_worker, request).buildCommand.ends_with("x:1x4x8x8 --optShapes=x:2x4x8x8 --maxShapes=x:5x4x8x8"));
  }
};

FUSESCOPE_TEST(SearchTest)

}  // namespace fusescope

#include "search_test.moc"
