#include "profiler/worker.h"

#include <QScopeGuard>
#include <QTest>
#include <csignal>

#include "model/files.h"
#include "model/lowering.h"
#include "profiler/compare.h"
#include "profiler/export.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/tensors.h"

namespace fusescope {

/// The real worker process, and what is built on it.
class WorkerTest : public QObject {
  Q_OBJECT

  static constexpr Effort endless{.runs = 1 << 30};

  static Model smallCnn(std::uint64_t seed = 1) {
    const Model model = test::modelOf(R"(g (float[N,3,8,8] x, float[4,3,3,3] w, float[4] b) => (float[N,4,6,6] y)
        { v = Exp(b) c = Conv(x, w) n = BatchNormalization(c, b, b, b, v) y = Relu(n) })");
    return test::withSeededWeights(model, 1, seed);
  }

  Job jobOf(const Model& model, const Recipe& recipe = {}) {
    const std::filesystem::path file = m_folder.saved(model, formatted("{}.onnx", ++m_files));
    return makeJob(file, readModel(file), recipe, test::seededInputs(model));
  }

  ExportRequest exportOf(const Model& model) {
    const std::filesystem::path file = m_folder.saved(model);
    return {.source = file, .model = readModel(file), .destination = m_folder / "out.onnx"};
  }

  /// Does this when the worker first reports that it is measuring.
  static std::function<void(const Progress&)> whenMeasuring(std::function<void()> action) {
    return [action = std::move(action)](const Progress& progress) {
      if (progress.stage == "Measuring") action();
    };
  }

  test::ScratchFolder m_folder;
  int m_files = 0;
  Worker m_worker;

 private slots:
  void runsAndProfilesInOneProcess() {
    const Job job = jobOf(smallCnn());
    QCOMPARE_LT(test::relativeError(m_worker.run(job).outputs, evaluateModel(smallCnn(), job.inputs)), 1e-5);
    const int process = m_worker.processId();

    const Job unfused = jobOf(smallCnn(), {.fusionOff = {"all"}});
    const Profile profile = m_worker.profile(unfused, {.runs = 7});
    QCOMPARE(m_worker.processId(), process);
    QCOMPARE(profile.latency.runs, 7);
    QCOMPARE(profile.clusters.size(), unfused.plan->clusters.size());
    QCOMPARE_GT(profile.clusters.size(), job.plan->clusters.size());
    QCOMPARE(profile.clusters[0].backend, "cpu");
    QVERIFY(profile.latency.median > 0 && profile.clusterMilliseconds() > 0 && profile.compileMilliseconds > 0);
  }

  void carriesTensorsOfManyChunks() {
    const Job job = jobOf(test::modelOf("g (float[2500001] x) => (float[2500001] y) { n = Neg(x) y = Neg(n) }"));
    QCOMPARE(test::relativeError(m_worker.run(job).outputs, job.inputs), 0);
  }

  void aCrashCostsOneMeasurement() {
    const Job job = jobOf(smallCnn());
    const Monitor crash{.report = whenMeasuring([&] { ::kill(m_worker.processId(), SIGKILL); })};
    VERIFY_FAILS(m_worker.profile(job, endless, crash), "the worker process was killed", Error::Kind::Internal);
    QCOMPARE(m_worker.profile(job, {.runs = 1}).latency.runs, 1);
  }

  void cancellingKills() {
    const Job job = jobOf(smallCnn());
    std::stop_source source;
    int process = 0;
    const Monitor cancel{source.get_token(), whenMeasuring([&] {
                           process = m_worker.processId();
                           source.request_stop();
                         })};
    VERIFY_FAILS(m_worker.profile(job, endless, cancel), "cancelled", Error::Kind::Cancelled);
    QVERIFY(process != 0 && !std::filesystem::exists(formatted("/proc/{}", process)));
    QCOMPARE(m_worker.profile(job, {.runs = 1}).latency.runs, 1);
  }

  void noticesThatTheFileHasChanged() {
    const Job job = jobOf(smallCnn());
    writeModel(test::modelOf("g (float[N,3,8,8] x) => (float[N,3,8,8] y) { y = Relu(x) }"), job.file);
    VERIFY_FAILS(m_worker.run(job), "open it again");
  }

  void reportsAProgramThatIsMissingOrForeign() {
    const Job job = jobOf(smallCnn());
    VERIFY_FAILS(Worker(m_folder / "absent").run(job), "cannot start", Error::Kind::Internal);
    VERIFY_FAILS(Worker("/bin/false").run(job), "the worker process", Error::Kind::Internal);
  }

  void exportsWhatOnnxRuntimeConfirms() {
    const ExportRequest request = exportOf(smallCnn());
    const ExportResult result = exportModel(m_worker, request);
    QCOMPARE(result.verification.value_or(Verification{}).judge, "ONNX Runtime");
    const Model written = readModel(request.destination);
    QCOMPARE(written.graph->nodes.size(), 2);
    QCOMPARE(written.graph->values[written.graph->inputs[0]].type.toString(), "float32[N, 3, 8, 8]");
  }

  void judgesByItselfWithoutOnnxRuntime() {
    qputenv("FUSESCOPE_ONNXRUNTIME", (m_folder / "absent.so").c_str());
    const auto restore = qScopeGuard([] { qunsetenv("FUSESCOPE_ONNXRUNTIME"); });
    Worker worker;
    QCOMPARE(exportModel(worker, exportOf(smallCnn())).verification.value_or(Verification{}).judge,
             "our unfused run (ONNX Runtime is not installed)");
  }

  void aFailedCheckLeavesTheOlderFile() {
    ExportRequest request = exportOf(smallCnn());
    request.model = smallCnn(2);  // as if a rewrite had spoiled the weights
    writeFile(request.destination, "older");
    const auto entries = [&] { return std::ranges::distance(std::filesystem::directory_iterator(m_folder.path())); };
    const auto before = entries();
    VERIFY_FAILS(exportModel(m_worker, request), "output 'y' of the export is off", Error::Kind::CheckFailed);
    QCOMPARE(readFile(request.destination), "older");
    QCOMPARE(entries(), before);
  }

  void comparesOutputsAndSpeed() {
    const auto side = [&](const Model& model, const std::string& name) {
      const std::filesystem::path file = m_folder.saved(model, name);
      return CompareRequest::Side{file, readModel(file)};
    };
    CompareRequest request{side(smallCnn(), "a.onnx"), side(smallCnn(), "b.onnx"), {}, {}, true, {.runs = 5}};
    Comparison comparison = compareModels(m_worker, request);
    QVERIFY(comparison.diff.identical());
    QCOMPARE(comparison.outputs.at(0).deviation.absolute, 0);
    QCOMPARE(comparison.speed.value_or(Comparison::Speed{}).b.runs, 5);

    request.b = side(smallCnn(2), "c.onnx");
    comparison = compareModels(m_worker, request);
    QCOMPARE(comparison.diff.weights.size(), 2);
    QCOMPARE_GT(comparison.outputs.at(0).deviation.relative, 0.1);

    request.b = side(test::modelOf("g (float[2] z) => (float[2] y) { y = Relu(z) }"), "d.onnx");
    comparison = compareModels(m_worker, request);
    QVERIFY(!comparison.speed && comparison.whyNotRun.contains("input 'z'"));
  }
};

FUSESCOPE_TEST(WorkerTest)

}  // namespace fusescope

#include "worker_test.moc"
