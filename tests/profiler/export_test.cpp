#include "profiler/export.h"

#include <QScopeGuard>
#include <QTest>

#include "model/onnx_file.h"
#include "model/system/files.h"
#include "optimizer/fusion/switches.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/wrong_rewrite.h"

namespace fusescope {

/// Exports, as they are verified by the real worker.
class ExportTest : public QObject {
  Q_OBJECT

  static Model normalizedConvolution(std::uint64_t seed = 1) {
    const Model model = test::modelOf(R"(g (float[N,3,8,8] x, float[4,3,3,3] w, float[4] b) => (float[N,4,6,6] y)
        { v = Exp(b) c = Conv(x, w) n = BatchNormalization(c, b, b, b, v) y = Relu(n) })");
    return test::withSeededWeights(model, 1, seed);
  }

  ExportRequest exportOf(const Model& model) {
    const std::filesystem::path file = m_folder.saved(model);
    return {.source = file, .model = readModel(file), .destination = m_folder / "out.onnx"};
  }

  /// What a Verifier has against `exported` as an export of `original`.
  QString faultOf(const char* original, const char* exported) {
    const ExportRequest request = exportOf(test::modelOf(original));
    Verifier verifier(m_worker, request.source, request.model, {}, {}, m_folder.path());
    return QString::fromStdString(verifier.faultOf(test::modelOf(exported), {}).value_or("none"));
  }

  test::ScratchFolder m_folder;
  Worker m_worker;

 private slots:
  void writesWhatOnnxRuntimeConfirms() {
    Model model = normalizedConvolution();
    model.metadata = {{"licence", "none"}};
    ExportRequest request = exportOf(model);
    request.effort = Effort{.runs = 3};
    const ExportResult result = exportModel(m_worker, request);

    const Verification check = result.verification.value();
    QCOMPARE(check.judge, "ONNX Runtime");
    QCOMPARE(check.describeInputs(), "generated inputs, and with N=2");
    QVERIFY(check.gaps.empty());
    QCOMPARE(result.gains.value().portable.value().fused.runs, 3);
    QCOMPARE(result.before.bytes, std::ssize(readFile(request.source)));
    QCOMPARE(result.after.bytes, std::ssize(readFile(request.destination)));

    const Model written = readModel(request.destination);
    QCOMPARE(written.graph->nodes.size(), 2);
    QCOMPARE(written.graph->values[written.graph->inputs[0]].type.toString(), "float32[N, 3, 8, 8]");
    QCOMPARE(written.metadata, model.metadata);
  }

  void judgesByItselfWithoutOnnxRuntime() {
    qputenv("FUSESCOPE_ONNXRUNTIME", (m_folder / "absent.so").c_str());
    const auto restore = qScopeGuard([] { qunsetenv("FUSESCOPE_ONNXRUNTIME"); });
    Worker worker;
    ExportRequest request = exportOf(normalizedConvolution());
    request.effort = Effort{.runs = 3};
    const ExportResult result = exportModel(worker, request);
    QCOMPARE(result.verification.value().judge, "our unfused run (ONNX Runtime is not installed)");
    QCOMPARE(result.verification.value().sizes, std::vector<std::string>{"N=2"});
    QVERIFY(!result.gains.value().portable && !result.gains.value().whyNoPortable.empty());
  }

  void findsASecondSizeThatTheModelTakes_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("sizes");
    QTest::newRow("each by itself") << "g (float[batch,sequence] x) => (float[batch,sequence] y) { y = Relu(x) }"
                                    << "batch=2; sequence=127";
    QTest::newRow("only even ones")
        << "g (float[sequence] x) => (float[?,2] y) <int64[2] s = {-1, 2}> { y = Reshape(x, s) }"
        << "sequence=64";
    QTest::newRow("two that must be equal")
        << "g (float[sequence] a, float[seq_len] b) => (float[?] y) { y = Add(a, b) }" << "sequence=127, seq_len=127";
    QTest::newRow("no other") << "g (float[batch] x) => (float[1] y) <int64[1] s = {1}> { y = Reshape(x, s) }" << "";
  }
  void findsASecondSizeThatTheModelTakes() {
    QFETCH(QString, graph);
    QFETCH(QString, sizes);
    const Verification check = exportModel(m_worker, exportOf(test::modelOf(graph.toStdString()))).verification.value();
    QCOMPARE(joined(check.sizes, "; ", std::identity()), sizes.toStdString());
    QCOMPARE(check.gaps.size(), sizes.isEmpty() ? 1 : 0);
  }

  void settingsKeepTheirValuesAtSecondSizes() {
    ExportRequest request = exportOf(test::modelOf(R"(g (float[N] x, float[1] noise) => (float[N] y)
        { i = Identity(x) r = RandomNormalLike(i) n = Mul(r, noise) y = Add(x, n) })"));
    request.samples = {{Tensor::ofFloats({2}, std::vector<float>{1, 2}), Tensor::ofFloats({1}, std::vector<float>{0})}};
    QCOMPARE(exportModel(m_worker, request).verification.value().describeInputs(), "1 sample, and with N=1");
  }

  void warnsOfWhatRewritesTakeForGranted() {
    const auto gapsOf = [&](const char* graph) {
      ExportRequest request = exportOf(test::modelOf(graph));
      return joined(exportModel(m_worker, request).verification.value().gaps, "; ", std::identity());
    };
    QVERIFY(gapsOf(R"(g (float[n] a, float[n] b) => (float[n] y) { s = Shape(b) t = Shape(a) e = ConstantOfShape(s)
        f = ConstantOfShape(t) y = Concat<axis=0>(e, f) })")
                .contains("all axes named 'n' to be equal"));
    QCOMPARE(gapsOf("g (float[n] a, float[n] b) => (float[n] y) { y = Add(a, b) }"), "");
    QVERIFY(gapsOf("g (float[2] x, float[2] k) => (float[2] y) <float[2] k = {1, 2}> { n = Neg(k) y = Add(x, n) }")
                .contains("'k' can no longer be given"));
  }

  void refusesAnExportThatDiffers_data() {
    QTest::addColumn<QByteArray>("exported");
    QTest::addColumn<QString>("fault");
    const auto row = [](const char* name, const char* graph, const char* fault) {
      QTest::newRow(name) << QByteArray(graph) << fault;
    };
    row("nothing", "g (float[batch,4] x) => (float[batch,4] y) { n = Neg(x) y = Abs(n) }", "none");
    row("values", "g (float[batch,4] x) => (float[batch,4] y) { y = Relu(x) }", "output 'y' of the export is off by");
    row("only at a second size",
        R"(g (float[batch,4] x) => (float[batch,4] y) <int64[1] axes = {0}>
           { a = Abs(x) m = ReduceMax(a, axes) y = Max(a, m) })",
        "with batch=2");
    row("a size built in",
        "g (float[batch,4] x) => (float[batch,4] y) <int64[2] s = {1, 4}> { r = Reshape(x, s) y = Abs(r) }",
        "does not run with batch=2");
    row("a name", "g (float[batch,4] x) => (float[batch,4] z) { z = Abs(x) }",
        "'z: float32[batch, 4]' among its outputs");
    row("an open dimension", "g (float[1,4] x) => (float[batch,4] y) { y = Abs(x) }", "among its inputs");
    row("the checker", "g (float[batch,4] x) => (float[batch,4] y) { y = Abs<alpha = 1.0>(x) }", "checker refuses");
    row("the full checker", "g (float[batch,4] x) => (float[batch,4] y) { y = Concat<axis = 1>(x, x) }",
        "checker refuses");
  }
  void refusesAnExportThatDiffers() {
    QFETCH(QByteArray, exported);
    QFETCH(QString, fault);
    const QString found = faultOf("g (float[batch,4] x) => (float[batch,4] y) { y = Abs(x) }", exported.constData());
    QVERIFY2(found.contains(fault), qPrintable(found));
  }

  void triesEverySample() {
    const ExportRequest request = exportOf(test::modelOf("g (float[1] x) => (float[1] y) { y = Abs(x) }"));
    const auto sample = [](float value) { return std::vector{Tensor::ofFloats({1}, std::array{value})}; };
    Verifier verifier(m_worker, request.source, request.model, {}, {sample(1), sample(2), sample(-1)}, m_folder.path());
    QCOMPARE(verifier.faultOf(test::modelOf("g (float[1] x) => (float[1] y) { y = Relu(x) }"), {}).value(),
             "output 'y' of the export is off by 1 (at most 0.001) on sample 3");
  }

  void namesAWrongRewrite_data() {
    QTest::addColumn<int>("layer");
    for (const int layer : {0, 3, 5}) QTest::addRow("in layer %d", layer) << layer;
  }
  void namesAWrongRewrite() {
    QFETCH(int, layer);
    ExportRequest request = exportOf(test::layersWithAbs(layer));
    request.trial.moreRules = {&test::wrongRewrite};
    writeFile(request.destination, "older");

    const ExportResult result = exportModel(m_worker, request);
    QCOMPARE_GE(std::ranges::count(result.decisions, true, &Decision::applied), 12);
    const ExportFault fault = result.fault.value();
    QVERIFY2(fault.describe().ends_with(formatted("'identities' at Abs 'abs{}'", layer)), fault.describe().c_str());
    QCOMPARE(readFile(request.destination), "older");

    // With that one occurrence off, the five harmless ones pass.
    const Decision& culprit = fault.culprit.value();
    request.recipe = withOccurrences(request.recipe, request.model, culprit.rule, culprit.nodes, false);
    QVERIFY(!exportModel(m_worker, request).fault);
    QCOMPARE(std::ranges::count(readModel(request.destination).graph->nodes, "Abs", &Node::op), 1);
  }

  void aFailedCheckLeavesTheOlderFile() {
    ExportRequest request = exportOf(normalizedConvolution());
    request.model = normalizedConvolution(2);  // no rewrite is to blame for that
    writeFile(request.destination, "older");
    const auto entries = [&] { return std::ranges::distance(std::filesystem::directory_iterator(m_folder.path())); };
    const auto before = entries();

    const ExportFault fault = exportModel(m_worker, request).fault.value();
    QVERIFY(fault.symptom.contains("output 'y' of the export is off") && !fault.culprit);
    QCOMPARE(readFile(request.destination), "older");
    QCOMPARE(entries(), before);
  }
};

FUSESCOPE_TEST(ExportTest)

}  // namespace fusescope

#include "export_test.moc"
