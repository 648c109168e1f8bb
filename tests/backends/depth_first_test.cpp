#include <QTest>
#include <algorithm>
#include <random>

#include "model/lowering.h"
#include "optimizer/schedule.h"
#include "tests/backends/running.h"
#include "tests/support/models.h"
#include "tests/support/random_layers.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope::test {
namespace {

/// Sets every knob to any of its values, and again for those that this brings up. Boundaries are mostly joined.
Recipe withRandomKnobs(const Model& model, const Target& target, std::mt19937& random) {
  Recipe recipe;
  recipe.tuning.smallChannels = random() % 3 != 0;
  for (bool isNew = true; std::exchange(isNew, false);) {
    const PlanPtr plan = makePlan(model, recipe, target);
    for (const Knob& knob : plan->knobs) {
      std::string value = knob.values[random() % knob.values.size()];
      if (knob.kind == Knob::Kind::Boundary && random() % 4 != 0) value = "join";
      if ((knob.kind == Knob::Kind::Layout || value == "onednn") && random() % 3 != 0) value = knob.values[0];
      isNew = recipe.tuning.choices.try_emplace(knob.key, value).second || isNew;
    }
  }
  return recipe;
}

/// With every knob of this name at this value.
Recipe withKnobs(const Model& model, const Target& target, std::string_view name, const std::string& value) {
  Recipe recipe;
  const PlanPtr plan = makePlan(model, recipe, target);
  for (const Knob& knob : plan->knobs) {
    if (knob.key.starts_with(name)) recipe.tuning.choices[knob.key] = value;
  }
  return recipe;
}

bool hasWinograd(const Schedule& schedule) {
  return std::ranges::any_of(schedule.kernels, [](const Kernel& launch) {
    const auto* work = std::get_if<Contraction>(&launch.work);
    return work && work->winograd;
  });
}

bool hasSweep(const Schedule& schedule) {
  return std::ranges::any_of(schedule.kernels, [](const Kernel& launch) {
    const auto* nest = std::get_if<LoopNest>(&launch.work);
    return nest && std::ranges::any_of(nest->members, [](const LoopNest::Member& member) { return member.sweep > 1; });
  });
}

bool slides(const Schedule& schedule) {
  return std::ranges::any_of(schedule.pipelines, [](const Pipeline& pipeline) {
    return std::ranges::any_of(pipeline.windows, [](const Pipeline::Window& window) { return window.overlap > 0; });
  });
}

double errorOf(const PlanPtr& plan, const Model& model) {
  const std::vector<Tensor> inputs = seededInputs(model);
  return relativeError(runPlan(plan, inputs, {.checks = true}), evaluateModel(model, inputs));
}

constexpr Target smallCache{.l1Bytes = 4 << 10, .l2Bytes = 64 << 10, .threads = 2};

constexpr std::string_view invertedResidual =
    "g (float[1,8,61,24] x, float[48,8,1,1] u, float[48,1,3,3] v, float[8,48,1,1] w) => (float[1,8,61,24] y)"
    "{ a = Conv(x, u)  r = Relu(a)  d = Conv<group=48, pads=[1,1,1,1]>(r, v)  s = Relu(d)  p = Conv(s, w)  y = Add(p, "
    "x) }";

}  // namespace

/// Pipelines, Winograd's algorithm and the other knobs change the time and nothing else.
class DepthFirstTest : public QObject {
  Q_OBJECT

 private slots:
  void largeTensorsStayInWindows_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("summary");
    QTest::newRow("an inverted residual") << invertedResidual.data() << "Conv + Relu + Conv + Relu + Conv + Add";
    QTest::newRow("a stem with its pooling")
        << "g (float[1,3,121,40] x, float[32,3,3,3] w) => (float[1,32,h,w] y)"
           "{ a = Conv<pads=[1,1,1,1]>(x, w)  r = Relu(a)  y = MaxPool<kernel_shape=[3,3], strides=[2,2]>(r) }"
        << "Conv + Relu + MaxPool";
    QTest::newRow("a norm and a ReLU ahead") << "g (float[600,64] x, float[64] g, float[64,8] w) => (float[600,8] y)"
                                                "{ n = LayerNormalization(x, g)  r = Relu(n)  y = MatMul(r, w) }"
                                             << "LayerNormalization + Relu + MatMul";
    QTest::newRow("an MLP") << "g (float[500,16] x, float[16,128] u, float[128,16] w) => (float[500,16] y)"
                               "{ a = MatMul(x, u)  r = Tanh(a)  y = MatMul(r, w) }"
                            << "MatMul + Tanh + MatMul";
  }
  void largeTensorsStayInWindows() {
    QFETCH(const QString, graph);
    QFETCH(const QString, summary);
    const Model model = withSeededWeights(modelOf(graph.toStdString()));
    const PlanPtr plan = makePlan(model, {}, smallCache);
    QCOMPARE(plan->clusters.size(), 1);
    QCOMPARE(plan->clusters[0].summary, summary.toStdString());
    QCOMPARE_LT(errorOf(plan, model), 1e-5);

    const PlanPtr apart = makePlan(model, {.fusionOff = {"depth-first"}}, smallCache);
    QCOMPARE_GT(apart->clusters.size(), 1);
    QCOMPARE_LT(plan->activationBytes, apart->activationBytes * 3 / 4);
    QCOMPARE_LT(plan->clusters[0].movedBytes, std::ranges::max(apart->clusters, {}, &Cluster::movedBytes).movedBytes);
  }

  void oneStripComputesNothingTwice() {
    const Model model = withSeededWeights(modelOf(invertedResidual));
    Target alone = smallCache;
    alone.threads = 1;
    const PlanPtr plan = makePlan(model, {}, alone);
    const Schedule& schedule = *plan->schedule;
    QCOMPARE(schedule.pipelines.size(), 1);
    QVERIFY(slides(schedule));
    std::int64_t tasks = 0;
    for (const Kernel& launch : schedule.kernels) tasks += launch.tasks;
    QCOMPARE(std::ranges::distance(schedule.pipelines[0].strips | std::views::join), tasks);
    const auto window = std::ranges::find(plan->clusters[0].buffers, true, &Cluster::Buffer::slides);
    QCOMPARE(window->name, "r");
    QCOMPARE_LT(window->tile[2], window->extents[2]);
    QCOMPARE_GE(window->halo[2], 2);
  }

  void aTileOfTheResultNeedsItsHalo() {
    const PlanPtr plan = makePlan(withSeededWeights(modelOf(invertedResidual)), {}, smallCache);
    const Cluster& cluster = plan->clusters.at(0);
    const Cluster::Buffer& result = cluster.buffers.back();
    const auto expanded = std::ranges::find(cluster.buffers, "r", &Cluster::Buffer::name);
    QCOMPARE_LT(result.region.at(2), 61);
    QCOMPARE(expanded->region, (Extents{1, 48, result.region[2] + 2, 24}));
    QCOMPARE(expanded->regionStart.at(2), result.regionStart.at(2) - 1);
    QCOMPARE_GE(cluster.bytesKeptOut(), byteSize(ElementType::Float32, 2L * 48 * 61 * 24));
  }

  void aSplitEndsAPipelineAndAJoinMakesOne() {
    const Model model = withSeededWeights(modelOf(invertedResidual));
    const auto after = [](const std::string& choice) {
      return Recipe{.boundaries = {{choice, {.path = NodePath{{1}}}}}};
    };
    const PlanPtr split = makePlan(model, after("split"), smallCache);
    QCOMPARE(split->clusters[0].summary, "Conv + Relu");
    QCOMPARE(split->clusters[0].boundary, "not fused: the cluster is split here");

    const Target roomy{.l2Bytes = 2 << 20, .threads = 2};
    const PlanPtr usual = makePlan(model, {}, roomy);
    QCOMPARE(usual->clusters.size(), 3);
    QCOMPARE(usual->clusters[1].inputs[0].obstacle.remedy, Obstacle::Remedy::Join);
    const PlanPtr joined = makePlan(model, after("join"), roomy);
    QCOMPARE(joined->clusters[0].summary, "Conv + Relu + Conv + Relu");
    QCOMPARE_LT(errorOf(joined, model), 1e-5);
  }

  void attentionNeverHoldsAllOfItsScores() {
    const Model model = modelOf(
        "g (float[1,2,1500,16] q, float[1,2,300,16] k, float[1,2,300,16] v) => (float[1,2,1500,16] y) { y = "
        "Attention(q, "
        "k, v) }",
        23);
    const PlanPtr plan = makePlan(model, {}, avx2);
    QCOMPARE_LT(plan->activationBytes, byteSize(ElementType::Float32, 2L * 1500 * 300 / 2));
    QCOMPARE_LT(errorOf(plan, model), 1e-5);
  }

  void winogradStaysAccurate_data() {
    QTest::addColumn<int>("size");
    QTest::addColumn<double>("bound");
    QTest::newRow("F(2, 3)") << 2 << 2e-6;
    QTest::newRow("F(4, 3)") << 4 << 1e-5;
  }
  void winogradStaysAccurate() {
    QFETCH(const int, size);
    QFETCH(const double, bound);
    const Model model =
        withSeededWeights(modelOf("g (float[2,131,13,10] x, float[35,131,3,3] w, float[35] b) => (float[2,35,13,9] y)"
                                  "{ c = Conv<pads=[1,0,1,1]>(x, w, b)  y = Relu(c) }"));
    for (const Target& target : {avx2, avx512, neon}) {
      const PlanPtr plan =
          makePlan(model, withKnobs(model, target, "implementation", formatted("winograd-{}", size)), target);
      QVERIFY(plan->clusters[0].implementation.contains(formatted("Winograd F({}, 3)", size)));
      QCOMPARE_LT(errorOf(plan, model), bound);
    }
  }

  void winogradIsChosenWhereItSaves() {
    const auto planOf = [](int channels) {
      return makePlan(withSeededWeights(modelOf(formatted(
                          "g (float[1,{0},28,28] x, float[64,{0},3,3] w) => (float[1,64,26,26] y) {{ y = Conv(x, w) }}",
                          channels))),
                      {}, avx2);
    };
    QVERIFY(!hasWinograd(*planOf(3)->schedule));
    const PlanPtr wide = planOf(64);
    QVERIFY(hasWinograd(*wide->schedule));
    QCOMPARE_LT(wide->clusters[0].executedMacs, wide->clusters[0].macs / 2);
  }

  void aFirstLayerReadsAPaddedImage() {
    const Model model = withSeededWeights(modelOf(
        "g (float[1,3,19,17] x, float[16,3,3,3] w) => (float[1,16,19,17] y) { y = Conv<pads=[1,1,1,1]>(x, w) }"));
    for (const bool small : {true, false}) {
      const PlanPtr plan = makePlan(model, {.tuning = {.smallChannels = small}}, avx2);
      const Kernel& afterTheCopy = plan->schedule->kernels.at(1);
      QCOMPARE(std::get<Contraction>(afterTheCopy.work).left->op, small ? kernel::Op::Load : kernel::Op::Guard);
      QCOMPARE_LT(errorOf(plan, model), 1e-5);
    }
  }

  void anyTilesGiveTheUntiledResult() {
    const int graphs = layerGraphsToTry();
    std::array<int, 3> seen{};
    for (int seed = 0; seed < graphs; ++seed) {
      std::mt19937 random(seed);
      const std::string text = randomLayers(random);
      const Model model = withSeededWeights(modelOf(text));
      Target target = std::array{avx2, avx512, neon}.at(seed % 3);
      target.l2Bytes = 1024 << (random() % 6);  // which sets the sizes of bands and windows
      target.threads = 1 + static_cast<int>(random() % 3);
      const PlanPtr plan = makePlan(model, withRandomKnobs(model, target, random), target);
      const std::vector<Tensor> inputs = seededInputs(model, seed);
      const double error =
          relativeError(runPlan(plan, inputs, {.checks = seed % 2 == 0}), evaluateModel(model, inputs));
      QVERIFY2(error < 2e-5, formatted("{} at seed {}\n{}\n{}", error, seed, text, toString(*plan->schedule)).c_str());
      seen[0] += slides(*plan->schedule) ? 1 : 0;
      seen[1] += hasWinograd(*plan->schedule) ? 1 : 0;
      seen[2] += hasSweep(*plan->schedule) ? 1 : 0;
    }
    for (const int count : seen) QCOMPARE_GE(count, graphs / 10);
  }

  void knobsChangeNoResultOfAnyGraph() {
    const int graphs = layerGraphsToTry();
    int pipelines = 0;
    for (int seed = 0; seed < graphs; ++seed) {
      std::mt19937 random(seed);
      const Model model = randomModel(seed);
      Target target = std::array{avx2, avx512, neon}.at(seed % 3);
      target.l2Bytes = 256 << (random() % 4);
      const PlanPtr plan = makePlan(model, withRandomKnobs(model, target, random), target);
      const double error = errorOf(plan, model);
      QVERIFY2(error < 1e-4, formatted("{} at seed {}\n{}", error, seed, randomGraph(seed)).c_str());
      pipelines += static_cast<int>(plan->schedule->pipelines.size());
    }
    QCOMPARE_GE(pipelines, graphs / 10);
  }
};

FUSESCOPE_TEST(DepthFirstTest)

}  // namespace fusescope::test

#include "depth_first_test.moc"
