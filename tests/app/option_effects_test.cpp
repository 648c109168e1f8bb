#include <QJsonArray>

#include "model/system/files.h"
#include "optimizer/plan.h"
#include "optimizer/rewrite/rewrite.h"
#include "optimizer/schedule.h"
#include "tests/app/program.h"
#include "tests/support/models.h"
#include "tests/support/recipes.h"
#include "tests/support/registry.h"

namespace fusescope {

/// What other tools' options do in the end, where the test of their own subject does not show it by their names.
class OptionEffectsTest : public test::ProgramTest {
  Q_OBJECT

 public:
  OptionEffectsTest() : ProgramTest("FUSESCOPE_KNOWLEDGE=known fusescope ") {}

 private slots:
  void initTestCase() {
    m_folder.saved(test::withSeededWeights(test::modelOf(R"(
        g (float[96,32] x, float[32,64] u, float[64,128] v) => (float[96,128] y)
        { [first] a = MatMul(x, u)  t = Tanh(a)  [second] y = Gemm(t, v) })")));
  }

  void switchesChangeTheGraph() {
    const Model model = test::withSeededWeights(test::modelOf(R"(
        g (float[1,2,6,6] x, float[4,2,1,1] w, float[64] spare) => (float[1,4,3,3] y)
        { c = Conv<strides=[2,2]>(x, w)  y = Gelu(c) })",
                                                              20));
    const auto graphWith = [&](std::initializer_list<std::pair<const char*, const char*>> settings) {
      return rewrite(model, test::recipeWith(settings)).model.graph;
    };
    const GraphPtr plain = graphWith({});

    QVERIFY(!std::ranges::contains(plain->nodes, "Slice", &Node::op));
    QCOMPARE(graphWith({{"conv::sampling", "true"}})->nodes.front().op, "Slice");

    const auto formula = [](const GraphPtr& graph) {
      return graph->nodes.back().attribute<std::string>("approximate", "none");
    };
    QCOMPARE(formula(plain), "none");
    QCOMPARE(formula(graphWith({{"enable_scope_fusion_passes", "approximate-gelu"}})), "tanh");

    const auto hasSpare = [](const GraphPtr& graph) {
      return std::ranges::contains(graph->values, "spare", &Value::name);
    };
    QVERIFY(!hasSpare(graphWith({{"compiler::remove_unused_params", "true"}})));
    QVERIFY(hasSpare(graphWith({{"compiler::remove_unused_params", "false"}})));
  }

  void fewChannelsGetTheirOwnKernel() {
    const Model model = test::withSeededWeights(test::modelOf(
        "g (float[1,3,19,17] x, float[16,3,3,3] w) => (float[1,16,19,17] y) { y = Conv<pads=[1,1,1,1]>(x, w) }"));
    const auto readingWith = [&](const char* value) {
      const PlanPtr plan = makePlan(model, test::recipeWith({{"enable_small_channel", value}}), Target());
      return std::get<Contraction>(plan->schedule->kernels.at(1).work).left->op;
    };
    QCOMPARE(readingWith("1"), kernel::Op::Load);
    QCOMPARE(readingWith("0"), kernel::Op::Guard);
  }

  void eachMemoryPresetHeedsItsMarks() {
    const Model model = test::withSeededWeights(test::modelOf(R"(
        g (float[256,2] x, float[2,16] u, float[16,32] v, float[32,32] w, float[32,16] p, float[16,2] q) => (float[256,2] y)
        { s = MatMul(x, u)  a = MatMul(s, v)  b = MatMul(a, w)  c = MatMul(b, w)  d = MatMul(c, p)  e = Add(d, s)
          y = MatMul(e, q) })"));
    const auto presetsThatUse = [&](const std::string& strategy) {
      std::string numbers;
      for (const char* number : {"0", "1", "2", "3", "4", "5", "6"}) {
        const Recipe recipe =
            test::recipeWith({{"memory-strategy", number}, {"memory-marks", (strategy + "@s").c_str()}});
        const PlanPtr plan = makePlan(model, recipe, Target());
        const auto isRepeat = [](const Kernel& launch) { return launch.repeats != none; };
        const Schedule& schedule = *plan->schedule;
        if (strategy == "swap" ? !schedule.moves.empty() : std::ranges::any_of(schedule.kernels, isRepeat))
          numbers += number;
      }
      return numbers;
    };
    QCOMPARE(presetsThatUse("recompute"), "235");
    QCOMPARE(presetsThatUse("swap"), "0234");
  }

  void debuggingReachesTheKernels() {
    const auto dumped = [&](const QString& flags) {
      return shell("run model.onnx --debug-dir seen " + flags + " >/dev/null && cat seen/*/* seen/*.txt; rm -rf seen")
          .out;
    };
    const QString source = dumped("--op_debug_level=1");
    QVERIFY(source.contains("define") && !source.contains("!dbg"));
    QVERIFY(dumped("--op_debug_level=2").contains("!dbg"));
    const QString assembly = dumped("--op_debug_level=3");
    QVERIFY(assembly.contains("vector width") && !assembly.contains(source));
    const QString all = dumped("--op_debug_level=4");
    QVERIFY(all.startsWith(source + assembly) && all != source + assembly);
    const QString checked = dumped("--dump kernels --checks --debug-symbols");
    QVERIFY(checked != source);
    for (const char* name : {"compiler::debug", "jit::debug"})
      QVERIFY2(dumped(QString("--dump kernels --set ") + name) == checked, name);
  }

  void theLogCanBeSilent() {
    const QString line = "inspect model.onnx --device 0";
    QVERIFY(shell(line).err.contains("'device' has no effect"));
    QCOMPARE(shell(line + " --soc_version=Ascend310 --log=null").err, "");
  }

  void aLossNeedsTraining() {
    QVERIFY(shell("inspect model.onnx --loss mse").err.contains("no effect without --training"));
    QCOMPARE(shell("inspect model.onnx --loss mse --training").err, "");
  }

  void aTunersLineChoosesThreadsAndNodes() {
    const QString line = "tune --model=model.onnx --framework=5 --job_type=2 --time-limit 0.001 --output=tuned.json ";
    const QJsonArray searches = json(line + "--aicore_num=4 --virtual_type=1")["searches"].toArray();
    QCOMPARE(searches.size(), 3);
    for (int place = 0; place < 3; ++place) QCOMPARE(searches[place]["threads"].toInt(), 4 >> place);

    writeFile(m_folder / "ops.json", R"({"tune_ops_name": ["second"]})");
    const int knobs = json(line + "--aicore_num=4 --tune_ops_file=ops.json")["searches"][0]["knobs"].toInt();
    QCOMPARE_GT(knobs, 0);
    QCOMPARE_LT(knobs, searches[0]["knobs"].toInt());
  }

  void aRunIsTunedFirstAndAdvisedOn() {
    const QString line = "run model.onnx --tune-kinds implementation --tune-patience 1 --tune-max-runs 3";
    const QString plain = shell(line).out;
    const QString asked = shell(line + " --set tvmc::tune --set compiler::performance_warning").out;
    for (const char* part : {"Tried", "Advice"})
      QVERIFY2(asked.contains(part) && !plain.contains(part), qPrintable(asked));
  }

  void aSearchKeepsEitherEnd() {
    m_folder.saved(test::modelOf(R"(g (float[64] x) => (float[64] y) <float gain = {900}> { [head] t = Tanh(x)
        large = Mul(t, gain)  square = Mul(large, large)  root = Sqrt(square)  small = Div(root, gain)
        [tail] y = Sin(small) })"),
                   "overflow.onnx");
    const QString line = "precision overflow.onnx --to fp16 --max-error 0.01 --no-latency ";
    const QJsonArray first = json(line + "--method bisect --direction forward")["kept_nodes"].toArray();
    QVERIFY(first.contains("head") && !first.contains("tail"));
    const QJsonArray last = json(line + "--method linear --direction reverse")["kept_nodes"].toArray();
    QVERIFY(last.contains("tail") && !last.contains("head"));
  }
};

FUSESCOPE_TEST(OptionEffectsTest)

}  // namespace fusescope

#include "option_effects_test.moc"
