#include "optimizer/fusion/switches.h"

#include <QTest>

#include "model/lowering.h"
#include "model/system/files.h"
#include "model/system/temporary_folder.h"
#include "optimizer/aliases.h"
#include "optimizer/fusion/examples.h"
#include "optimizer/fusion/obstacles.h"
#include "optimizer/fusion/switch_file.h"
#include "optimizer/importers/fusion_passes.h"
#include "optimizer/options.h"
#include "tests/optimizer/rewriting.h"
#include "tests/support/failures.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope {

/// Switching patterns and clustering rules: everywhere, at one place, and from another tool's file.
class SwitchesTest : public QObject {
  Q_OBJECT

  static PlanPtr planOf(const Model& model, const Recipe& recipe) { return makePlan(model, recipe, Target{}); }

  static QString clustersOf(const Model& model, const Recipe& recipe) {
    return QString::fromStdString(
        joined(planOf(model, recipe)->clusters, " | ", [](const Cluster& each) { return each.summary; }));
  }

  /// The Recipe with the remedy for the edge from the first cluster into the second.
  static Recipe remedied(const Model& model, const Recipe& recipe, std::string_view reason) {
    const PlanPtr plan = planOf(model, recipe);
    const std::vector<Cluster::Input>& inputs = plan->clusters.at(1).inputs;
    const Obstacle obstacle =
        obstacleAt(*plan, 1, static_cast<int>(std::ranges::find(inputs, 0, &Cluster::Input::cluster) - inputs.begin()));
    return obstacle.reason.contains(reason) && !remedyText(obstacle).empty() ? withRemedy(recipe, model, obstacle)
                                                                             : recipe;
  }

  [[nodiscard]] Recipe fromFile(std::string_view text, std::vector<std::string>* warnings = nullptr) const {
    const std::filesystem::path file = m_folder / "switches é.cfg";
    writeFile(file, text);
    Recipe recipe;
    const ModelSource unused = []() -> const Model& { throw internalError("switches need no model"); };
    const std::vector<std::string> said = setOptions(recipe, {{"fusion_switch_file", file.string()}}, unused);
    if (warnings) *warnings = said;
    return recipe;
  }

  TemporaryFolder m_folder;

 private slots:
  void eachExampleShowsItsSwitch() {
    for (const FusionSwitch& each : fusionSwitches()) {
      const auto [model, before, after] = exampleOf(each);
      const PlanPtr plan = planOf(model, after);
      const auto isOwn = [&](const Decision& decision) { return decision.applied && decision.rule == each.name; };
      QVERIFY2(std::ranges::any_of(plan->decisions, isOwn), std::string(each.name).c_str());
      QVERIFY(std::ranges::none_of(planOf(model, before)->decisions, isOwn));
      const std::vector<Tensor> inputs = test::seededInputs(model, 1, 1);
      const double error = test::relativeError(evaluateModel(plan->model, inputs), evaluateModel(model, inputs));
      QVERIFY2(error < (each.name == "approximate-gelu" ? 1e-3 : 1e-5), std::string(each.name).c_str());
    }
  }

  void recipesSayOnlyWhatDiffers() {
    const auto set = [](const Recipe& recipe, std::string_view name, bool on) {
      return withSwitches(recipe, {&name, 1}, on);
    };
    QVERIFY(set(set({}, "gelu", false), "gelu", true) == Recipe{});
    QVERIFY(set({}, "conv-sampling", true) == Recipe{.fusionOn = {"conv-sampling"}});
    QVERIFY(set({}, "all", false) == Recipe{.fusionOff = {"all"}});
    const Recipe one = set({.fusionOff = {"all"}}, "gelu", true);
    QCOMPARE(std::ranges::count_if(fusionSwitches(), [&](const FusionSwitch& each) { return isOn(one, each); }), 1);
  }

  void switchesOneOccurrence() {
    const Model model = modelFromExample(R"(g (float[4] x) => (float[4] y)
        { ["a/1"] s = Sigmoid(x) ["a/2"] m = Mul(x, s) ["b/1"] t = Sigmoid(m) ["b/2"] y = Mul(m, t) })");
    Recipe recipe;
    setOption(recipe, "fusion-off-at", "all@b/*");
    const Rewritten rewritten = rewrite(model, recipe);
    QCOMPARE(test::operatorsOf(rewritten.model), "Swish Sigmoid Mul");
    QVERIFY(rewritten.decisions.back().isSwitchedOff);
    recipe = withOccurrences(recipe, model, "silu", rewritten.decisions.back().nodes, true);
    QCOMPARE(test::operatorsOf(rewrite(model, recipe).model), "Swish Swish");
    recipe = withOccurrences(recipe, model, "silu", std::vector<NodePath>{{{1}}}, false);
    QCOMPARE(test::operatorsOf(rewrite(model, recipe).model), "Sigmoid Mul Swish");
  }

  void remediesJoinWhatWasApart() {
    const Model model = modelFromExample(R"(g (float[8,8] x, float[8,8] w) => (float[8,8] y)
        { p = MatMul(x, w) r = Relu(p) y = Tanh(r) })");
    const Recipe plain{.heavyKernels = HeavyKernels::Generated};
    QCOMPARE(clustersOf(model, plain), "MatMul + Relu + Tanh");
    const Recipe split = withBoundary(plain, model, {{1}}, "split");
    QCOMPARE(clustersOf(model, split), "MatMul + Relu | Tanh");
    QVERIFY(remedied(model, split, "split here") == plain);
    const Recipe offHere = withOccurrences(plain, model, "epilogues", std::vector<NodePath>{{{0}}}, false);
    QCOMPARE(clustersOf(model, offHere), "MatMul | Relu + Tanh");
    QVERIFY(remedied(model, offHere, "switched off at MatMul") == plain);
    QVERIFY(remedied(model, {.fusionOff = {"epilogues"}, .heavyKernels = HeavyKernels::Generated},
                     "'epilogues' is switched off") == plain);
  }

  void aPatternThatIsOffIsTheRemedy() {
    const Model model = exampleOf(*findSwitch("attention")).model;
    QVERIFY(remedied(model, {.fusionOff = {"attention"}}, "'attention' would take in both ends") == Recipe{});
    const Recipe offHere = withOccurrences({}, model, "attention", std::vector<NodePath>{{{0}}}, false);
    QVERIFY(remedied(model, offHere, "'attention' would take in both ends") == Recipe{});
  }

  void anExportSaysWhatItLeavesOut() {
    const Model model = exampleOf(*findSwitch("silu")).model;
    QVERIFY(test::refusalsOf(rewriteForExport(model, {.opset = 24})).contains("silu: it makes ONNX Runtime slower"));
    QCOMPARE(test::operatorsOf(rewriteForExport(model, {.fusionOn = {"silu"}, .opset = 24}).model), "Swish");
  }

  void anOutputCanBeLeftOut() {
    const Model model = modelFromExample("g (float[8] x) => (float[8] r, float[8] y) { r = Relu(x) y = Tanh(r) }");
    QCOMPARE(clustersOf(model, {}), "Relu | Tanh");
    QCOMPARE(clustersOf(model, remedied(model, {}, "'r' is also a graph output")), "Relu + Tanh");
  }

  void aSumJoinsTheProductThatIsAsked() {
    const Model model = modelFromExample(R"(g (float[8,8] x, float[8,8] wa, float[8,8] wb) => (float[8,8] y)
        { a = MatMul(x, wa) r = Relu(a) b = MatMul(x, wb) t = Tanh(b) y = Add(r, t) })");
    const Recipe plain{.heavyKernels = HeavyKernels::Generated};
    QCOMPARE(clustersOf(model, withBoundary(plain, model, {{1}}, "join")), "MatMul + Tanh | MatMul + Relu + Add");
    QCOMPARE(clustersOf(model, withBoundary(plain, model, {{3}}, "join")), "MatMul + Relu | MatMul + Tanh + Add");
  }

  void readsBothFormsOfSwitchFile() {
    std::vector<std::string> warnings;
    const Recipe lines =
        fromFile("\xef\xbb\xbf# a remark\r\n ConvBatchnormFusionPass : OFF\r\nSameInputConv2dPass:on\r\nNoSuchPass:off",
                 &warnings);
    QVERIFY(lines == (Recipe{.fusionOff = {"batch-norm"}, .fusionOn = {"sibling-convs"}}));
    QCOMPARE(warnings.size(), 1);
    QVERIFY(warnings[0].contains("'NoSuchPass'"));
    const Recipe json = fromFile(
        R"({"Switch": {"UBFusion": {"TbeEltwiseFusionPass": "on", "ALL": "off"}, "GraphFusion": {"ALL": "on"}}})");
    QVERIFY(json == (Recipe{.fusionOff = {"epilogues", "views", "concat-in-place", "depth-first"}}));
    VERIFY_FAILS(fromFile("gelu:maybe"), "'gelu' is 'maybe'");
    VERIFY_FAILS(fromFile("gelu:off\nsilu"), "line 2");
    VERIFY_FAILS(fromFile(R"({"Switch": {"Graph": {}}})"), "'Graph' is neither");
    VERIFY_FAILS(fromFile(R"({"Switch": )"), "not JSON");
    VERIFY_FAILS(fromFile(std::string(1000, '[')), "nests more than");
  }

  void aWrittenSwitchFileReadsBack() {
    const std::filesystem::path file = m_folder / "written.cfg";
    for (const FusionSwitch& each : fusionSwitches()) {
      const Recipe recipe = withSwitches({}, {&each.name, 1}, !isOn({}, each));
      writeSwitchFile(recipe, file);
      QVERIFY2(fromFile(readFile(file)) == recipe, readFile(file).c_str());
    }
    for (const std::string_view pass : passNames()) QVERIFY(findSwitch(switchesForPass(pass).at(0)));
  }
};

FUSESCOPE_TEST(SwitchesTest)

}  // namespace fusescope

#include "switches_test.moc"
