#include "profiler/worker.h"

#include <QScopeGuard>
#include <QTest>
#include <csignal>

#include "model/lowering.h"
#include "model/system/files.h"
#include "profiler/compare.h"
#include "profiler/inputs.h"
#include "profiler/judge.h"
#include "profiler/ranking.h"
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
    const Monitor crash{.onProgress = whenMeasuring([&] { ::kill(m_worker.processId(), SIGKILL); })};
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

  void checksOutputsAgainstTheOriginal() {
    const Job job = jobOf(smallCnn());
    const RunResult result = m_worker.profileWithOutputs(job, {.runs = 2});
    QCOMPARE(result.profile.latency.runs, 2);
    Reference reference(job, smallCnn());
    const Check check = reference.check(m_worker, result.outputs);
    QCOMPARE(check.remark, "ONNX Runtime");
    QCOMPARE_LT(check.error.value(), 1e-5);
    QCOMPARE_GT(reference.check(m_worker, evaluateModel(smallCnn(2), job.inputs)).error.value(), 0.1);

    Job other = job;
    other.recipe.fusionOff = {"all"};
    QVERIFY(reference.suits(other));
    other.inputs = seededInputs(smallCnn(), job.recipe.inputShapes, 7);
    QVERIFY(!reference.suits(other));
  }

  void seesASmallGainThroughDrift() {
    const std::vector<double> off{10, 14, 11, 18, 12, 16, 13};
    const auto gainOver = [&](const std::vector<double>& on) {
      PatternGain gain;
      gain.setRounds(std::span(off).first(on.size()), on);
      return gain;
    };
    const PatternGain steady = gainOver({9.5, 13.5, 10.5, 17.5, 11.5, 15.5, 12.5});
    QVERIFY(!steady.isNoise && steady.gain() == 0.5 && !steady.with.differsFrom(steady.without));
    QVERIFY(gainOver({9, 15, 10, 19, 11, 15, 12}).isNoise);                       // it loses two rounds of seven
    QVERIFY(gainOver({9.99, 13.99, 10.99, 17.99, 11.99, 15.99, 12.99}).isNoise);  // under 1%
    QVERIFY(gainOver({5, 7, 5}).isNoise);                                         // too few rounds
  }

  void ranksThePatternsThatApply_data() {
    QTest::addColumn<QString>("backend");
    QTest::newRow("ours") << "cpu";
    QTest::newRow("ONNX Runtime") << "onnxruntime";
  }
  void ranksThePatternsThatApply() {
    QFETCH(QString, backend);
    const Job job = jobOf(smallCnn(), {.running = {.backend = backend.toStdString()}});
    const std::vector<PatternGain> ranking = rankPatterns(m_worker, job, readModel(job.file), {.runs = 4});

    const auto has = [&](const char* name) { return std::ranges::contains(ranking, name, &PatternGain::pattern); };
    QVERIFY(has("batch-norm") && !has("gelu"));
    QCOMPARE(has("epilogues"), backend == "cpu");
    for (const PatternGain& each : ranking) {
      QCOMPARE(each.failure, "");
      QVERIFY(each.with.runs == 4 && each.without.runs == 4 && each.occurrences > 0);
    }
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
