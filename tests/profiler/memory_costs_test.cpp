#include <nlohmann/json.hpp>

#include <QTest>

#include "profiler/export.h"
#include "profiler/memory/budget.h"
#include "profiler/memory/memory_json.h"
#include "profiler/runs/run_json.h"
#include "tests/support/failures.h"
#include "tests/support/memory_samples.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"

namespace fusescope {

/// Nothing here depends on how long anything takes.
class MemoryCostsTest : public QObject {
  Q_OBJECT

  [[nodiscard]] Job jobWith(const MemoryChoices& choices) const {
    return makeJob(m_file, m_model, {.threads = 1, .memory = choices});
  }

  static const SwitchCost& costOf(const SwitchCosts& costs, std::string_view name) {
    return *std::ranges::find(costs.switches, name, [](const SwitchCost& cost) { return cost.which.name; });
  }

  test::ScratchFolder m_folder;
  std::filesystem::path m_file = m_folder.saved(test::modelWithSkip());
  Model m_model = readModel(m_file);
  Worker m_worker;

 private slots:
  void roundsBudgetsUp_data() {
    QTest::addColumn<double>("bytes");
    QTest::addColumn<int>("digits");
    QTest::addColumn<QString>("spelled");
    QTest::newRow("nothing is still a budget") << 0.0 << 3 << "1";
    QTest::newRow("round already") << 8.0 * (1 << 20) << 3 << "8MiB";
    QTest::newRow("one byte more") << (8.0 * (1 << 20)) + 1 << 3 << "8203KiB";
    QTest::newRow("two digits") << 11.3 * (1 << 20) << 2 << "12MiB";
  }
  void roundsBudgetsUp() {
    QFETCH(const double, bytes);
    QFETCH(const int, digits);
    QTEST(QString::fromStdString(spelledBytes(roundedBudget(bytes, digits))), "spelled");
  }

  void timesOnlyTheSwitchesThatChangeThePlan() {
    const Job job = jobWith({});
    const SwitchCosts costs = measureSwitchCosts(m_worker, job, m_model, {.runs = 3});
    QCOMPARE(costs.switches.size(), memorySwitches().size());
    const SwitchCost& reuse = costOf(costs, "reuse-buffers");
    QVERIFY(reuse.isInUse && reuse.race && reuse.race->with.runs == 3);
    QCOMPARE(reuse.bytesWith, job.plan->memory->counted());
    QCOMPARE_GT(reuse.bytesWithout, reuse.bytesWith);
    QCOMPARE(reuse.describeTime(), "time within noise");  // one round can show nothing
    const SwitchCost& sums = costOf(costs, "split-sums");
    QVERIFY(!sums.isInUse && !sums.race);
    QCOMPARE(sums.describeTime(), "changes nothing");
  }

  void theLadderGoesDownToTheLeastAndEachBudgetGivesItsPlan() {
    const Job least = jobWith({.budget = 1});
    const Tradeoff tradeoff = measureTradeoff(m_worker, least, m_model, {.runs = 3});
    QCOMPARE_GE(tradeoff.points.size(), 2U);
    QCOMPARE(tradeoff.points.front().budget, 0);
    QCOMPARE_LE(tradeoff.points.back().bytes, leastBudgetFor(least.plan->memory->counted()));
    for (const auto& [larger, smaller] : tradeoff.points | std::views::pairwise) {
      QCOMPARE_LT(smaller.bytes, larger.bytes);
      QCOMPARE(jobWith({.budget = smaller.budget}).plan->memory->counted(), smaller.bytes);
      QCOMPARE(smaller.latency.runs, 3);
    }
  }

  void aMissedBudgetIsNeitherTimedNorExported() {
    const Job job = jobWith({.budget = 1});
    const QString shortfall = QString::fromStdString(job.plan->memory->shortfall);
    QVERIFY(!shortfall.isEmpty());
    VERIFY_FAILS(measureSwitchCosts(m_worker, job, m_model, {}), shortfall, Error::Kind::CheckFailed);
    const ExportRequest request{m_file, m_model, job.recipe, m_folder / "out.onnx", false};
    VERIFY_FAILS(exportModel(m_worker, request), shortfall, Error::Kind::CheckFailed);
    QVERIFY(!std::filesystem::exists(request.destination));
  }

  void aRunKeepsWhatTheWorkerTook() {
    const Json kept = jsonOf(Run{.residentBytes = 12345}, nullptr);
    QCOMPARE(runFrom({&kept, "run"}).residentBytes, 12345);
    Json older = kept;
    older.erase("resident_bytes");
    QCOMPARE(runFrom({&older, "run"}).residentBytes, 0);
  }

  void theHostAndTheDeviceStandApart() {
    const MemoryMap map{.lowerBound = 90,
                        .host = {.inputs = 5, .swapped = 40},
                        .device = MemoryMap::Side{.activations = 100, .weights = 7},
                        .countsTotal = true};
    const std::vector<MemoryFigure> figures = figuresOf(map, {.host = 50});
    const MemoryFigure& budgeted = *std::ranges::find_if(figures, &MemoryFigure::isBudgeted);
    QVERIFY(budgeted.name == "Total" && budgeted.host == 45 && budgeted.device == 107);
    const MemoryFigure& bound = *std::ranges::find(figures, "Lower bound", &MemoryFigure::name);
    QVERIFY(!bound.host && bound.device == 90);
    QVERIFY(figures.back().host == 50 && !figures.back().device);
    QCOMPARE(describeWaste(map), "11% over its lower bound");
  }
};

FUSESCOPE_TEST(MemoryCostsTest)

}  // namespace fusescope

#include "memory_costs_test.moc"
