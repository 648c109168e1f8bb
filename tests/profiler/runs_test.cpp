#include <QTest>

#include "model/system/files.h"
#include "profiler/runs/baseline.h"
#include "profiler/runs/run_comparison.h"
#include "profiler/runs/workspace.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"

namespace fusescope {

/// Runs, their comparison, and workspace files. All times are made up.
class RunsTest : public QObject {
  Q_OBJECT

  static Timing steady(double median) { return {median, median * 0.995, median * 1.005, median, median, 20}; }

  static MeasuredCluster cluster(std::string summary, const std::vector<int>& nodes, double milliseconds) {
    MeasuredCluster made{.name = summary, .summary = std::move(summary), .milliseconds = milliseconds};
    for (const int node : nodes) made.nodes.push_back({{node}});
    return made;
  }

  static Run ours(double latency, std::vector<MeasuredCluster> clusters = {}) {
    return {.machine = Machine::host(), .modelHash = "a", .latency = steady(latency), .clusters = std::move(clusters)};
  }

  static RunComparison compared(Run before, Run after) {
    return compareRuns(std::make_shared<Run>(std::move(before)), std::make_shared<Run>(std::move(after)));
  }

  /// From "Conv:a Relu:b"
  static NodeOutline outlineFrom(const QString& text) {
    NodeOutline outline;
    for (int place = 0; const QString& node : text.split(' '))
      outline[{{place++}}] = {node.section(':', 0, 0).toStdString(), node.section(':', 1).toStdString()};
    return outline;
  }

  static QString fixture() {
    return QString::fromStdString(readFile(SOURCE_DIR "/tests/profiler/fixtures/workspace_v1.fusescope"));
  }

 private slots:
  void groupsClustersThatShareNodes() {
    const RunComparison comparison =
        compared(ours(10, {cluster("Conv + Relu", {0, 1}, 4), cluster("Pool", {2}, 1), cluster("Gemm", {3}, 3),
                           cluster("Cast", {4}, 0.5)}),
                 ours(8, {cluster("Conv", {0}, 3), cluster("Relu + Pool", {1, 2}, 1), cluster("Gemm", {3}, 3.06)}));
    QCOMPARE(comparison.latency.verdict(), "20% less");
    QCOMPARE(comparison.groups.size(), 3U);
    QCOMPARE(comparison.groups[0].work, "Conv + Relu, Pool → Conv, Relu + Pool");
    QCOMPARE(comparison.groups[0].time.difference(), -1.0);
    QCOMPARE(comparison.groups[1].time.verdict(), "gone");
    QCOMPARE(comparison.groups[2].time.verdict(), "within noise");
    QVERIFY(comparison.caveats.empty());
  }

  void aSharedNodeDoesNotMergeUnchangedClusters() {
    const Run run = ours(2, {cluster("A", {0, 1}, 1), cluster("B", {0, 2}, 1)});
    QCOMPARE(compared(run, run).groups.size(), 2U);
  }

  void unchangedClustersShowTheNoise() {
    Run before = ours(20, {cluster("Gelu", {0}, 1), cluster("Norm", {1}, 1)});
    Run after = ours(20, {cluster("Erf", {0}, 1.2), cluster("Mean", {1}, 3)});
    for (int node = 2; node < 12; ++node) {
      before.clusters.push_back(cluster("Conv", {node}, 1));
      after.clusters.push_back(cluster("Conv", {node}, node % 2 == 0 ? 1.3 : 0.8));
    }
    const auto realOnes = [&] {
      return std::ranges::count(compared(before, after).groups, false,
                                [](const auto& group) { return group.time.isNoise; });
    };
    QCOMPARE(realOnes(), 1);
    after.threads = 4;  // and then the same cluster may really differ
    QCOMPARE(realOnes(), 12);
  }

  void choosesTheBaseline() {
    RunLog log;
    Run foreign = ours(1);
    foreign.machine.id = "elsewhere";
    log.add(foreign);
    log.pins["elsewhere"] = 1;
    QVERIFY(!log.baselineFor(ours(2)));

    Run longer = ours(3);
    longer.recipe.inputShapes["x"] = {8};
    Run reexported = ours(3);
    reexported.modelHash = "b";
    for (const Run& run : {longer, reexported, ours(4), ours(5)}) log.add(run);
    QCOMPARE(log.baselineFor(*log.at(5))->number, 4);
    log.pin(1);
    QCOMPARE(log.baselineFor(*log.at(5))->number, 1);
    log.remove(1);
    QVERIFY(log.pins.empty());
    VERIFY_FAILS(log.pin(1), "there is no run 1");
  }

  void matchesNodesAgain_data() {
    QTest::addColumn<QString>("before");
    QTest::addColumn<QString>("after");
    QTest::addColumn<QString>("places");
    QTest::newRow("moved") << "Conv:a Relu:b" << "Cast:c Relu:b Conv:a" << "2 1";
    QTest::newRow("all renamed") << "Conv:a Relu:b Conv:c" << "Conv:x Relu:y Conv:z" << "0 1 2";
    QTest::newRow("renamed between two") << "Conv:a Relu:b Add:c Relu:d" << "Pad:p Conv:a Relu:y Add:c Relu:d"
                                         << "1 2 3 4";
    QTest::newRow("renamed, and two new") << "Conv:a Relu:b Add:c" << "Pad:p Conv:x Relu:y Cast:q Add:z" << "1 2 4";
    QTest::newRow("removed") << "Conv:a Relu:b Add:c" << "Conv:a Add:c" << "0 - 1";
    QTest::newRow("its name is another's") << "Conv:a Relu:b" << "Conv:a Tanh:b" << "0 -";
    QTest::newRow("which copy is doubtful") << "Relu:a Add:c" << "Relu:x Relu:y Add:c" << "- 2";
    QTest::newRow("repeated names") << "Relu:a Relu:a" << "Relu:a Relu:a" << "0 1";
  }
  void matchesNodesAgain() {
    QFETCH(QString, before);
    QFETCH(QString, after);
    QFETCH(QString, places);
    const NodeOutline old = outlineFrom(before);
    const NodeOutline fresh = outlineFrom(after);
    const Rematch rematch(old, fresh);
    const std::string found = joined(old, " ", [&](const auto& node) {
      const std::vector<NodePath> paths = rematch.carried({&node.first, 1});
      return paths.empty() ? "-" : paths[0].toString();
    });
    QCOMPARE(QString::fromStdString(found), places);
  }

  void carriesEveryKindOfChoice() {
    const NodeOutline old = outlineFrom("Conv:a Relu:b Add:c");
    const NodeOutline fresh = outlineFrom("Pad:p Conv:x Add:c");
    Recipe recipe{.boundaries = {{"split", {.name = "a"}}, {"split", {.name = "c*"}}, {"join", {{{1}}}}}};
    recipe.edits = {.keptNodes = {{{{2}}, "c"}}, .outNodes = {"a:0", "tensor"}};
    std::vector<std::string> remarks;
    recipe = Rematch(old, fresh).carried(recipe, remarks);
    QVERIFY(recipe.boundaries == NodeChoices({{"split", {{{1}}, "x"}}, {"split", {.name = "c*"}}}));
    QCOMPARE(recipe.edits.keptNodes.at({{2}}), "c");
    QVERIFY(recipe.edits.outNodes == std::vector<std::string>({"x:0", "tensor"}));
    QCOMPARE(remarks.at(0), "left over: join at Relu 'b'");
  }

  void aPinToADeviceKeepsTheBaseline() {
    Run pinned = ours(2);
    pinned.recipe.running.pins = {{"vulkan", {{{0}}, "conv"}}};
    pinned.deviceUse.device.backend = "vulkan";
    pinned.deviceUse.device.name = "a GPU";
    QCOMPARE(describeChoices(pinned), "conv on Vulkan");
    Run moved = pinned;
    moved.recipe.running = {.backend = "vulkan"};
    RunLog log;
    for (const Run& run : {ours(1), pinned, moved}) log.add(run);
    QCOMPARE(log.baselineFor(pinned)->number, 1);
    QCOMPARE(log.baselineFor(moved)->number, 3);
  }

  void readsVersion1AndWritesItBack() {
    const test::ScratchFolder folder;
    writeFile(folder / "a.fusescope", fixture().toStdString());
    const WorkspaceState state = readWorkspace(folder / "a.fusescope");
    QCOMPARE(state.model, std::filesystem::canonical(folder.path()) / "models/net.onnx");
    QCOMPARE(state.recipe.threads, 2);
    QCOMPARE(state.view.zoom, 1.5);
    QCOMPARE(state.log.at(1)->latency.upperQuartile, 2.6);
    QVERIFY(state.log.at(1)->samples == state.samples);
    QVERIFY(state.log.at(1)->machine.isForeign() && !state.log.pinned());

    writeWorkspace(state, folder / "b.fusescope");
    const WorkspaceState again = readWorkspace(folder / "b.fusescope");
    QVERIFY(again.recipe == state.recipe && again.view == state.view && *again.outline == *state.outline);
    QVERIFY(again.notes == state.notes && again.log.pins == state.log.pins && again.sampleHashes == state.sampleHashes);
    QCOMPARE(again.log.at(1)->machine, state.log.at(1)->machine);
    QCOMPARE(again.log.at(1)->error, 1e-7);
    QVERIFY(!readFile(folder / "b.fusescope").contains(folder.path().filename().string()));
  }

  void opensOnAnotherExport() {
    const test::ScratchFolder folder;
    writeFile(folder / "a.fusescope", fixture().toStdString());
    VERIFY_FAILS(openWorkspace(folder / "a.fusescope"), "its model is not at");
    folder.saved(test::modelOf("g (float[4] x) => (float[4] e) { a = Abs(x) [renamed] r = Relu(a) e = Exp(r) }"),
                 "net.onnx");
    const auto [state, remarks] = openWorkspace(folder / "a.fusescope");
    QVERIFY(state.recipe.fusionOffAt == NodeChoices({{"all", {{{1}}, "renamed"}}}));
    QCOMPARE(remarks.size(), 4U);
    QCOMPARE(remarks[1], "matched by place: all off at Relu 'first', now 'renamed'");
    QCOMPARE(remarks[2], "left over: all off at Neg 'last'");
    QVERIFY(remarks[3].contains("are missing") && state.samples.sources.empty());
    QVERIFY(state.log.at(1)->clusters[0].nodes == std::vector<NodePath>({{{1}}, {{2}}}));
    QCOMPARE(labelsOf(*state.log.at(1), state.modelHash).size(), 2U);
  }

  void noticesChangedSamples() {
    const test::ScratchFolder folder;
    std::filesystem::create_directory(folder / "set=1");
    writeFile(folder / "set=1/input_0.pb", "one");
    const std::filesystem::path model = folder.saved(test::randomModel(1));
    writeWorkspace({.model = model, .modelHash = hashOfPath(model), .samples = {{(folder / "set=1").string()}}},
                   folder / "a.fusescope");
    QVERIFY(openWorkspace(folder / "a.fusescope").remarks.empty());
    writeFile(folder / "set=1/input_0.pb", "two");
    QVERIFY(openWorkspace(folder / "a.fusescope").remarks.at(0).contains("have changed"));
  }

  void neverWritesNativeCode() {
    const test::ScratchFolder folder;
    WorkspaceState state{.model = folder / "m.onnx"};
    state.recipe.running = {.providers = {"cuda:library=evil.so"}, .customOps = {"evil.so"}};
    state.log.add({.recipe = state.recipe});
    writeWorkspace(state, folder / "a.fusescope");
    QVERIFY(!readFile(folder / "a.fusescope").contains("evil"));
    QVERIFY(restoredRecipe(*readWorkspace(folder / "a.fusescope").log.at(1), state.recipe) == state.recipe);
  }

  void refusesDamagedFiles_data() {
    QTest::addColumn<QString>("from");
    QTest::addColumn<QString>("to");
    QTest::addColumn<QString>("cause");
    QTest::newRow("native code") << R"("threads":2}})" << R"("custom-ops":["evil.so"]}})" << "load code";
    QTest::newRow("native code in a run")
        << R"("input-shape":["x:4"])" << R"("provider":["cuda:a=b"])" << "runs[0].recipe cannot be used";
    QTest::newRow("newer") << R"("version": 1)" << R"("version": 2)" << "it has version 2";
    QTest::newRow("another format") << "fusescope-workspace" << "other" << "not a workspace";
    QTest::newRow("wrong type") << R"("median":2.5)" << R"("median":"2,5")"
                                << "runs[0].latency_ms.median must be a number";
    QTest::newRow("bad path") << R"("path":"2")" << R"("path":"2/x")" << "nodes[2].path must be a node's path";
    QTest::newRow("huge count") << R"("cores":8)" << R"("cores":1e30)" << "must be a whole number";
    QTest::newRow("deep") << R"("notes":)" << R"("notes":)" + QString(100, '[') << "nests more than";
    QTest::newRow("cut short") << R"("nodes": [)" << "" << "not JSON";
  }
  void refusesDamagedFiles() {
    QFETCH(QString, from);
    QFETCH(QString, to);
    QFETCH(QString, cause);
    const test::ScratchFolder folder;
    writeFile(folder / "a.fusescope", fixture().replace(from, to).toStdString());
    VERIFY_FAILS(readWorkspace(folder / "a.fusescope"), cause);
  }

  void readsAnEarlyJsonAsTheBaseline() {
    const test::ScratchFolder folder;
    writeFile(folder / "a.json", R"({"version": 1, "latency_ms": {"median": 10}, "input_shapes": {"x": [4]},
        "clusters": [{"nodes": ["b"], "node_paths": ["0"], "time_ms": 9}]})");
    Run run = ours(10.4);
    run.recipe.inputShapes["renamed"] = {4};
    const RunPtr baseline = BaselineFile(folder / "a.json", "m.onnx", outlineFrom("Pad:a Conv:b")).baselineFor(run);
    QVERIFY(baseline->clusters.at(0).nodes == std::vector<NodePath>({{{1}}}));
    QVERIFY(!regressionOf(run, *baseline, regressionLimitFrom(" 5 %")));
    QVERIFY(
        regressionOf(run, *baseline, regressionLimitFrom("3.5%")).value_or("").contains("more than the baseline's"));
    run.recipe.inputShapes["renamed"] = {5};
    VERIFY_FAILS(regressionOf(run, *baseline, 0.05), "give the same shapes");
    VERIFY_FAILS(regressionLimitFrom("0.05"), "as in 5%");
  }
};

FUSESCOPE_TEST(RunsTest)

}  // namespace fusescope

#include "runs_test.moc"
