#include <QTest>
#include <random>
#include <thread>

#include "model/system/files.h"
#include "optimizer/aliases.h"
#include "optimizer/tuning/options.h"
#include "profiler/tuning/knowledge.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"

namespace fusescope {
namespace {

constexpr std::string_view threeProducts = R"(
    g (float[96,32] x, float[32,64] u, float[64,128] v, float[128,96] w) => (float[96,96] y)
    { a = MatMul(x, u)  b = MatMul(a, v)  y = MatMul(b, w) })";

/// It has knobs of every kind.
constexpr std::string_view convolutionsAndAPool = R"(
    g (float[1,16,90,90] x, float[32,16,3,3] u, float[16,32,1,1] v) => (float[1,16,86,86] y)
    { a = Conv(x, u)  b = MaxPool<kernel_shape=[3,3]>(a)  y = Conv(b, v) })";

/// Real Plans, with planted times and a clock of its own. A cluster takes 1 ms, times the factor of each of its knobs.
class PlantedBench : public TuningBench {
 public:
  using Value = std::pair<std::string, std::string>;

  std::map<Value, double> factors;
  std::set<Value> wrong;
  std::set<Value> crashing;
  double noise = 0;
  double hiddenCost = 0;  ///< of each choice, in the whole model alone
  std::set<Value> tried;
  int mostRuns = 0;  ///< that were asked for at once

  explicit PlantedBench(std::string_view graph = threeProducts)
      : m_model(test::withSeededWeights(test::modelOf(graph))) {}

  [[nodiscard]] double seconds() const override { return m_seconds; }

  PlanPtr plan(const KnobChoices& choices, const Monitor& /*monitor*/) override {
    PlanPtr& known = m_plans[choices];
    if (!known) known = makePlan(m_model, {.tuning = {.choices = choices}}, {.threads = 2});
    return known;
  }

  std::vector<Tensor> outputs(const KnobChoices& choices, const Monitor& /*monitor*/) override {
    start(choices);
    return {Tensor::ofFloats({1}, std::array{holdsAny(choices, wrong) ? 1.01F : 1.0F})};
  }

  std::vector<Profile> profile(std::span<const KnobChoices> rivals, int runs, const Monitor& /*monitor*/) override {
    std::vector<Profile> profiles;
    for (const KnobChoices& choices : rivals) profiles.push_back(measure(choices, runs));
    return profiles;
  }

  std::vector<Timing> race(std::span<const KnobChoices> rivals, int runs, const Monitor& /*monitor*/) override {
    std::vector<Timing> latencies;
    for (const KnobChoices& choices : rivals) {
      const double time = measure(choices, runs).latency.median + (hiddenCost * static_cast<double>(choices.size()));
      latencies.push_back(Timing::of(std::vector(runs, time)));
    }
    return latencies;
  }

  /// The value at `place` of the knob of this name in this cluster.
  Value valueOf(std::string_view name, int cluster, std::size_t place) {
    for (const auto& [key, site] : sitesOf(*plan({}, {}))) {
      if (key.starts_with(name) && site.clusters.contains(cluster)) return {key, site.knob.values.at(place)};
    }
    throw internalError("cluster {} has no knob '{}'", cluster, name);
  }

 private:
  static bool holdsAny(const KnobChoices& choices, const std::set<Value>& values) {
    return std::ranges::any_of(choices, [&](const Value& choice) { return values.contains(choice); });
  }

  void start(const KnobChoices& choices) {
    m_seconds += 0.05;
    if (holdsAny(choices, crashing)) throw internalError("the worker died");
  }

  Profile measure(const KnobChoices& choices, int runs) {
    start(choices);
    tried.insert_range(choices);
    mostRuns = std::max(mostRuns, runs);
    Profile profile{.plan = plan(choices, {})};
    profile.clusters.assign(profile.plan->clusters.size(), {1, "cpu"});
    for (const auto& [key, site] : sitesOf(*profile.plan)) {
      const Value value{key, site.knob.value};
      for (const int cluster : site.clusters)
        profile.clusters[cluster].milliseconds *= factors.contains(value) ? factors[value] : 1;
    }
    for (ClusterProfile& cluster : profile.clusters)
      cluster.milliseconds *= 1 + (noise * std::uniform_real_distribution(-1.0, 1.0)(m_random));
    profile.latency = Timing::of(std::vector(runs, profile.clusterMilliseconds()));
    m_seconds += runs * profile.latency.median / 1000;
    return profile;
  }

  Model m_model;
  std::map<KnobChoices, PlanPtr> m_plans;
  std::mt19937 m_random{1};
  double m_seconds = 0;
};

/// Blockings alone, so that the clusters stay as they are.
KnobSearchRequest blockingSearch() { return {.scope = {.tuning = {.kinds = {"blocking"}}}}; }

/// After a search with these options, in which nothing gains.
PlantedBench benchAfter(const std::vector<Setting>& settings, std::string_view graph = threeProducts) {
  Recipe recipe;
  setOptions(recipe, settings);
  PlantedBench bench(graph);
  searchKnobs(bench, {.scope = {.tuning = recipe.tuning}});
  return bench;
}

}  // namespace

class TuningTest : public QObject {
  Q_OBJECT

 private slots:
  void findsWhatWasPlanted_data() {
    QTest::addColumn<double>("noise");
    QTest::newRow("exact times") << 0.0;
    QTest::newRow("noisy times") << 0.004;
  }
  void findsWhatWasPlanted() {
    QFETCH(const double, noise);
    PlantedBench bench;
    const auto first = bench.valueOf("register-tile", 0, 2);
    const auto last = bench.valueOf("register-tile", 2, 1);
    bench.factors = {{first, 0.5},
                     {last, 0.8},
                     {bench.valueOf("register-tile", 0, 1), 0.9},
                     {bench.valueOf("register-tile", 1, 1), 2}};
    bench.noise = noise;
    const KnobReport report = searchKnobs(bench, blockingSearch()).report;
    QVERIFY(report.choices == (KnobChoices{first, last}));
    QCOMPARE(report.ending, KnobReport::Ending::Exhausted);
    QCOMPARE(report.kept.at(0).knob.key, first.first);
    QCOMPARE_LT(std::abs(report.race->gain() - 0.7), 0.03);
    QVERIFY(std::ranges::is_sorted(report.curve, std::greater(), &KnobReport::Point::estimate));
  }

  void aWrongOrCrashingValueNeverWins() {
    PlantedBench bench;
    const auto wrong = bench.valueOf("register-tile", 0, 1);
    const auto crashing = bench.valueOf("register-tile", 1, 1);
    const auto sound = bench.valueOf("register-tile", 2, 1);
    bench.factors = {{wrong, 0.1}, {crashing, 0.1}, {sound, 0.8}};
    bench.wrong = {wrong};
    bench.crashing = {crashing};
    const KnobReport report = searchKnobs(bench, blockingSearch()).report;
    QVERIFY(report.choices == KnobChoices{sound});
    const std::string faults = joined(report.faults, "\n", std::identity());
    QVERIFY2(faults.contains(wrong.first + "=" + wrong.second + ": output 0 is off"), faults.c_str());
    QVERIFY2(faults.contains(crashing.first + "=" + crashing.second + ": the worker died"), faults.c_str());
  }

  void keepsNothingThatSlowsTheWholeModel() {
    PlantedBench bench;
    bench.factors = {{bench.valueOf("register-tile", 0, 1), 0.8}};
    bench.hiddenCost = 0.3;
    const KnobReport report = searchKnobs(bench, blockingSearch()).report;
    QVERIFY(report.race && report.race->gain() < 0);
    QVERIFY(report.choices.empty() && report.kept.empty());
  }

  void staysInsideItsNodes() {
    PlantedBench bench;
    const auto middle = bench.valueOf("register-tile", 1, 1);
    bench.factors = {{bench.valueOf("register-tile", 0, 1), 0.5}, {middle, 0.5}};
    KnobSearchRequest request = blockingSearch();
    request.scope.nodes = {{NodePath{{1}}}};
    QVERIFY(searchKnobs(bench, request).report.choices == KnobChoices{middle});
  }

  void jobsChooseWhatIsTried() {
    const auto triedWith = [](const std::vector<Setting>& settings) {
      PlantedBench bench = benchAfter(settings, convolutionsAndAPool);
      const KnobSites sites = sitesOf(*bench.plan({}, {}));
      std::set<std::string_view> kinds;
      for (const auto& [key, value] : bench.tried) {
        if (!sites.contains(key)) continue;  // another choice has brought it up
        const Knob::Kind kind = sites.at(key).knob.kind;
        kinds.insert(kind == Knob::Kind::Tile && value.ends_with('~') ? "uneven"
                                                                      : knobKindNames()[std::to_underlying(kind)]);
      }
      return joined(kinds, " ", std::identity());
    };
    QCOMPARE(triedWith({{"job_type", "1"}}), "boundary tile");
    QCOMPARE(triedWith({{"job_type", "1"}, {"Fnonhomo_split", "true"}}), "boundary tile uneven");
    QCOMPARE(triedWith({{"job_type", "2"}}), "blocking implementation");
    QCOMPARE(triedWith({{"job_type", "2"}, {"Fop_format", "true"}}), "blocking implementation layout");
  }

  void depthAndStoppingRulesBoundTheEffort() {
    const PlantedBench usual = benchAfter({{"tune_optimization_level", "O2"}});
    QCOMPARE_GT(benchAfter({{"tune_optimization_level", "O1"}}).mostRuns, usual.mostRuns);
    QCOMPARE_GT(benchAfter({{"Fdeeper_opat", "true"}}).mostRuns, usual.mostRuns);
    QCOMPARE_GT(usual.mostRuns, 2);
    QCOMPARE(benchAfter({{"autotuning::max_runs", "2"}}).mostRuns, 2);

    const std::set<PlantedBench::Value> hasty = benchAfter({{"autotuning::not_improved", "1"}}).tried;
    QCOMPARE(std::set(std::from_range, hasty | std::views::keys).size(), hasty.size());
    QCOMPARE_LT(hasty.size(), usual.tried.size());
  }

  void endsInTimeAndGoesOnFromThere() {
    PlantedBench bench;
    const auto early = bench.valueOf("register-tile", 0, 1);
    bench.factors = {{early, 0.5}};
    const int all = searchKnobs(bench, blockingSearch()).report.candidates;

    KnobSearchRequest request = blockingSearch();
    request.seconds = 1;
    const KnobSearchResult cut = searchKnobs(bench, request);
    QCOMPARE(cut.report.ending, KnobReport::Ending::OutOfTime);
    QCOMPARE_LE(cut.report.seconds, 1.1 * request.seconds);
    QCOMPARE_GT(cut.report.candidates, 0);

    request = blockingSearch();
    request.known = cut.progress.choices;
    request.records = cut.progress.records;
    const KnobReport rest = searchKnobs(bench, request).report;
    QVERIFY(rest.choices == KnobChoices{early});
    QCOMPARE_LT(rest.candidates, all);
  }

  void knownChoicesAreCheckedAgain() {
    PlantedBench bench;
    const auto good = bench.valueOf("register-tile", 0, 2);
    const auto bad = bench.valueOf("register-tile", 2, 2);
    bench.factors = {{good, 0.7}, {bad, 1.5}};
    KnobSearchRequest request = blockingSearch();
    request.known = {good, bad, {"block:of-another-model", "1x1"}};
    const KnobSearchResult result = searchKnobs(bench, request);
    QVERIFY(result.report.choices == KnobChoices{good});
    QVERIFY(result.report.kept.at(0).wasKnown);
    QVERIFY(result.refuted == KnobChoices{bad});
  }

  void readsVersion1OfTheKnowledgeBase() {
    const KnowledgeBase base(SOURCE_DIR "/tests/profiler/fixtures/knowledge_v1");
    QCOMPARE(base.choicesFor("A processor, 2 threads").at("implementation:1x56x56x64:float32"), "winograd-2");
    QVERIFY(base.choicesFor("A processor, 1 thread").empty());
    const std::string key = "block:64x64x64:float32";
    const KnobProgress progress{{{key, "12x2"}}, {{key, {{{"6x1", 1.25}}, {"48x4"}, 1}}}};
    QVERIFY(base.progressOf("0123") == progress);

    const test::ScratchFolder folder;
    KnowledgeBase(folder.path()).saveProgress("0123", progress);
    QVERIFY(KnowledgeBase(folder.path()).progressOf("0123") == progress);
  }

  void tunersAtOnceLoseNothing() {
    const test::ScratchFolder folder;
    const auto learn = [&](int tuner) {
      for (int knob = 0; knob < 20; ++knob)
        KnowledgeBase(folder.path()).learn("device", {{formatted("{}:{}", tuner, knob), "1"}});
    };
    std::array tuners{std::jthread(learn, 0), std::jthread(learn, 1), std::jthread(learn, 2)};
    for (std::jthread& tuner : tuners) tuner.join();
    const KnowledgeBase base(folder.path());
    QCOMPARE(base.choicesFor("device").size(), 60);
    base.learn("device", {}, {{"0:0", "1"}, {"0:1", "since replaced"}});
    QCOMPARE(base.choicesFor("device").size(), 59);
  }

  void aForeignKnowledgeBaseIsLeftAlone() {
    const test::ScratchFolder folder;
    const KnowledgeBase base(folder.path());
    const std::string newer = R"({"format": "fusescope-knowledge", "version": 99})";
    writeFile(base.file(), newer);
    VERIFY_FAILS(base.learn("device", {{"a", "1"}}), "version 99");
    QCOMPARE(readFile(base.file()), newer);
    writeFile(base.file(), "{ cut o");
    VERIFY_FAILS(base.choicesFor("device"), "knowledge.json");
  }
};

FUSESCOPE_TEST(TuningTest)

}  // namespace fusescope

#include "tuning_test.moc"
