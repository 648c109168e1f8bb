#include <QTest>
#include <algorithm>
#include <random>
#include <ranges>

#include "model/lowering.h"
#include "optimizer/memory/map.h"
#include "optimizer/memory/options.h"
#include "optimizer/memory/strategies.h"
#include "optimizer/rewrite/rewrite.h"
#include "tests/backends/collisions.h"
#include "tests/backends/vulkan_bench.h"
#include "tests/support/models.h"
#include "tests/support/random_layers.h"
#include "tests/support/recipes.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope::test {
namespace {

/// `s` waits while the middle runs, which is the peak.
constexpr const char* withALongSkip =
    R"(g (float[1,2,40,16] x, float[16,2,1,1] u, float[32,16,1,1] v, float[32,32,3,3] w, float[16,32,1,1] p,
          float[2,16,1,1] q) => (float[1,2,40,16] y) {
       s = Conv(x, u)  a = Conv(s, v)  r = Relu(a)  b = Conv<pads=[1,1,1,1]>(r, w)  t = Tanh(b)  c = Conv<pads=[1,1,1,1]>(t, w)
       d = Conv(c, p)  e = Add(d, s)  y = Conv(e, q) })";

constexpr const char* withLargeWeights =
    R"(g (float[4,64] x, float[64,64] a, float[64,64] b, float[64,64] c, float[64,64] d) => (float[4,64] y) {
       p = MatMul(x, a)  q = Tanh(p)  r = MatMul(q, b)  s = Tanh(r)  t = MatMul(s, c)  u = Tanh(t)  y = MatMul(u, d) })";

bool saves(const Plan& plan, std::string_view strategy) {
  return std::ranges::contains(plan.memory->savings, strategy, &MemoryMap::Saving::strategy);
}

/// Any switches, marks and preset, and mostly a budget between the least and what needs none.
Recipe withRandomStrategies(Recipe recipe, const Model& model, const Target& target, std::mt19937& random) {
  MemoryChoices& choices = recipe.memory;
  choices.poison = true;
  choices.countsTotal = random() % 4 == 0;
  if (random() % 4 == 0) choices.preset = memory::presetNames()[random() % memory::presetNames().size()];
  for (const MemorySwitch& each : memorySwitches()) {
    if (random() % 3 == 0) choices.*each.use = random() % 4 == 0 ? MemoryChoices::Use::Off : MemoryChoices::Use::On;
  }
  for (const Node& node : model.graph->nodes) {
    if (random() % 6 == 0) choices.marks.insert({random() % 2 == 0 ? "swap" : "recompute", {node.origins[0]}});
  }
  if (random() % 4 == 0) return recipe;
  const std::int64_t free = makePlan(model, recipe, target)->memory->counted();
  choices.budget = 1;
  const std::int64_t least = std::max<std::int64_t>(makePlan(model, recipe, target)->memory->counted(), 1);
  choices.budget = least + (std::max<std::int64_t>(free - least, 0) * static_cast<std::int64_t>(random() % 3) / 4);
  return recipe;
}

/// Runs random graphs under random strategies, and counts those that work in place, recompute, swap, patch and stream.
std::array<int, 5> tryStrategies(
    int graphs, const Recipe& base,
    const std::function<std::vector<Tensor>(const PlanPtr&, std::span<const Tensor>)>& run) {
  std::array<int, 5> seen{};
  const int first = qEnvironmentVariableIntValue("FUSESCOPE_FIRST_GRAPH");
  for (int seed = first; seed < first + graphs; ++seed) {
    std::mt19937 random(seed);
    const bool isAnyGraph = seed % 4 == 3;
    const std::string text = isAnyGraph      ? randomGraph(seed)
                             : seed % 4 == 2 ? randomLayers(random)
                                             : randomSkips(random);
    Model model = isAnyGraph ? modelOf(text) : withSeededWeights(modelOf(text));
    if (seed % 16 == 9) model = applyEdits(model, {.training = true});  // where tensors wait longest
    const Target target = std::array{avx2, avx512, neon}.at(seed % 3);
    Recipe start = base;
    if (base.running.backend == "vulkan" && seed % 3 == 0)
      start.running.pins = {{"cpu", {model.graph->nodes[random() % model.graph->nodes.size()].origins[0]}}};
    const Recipe recipe = withRandomStrategies(start, model, target, random);
    const PlanPtr plan = makePlan(model, recipe, target);
    const std::vector<Tensor> inputs = seededInputs(model, seed);
    std::string fault = plan->memory->shortfall;
    if (buffersCollide(*plan->schedule)) fault = "buffers collide";
    if (const double error = fault.empty() ? relativeError(run(plan, inputs), evaluateModel(model, inputs)) : 0;
        error > 1e-4)
      fault = formatted("an error of {}", error);
    if (!fault.empty()) {
      qInfo().noquote() << formatted("{}\n{}\n{}", text, toJson(recipe), toString(*plan->schedule)).c_str();
      QTest::qFail(formatted("{} at seed {}", fault, seed).c_str(), __FILE__, __LINE__);
      break;
    }
    const Schedule& schedule = *plan->schedule;
    const auto has = [&](Buffer::Role role) { return std::ranges::contains(schedule.buffers, role, &Buffer::role); };
    const std::array<bool, 5> done{saves(*plan, "in-place"), has(Buffer::Role::Recomputed),
                                   has(Buffer::Role::SwappedIn), has(Buffer::Role::Patch),
                                   schedule.weightRoomBytes > 0};
    for (auto&& [count, isDone] : std::views::zip(seen, done)) count += isDone ? 1 : 0;
  }
  return seen;
}

}  // namespace

/// Memory strategies lower the peak, meet budgets, and change no result.
class MemoryTest : public QObject {
  Q_OBJECT

  VulkanBench m_vulkan;

 private slots:
  void cleanup() { QCOMPARE(m_vulkan.takeMessages(), ""); }

  void eachStrategyLowersThePeak_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("without");
    QTest::addColumn<QString>("with");
    QTest::addColumn<QString>("strategy");
    const QString skip = withALongSkip;
    QTest::newRow("reuse") << skip << "disable_reuse_memory=1" << "" << "reuse-buffers";
    QTest::newRow("recompute") << skip << "" << "recompute=on" << "recompute";
    QTest::newRow("recompute by preset") << skip << "memory-strategy=NO_MEM_OPT" << "memory-strategy=5" << "recompute";
    QTest::newRow("recompute by mark") << skip << "memory-marks=recompute@s memory-strategy=1"
                                       << "memory-marks=recompute@s memory-strategy=MANUAL" << "recompute";
    QTest::newRow("swap") << skip << "" << "swap=on" << "swap";
    QTest::newRow("swap by mark") << skip << "" << "memory-marks=swap@s" << "swap";
    QTest::newRow("a mark on a part of a Concat")
        << QString(skip).replace("Add(d, s)", "Concat<axis=1>(d, s)").replace("[2,16,1,1]", "[2,32,1,1]") << ""
        << "memory-marks=recompute@s" << "recompute";
    QTest::newRow("patches") << skip << "" << "patches=on" << "patches";
    QTest::newRow("in place") << "g (float[37,4] x, float[4,64] u, float[64,4] v, float[4,64] w) => (float[37,64] y)"
                                 "{ a = MatMul(x, u)  b = MatMul(a, v)  r = Relu(b)  c = MatMul(r, w)  y = Add(c, a) }"
                              << "in-place=off" << "" << "in-place";
    QTest::newRow("reorder") << "g (float[64,4] x, float[64,4] w, float[4,64] u, float[64,4] v) => (float[64,8] y)"
                                "{ n = Neg(x)  a = MatMul(x, u)  b = MatMul(n, u)  c = MatMul(a, v)  d = MatMul(b, w)  "
                                "y = Concat<axis=1>(c, d) }"
                             << "reorder=off" << "" << "reorder";
    QTest::newRow("split sums")
        << "g (float[64,4] x, float[4,64] w) => (float[64,64] y) { p = Neg(x)  q = Abs(x)  r = Sin(x)"
           "  a = MatMul(x, w)  b = MatMul(p, w)  c = MatMul(q, w)  d = MatMul(r, w)  y = Sum(a, b, c, d) }"
        << "" << "memory-strategy=SCHEDULING_HEURISTICS" << "split-sums";
    QTest::newRow("stream weights") << withLargeWeights << "total-memory=true"
                                    << "total-memory=true stream-weights=on" << "stream-weights";
  }
  void eachStrategyLowersThePeak() {
    QFETCH(const QString, graph);
    QFETCH(const QString, without);
    QFETCH(const QString, with);
    QFETCH(const QString, strategy);
    const Model model = withSeededWeights(modelOf(graph.toStdString()));
    const std::vector<Tensor> inputs = seededInputs(model);
    const std::vector<Tensor> want = evaluateModel(model, inputs);
    for (const Recipe& base : {Recipe{.fusionOff = {"sibling-matmuls"}}, onVulkan()}) {
      const Recipe recipe = withSettings(base, with + " poison=true");
      const PlanPtr plan = makePlan(model, recipe, avx2);
      QVERIFY(saves(*plan, strategy.toStdString()));
      QCOMPARE_LT(plan->memory->counted(), makePlan(model, withSettings(base, without), avx2)->memory->counted());
      const bool isOnGpu = base.running.backend == "vulkan";
      QCOMPARE_LT(
          relativeError(isOnGpu ? m_vulkan.run(model, inputs, recipe).outputs : runPlan(plan, inputs, {.checks = true}),
                        want),
          1e-5);
    }
  }

  void aModelsOwnAttributesAreMarks_data() {
    QTest::addColumn<QString>("node");
    QTest::addColumn<QString>("marked");
    QTest::addColumn<QString>("strategy");
    QTest::newRow("a hint on the producer") << "s = Conv" << "s = Conv<_recompute_hint=0>" << "recompute";
    QTest::newRow("an index on the consumer") << "e = Add" << "e = Add<_swap_to_host=1>" << "swap";
    QTest::newRow("a list of them") << "e = Add" << "e = Add<_swap_to_host=[1]>" << "swap";
  }
  void aModelsOwnAttributesAreMarks() {
    QFETCH(const QString, node);
    QFETCH(const QString, marked);
    QFETCH(const QString, strategy);
    const Model model = withSeededWeights(modelOf(QString(withALongSkip).replace(node, marked).toStdString()));
    const PlanPtr plan = makePlan(model, withSettings({}, "memory-strategy=2"), avx2);
    QVERIFY(saves(*plan, strategy.toStdString()));
    QCOMPARE_LT(plan->activationBytes, makePlan(model, withSettings({}, "memory-strategy=1"), avx2)->activationBytes);
  }

  void theLeastThatIsNamedFitsAndNoLess() {
    const Model model = withSeededWeights(modelOf(withALongSkip));
    const PlanPtr refused = makePlan(model, {.memory = {.budget = 16}}, avx2);
    const std::int64_t least = refused->activationBytes;
    QCOMPARE_LT(least, makePlan(model, {}, avx2)->activationBytes / 3);
    QVERIFY2(refused->memory->shortfall.contains(spelledBytes(kernel::roundUp(least, 1024))),
             refused->memory->shortfall.c_str());
    QVERIFY(refused->memory->shortfall.contains("tiles of '"));
    for (const Recipe& recipe : {Recipe(), onVulkan()}) {
      try {
        m_vulkan.run(model, seededInputs(model), withSettings(recipe, "memory-budget=16"));
        QFAIL("it ran");
      } catch (const Error& error) {
        QCOMPARE(error.kind(), Error::Kind::CheckFailed);
      }
    }
    const PlanPtr met = makePlan(model, {.memory = {.budget = least}}, avx2);
    QCOMPARE(met->memory->shortfall, "");
    const std::vector<Tensor> inputs = seededInputs(model);
    QCOMPARE_LT(relativeError(runPlan(met, inputs), evaluateModel(model, inputs)), 1e-5);
  }

  void aBudgetThatIsMetAlreadyChangesNothing() {
    const Model model = withSeededWeights(modelOf(withALongSkip));
    const PlanPtr free = makePlan(model, {}, avx2);
    QCOMPARE(toString(*makePlan(model, {.memory = {.budget = free->activationBytes}}, avx2)->schedule),
             toString(*free->schedule));
  }

  void aModelLargerThanTheDeviceStreamsItsWeights() {
    const Model model = withSeededWeights(modelOf(withLargeWeights));
    const std::vector<Tensor> inputs = seededInputs(model);
    Recipe recipe = onVulkan();
    const std::int64_t budget = makePlan(model, recipe, avx2)->memory->budgeted().weights * 5 / 8;
    recipe.memory = {.budget = budget, .countsTotal = true};
    const VulkanBench::Run run = m_vulkan.run(model, inputs, recipe);
    QCOMPARE_LT(relativeError(run.outputs, evaluateModel(model, inputs)), 1e-5);
    const DeviceUse use = run.executable->deviceUse();
    QCOMPARE_LE(use.activationBytes + use.weightBytes, budget);
    QCOMPARE(use.weightBytes, run.plan->memory->budgeted().weights);
    QVERIFY(saves(*run.plan, "overlap-swaps"));
    QCOMPARE(std::ranges::count(run.executable->trace().transfers, "weights", &Transfer::tensors), 4);

    recipe.memory = {.budget = budget, .countsTotal = true, .overlap = MemoryChoices::Use::Off};
    QCOMPARE(makePlan(model, recipe, avx2)->schedule->moves.size(), 3);  // one stays, in the room that overlapping took
  }

  void singleStreamDecidesWhetherSwapsOverlap() {
    const Model model = withSeededWeights(modelOf(withALongSkip));
    const std::vector<Tensor> inputs = seededInputs(model);
    for (const bool isSingle : {true, false}) {
      const QString options =
          QString("memory-marks=swap@s stream-weights=on enable_single_stream=") + (isSingle ? "true" : "false");
      const PlanPtr plan = makePlan(model, withSettings({}, options), avx2);
      QCOMPARE(std::ranges::none_of(plan->schedule->moves, &Move::overlaps), isSingle);
      QCOMPARE_LT(relativeError(runPlan(plan, inputs), evaluateModel(model, inputs)), 1e-5);
    }
  }

  void tilesFollowTheCacheThatIsNamed() {
    const Model model = modelOf(
        "g (float[1,4,400,64] x) => (float[1,4,h,w] y)"
        "{ e = Exp(x)  a = AveragePool<kernel_shape=[2,2]>(e)  y = MaxPool<kernel_shape=[2,2]>(a) }");
    constexpr Target target{.l1Bytes = 16 << 10, .l2Bytes = 1 << 20};
    const auto planFor = [&](const QString& value) {
      return makePlan(model, withSettings({}, "buffer_optimize=" + value), target);
    };
    QCOMPARE_LT(planFor("l1_optimize")->memory->host.tiles, planFor("l2_optimize")->memory->host.tiles / 2);
    QCOMPARE(planFor("off_optimize")->memory->host.tiles, 0);
    QCOMPARE(planFor("off_optimize")->clusters.size(), 3);
  }

  void poisonShowsAReadAfterTheLastUse() {
    const Model model = withSeededWeights(modelOf(withALongSkip));
    const std::vector<Tensor> inputs = seededInputs(model);
    Plan broken = *makePlan(model, withSettings({}, "poison=true reuse-buffers=off"), avx2);
    Schedule schedule = *broken.schedule;
    const auto isSkip = [&](const Move& move) {
      const StageId stage = schedule.buffers[move.subject].stage;
      return stage != none && schedule.program.stages[stage].name == "s";
    };
    Move early = *std::ranges::find_if(schedule.moves, isSkip);
    early.start = early.finish = early.start - 1;
    schedule.moves = {early};
    broken.schedule = std::make_shared<const Schedule>(std::move(schedule));
    QVERIFY(std::isnan(runPlan(std::make_shared<const Plan>(broken), inputs)[0].as<float>()[0]));
  }

  void noStrategyChangesAResultOnTheCpu() {
    const int graphs = layerGraphsToTry();
    const std::array seen = tryStrategies(graphs, {}, [](const PlanPtr& plan, std::span<const Tensor> inputs) {
      return runPlan(plan, inputs, {.checks = plan->clusters.size() % 2 == 0});
    });
    for (const int count : seen) QCOMPARE_GE(count, graphs / 16);
  }

  void noStrategyChangesAResultOnVulkan() {
    const int graphs = layerGraphsToTry(8);
    const std::array seen = tryStrategies(graphs, onVulkan(), [&](const PlanPtr& plan, std::span<const Tensor> inputs) {
      const auto executable = m_vulkan.backend().compile(plan, {});
      executable->bind(inputs);
      executable->run();
      executable->run();
      return executable->outputs();
    });
    for (const int count : seen) QCOMPARE_GE(count, graphs / 8);
  }
};

FUSESCOPE_TEST(MemoryTest)

}  // namespace fusescope::test

#include "memory_test.moc"
