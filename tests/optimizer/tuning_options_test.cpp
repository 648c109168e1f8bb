#include <QTest>

#include "model/system/files.h"
#include "model/system/temporary_folder.h"
#include "optimizer/aliases.h"
#include "optimizer/options.h"
#include "optimizer/plan.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"

namespace fusescope {

/// The options for tuning, ours and other tools'.
class TuningOptionsTest : public QObject {
  Q_OBJECT

  /// From "name=value name=value".
  Recipe recipeOf(const QString& line, Recipe recipe = {}) {
    std::vector<Setting> settings;
    for (const QString& word : line.split(' ', Qt::SkipEmptyParts))
      settings.push_back({word.section('=', 0, 0).toStdString(), word.section('=', 1).toStdString()});
    const std::vector<std::string> said = setOptions(recipe, settings, [this]() -> const Model& { return m_model; });
    m_warnings = QString::fromStdString(joined(said, "\n", std::identity()));
    return recipe;
  }

  Tuning tuningFromFile(std::string_view text) {
    writeFile(m_folder / "ops.txt", text);
    return recipeOf("tune_ops_file=" + QString::fromStdString((m_folder / "ops.txt").string())).tuning;
  }

  /// Of the convolution, and then of the product.
  QString implementationsWith(const Recipe& recipe) {
    QStringList values;
    for (const PlanPtr plan = makePlan(m_model, recipe, Target()); const Knob& knob : plan->knobs) {
      if (knob.kind == Knob::Kind::Implementation) values << QString::fromStdString(knob.value);
    }
    return values.join(' ');
  }

  const Model m_model = test::withSeededWeights(test::modelOf(R"(
      g (float[1, 16, 8, 8] x, float[16, 16, 3, 3] w, float[576, 8] v) => (float[1, 8] y) {
        [stem] a = Conv(x, w)
        [flat] b = Flatten(a)
        [head] y = MatMul(b, v)
      })"));
  TemporaryFolder m_folder;
  QString m_warnings;

 private slots:
  void everyFieldSurvivesARecipeFile() {
    Recipe recipe{.tuning = {.ranks = {{"onednn:Conv", -2}, {"generated:*", 7}},
                             .smallChannels = false,
                             .kinds = {"tile", "layout"},
                             .nodes = {{"tune", {NodePath{{0}}, "stem"}}, {"tune", {.name = "/layer.0/*"}}},
                             .types = {"MatMul"},
                             .isThorough = true,
                             .unevenSplits = false,
                             .fewerThreads = true,
                             .mostRuns = 7,
                             .patience = 2,
                             .beforeRunning = true,
                             .usesKnowledge = true},
                  .debugging = {.advice = true}};
    for (int knob = 0; knob < 500; ++knob) recipe.tuning.choices[formatted("tile:{}x3-a_B.c+d", knob)] = "4x5~";
    QVERIFY(recipeFromJson(toJson(recipe)) == recipe);
    Recipe typed;
    for (const Option& option : options()) setOption(typed, option.name, option.text(recipe));
    QVERIFY(typed == recipe);
  }

  void aliasesSayWhatOursDo_data() {
    QTest::addColumn<QString>("theirs");
    QTest::addColumn<QString>("ours");
    const auto row = [](const char* theirs, const char* ours) { QTest::newRow(theirs) << theirs << ours; };
    row("job_type=1", "tune-kinds=boundary,tile tune-uneven=false");
    row("Fnonhomo_split=true job_type=1", "tune-kinds=boundary,tile");
    row("job_type=1 tune-uneven=true tune-kinds=layout", "tune-kinds=boundary,tile,layout");
    row("job_type=2", "tune-kinds=implementation,blocking");
    row("Fop_format=true job_type=2 Fdeeper_opat=true", "tune-kinds=implementation,layout,blocking tune-thorough=1");
    row("Fop_format=false", "tune-kinds=boundary,tile,implementation,blocking");
    row("tune_optimization_level=O1", "tune-thorough=true");
    row("tune_optimization_level=o2", "");
    row("enable_small_channel=0 virtual_type=1 aicore_num=8", "small-channels=0 tune-fewer-threads=1 threads=8");
    row("aicore_num=8 threads=2", "threads=2");
    row("autotuning::max_runs=9 autotuning::not_improved=1", "tune-max-runs=9 tune-patience=1");
    row("tvmc::tune=True compiler::performance_warning=on", "tune-first=true advice=true");
    row("heuristic::dnn::dnnl::Conv::inf=3 heuristic::dfp::ispc::linear::inf=-1",
        "ranks=onednn:conv=3,generated:Gemm=-1,generated:MatMul=-1");
  }
  void aliasesSayWhatOursDo() {
    QFETCH(const QString, theirs);
    QFETCH(const QString, ours);
    QCOMPARE(toJson(recipeOf(theirs)), toJson(recipeOf(ours)));
  }

  void theSecondJobStartsFromTheFirstsRecipe() {
    QVERIFY(recipeOf("job_type=2", recipeOf("job_type=1")).tuning.kinds == recipeOf("job_type=2").tuning.kinds);
  }

  void rejectsBadValues_data() {
    QTest::addColumn<QString>("line");
    QTest::addColumn<QString>("cause");
    const auto row = [](const char* line, const char* cause) { QTest::newRow(line) << line << cause; };
    row("tuned=tile:4", "two words with =");
    row("tuned=tile:<b>=4", "letters, digits");
    row("ranks=onednn=1", "as in onednn:Conv");
    row("ranks=onednn:Covn=1", "did you mean 'Conv'");
    row("ranks=onednn:Conv:back=1", "'back' is not one of fwd, bwd, fil");
    row("ranks=onednn:Conv=high", "whole number");
    row("tune-kinds=tiles", "did you mean 'tile'");
    row("job_type=4", "job_type: '4' is not one of 1, 2");
    row("tune_optimization_level=O3", "neither O1 nor O2");
    row("autotuning::max_runs=0", "from 1 to");
    row("aicore_num=many threads=2", "aicore_num");
    row("heuristic::conv::inf=1", "heuristic::BACKEND::LAYER::inf");
    row("heuristic::dnnl::conv::infer=1", "heuristic::dnnl::conv::infer: 'infer' is not one of");
    row("singleop=ops.json", "MODEL");
  }
  void rejectsBadValues() {
    QFETCH(const QString, line);
    QFETCH(const QString, cause);
    VERIFY_FAILS(recipeOf(line), cause);
  }

  void ranksWithNoCounterpartWarn() {
    QVERIFY(recipeOf("heuristic::dnn::cudnn::conv::inf=1 heuristic::mkl::zip::inf=1") == Recipe());
    for (const char* part : {"'dnn::cudnn' stands for no implementation", "'zip' stands for no"})
      QVERIFY2(m_warnings.contains(part), qPrintable(m_warnings));
  }

  void theLowestRankWins() {
    QVERIFY(!implementationsWith({}).contains("onednn"));
    QCOMPARE(implementationsWith(recipeOf("heuristic::dnnl::conv::inf=5")), "onednn generated");
    QCOMPARE(implementationsWith(recipeOf("heuristic::dnnl::conv::inf=5 heuristic::winograd-4::conv::inf=4")),
             "winograd-4 generated");
    QCOMPARE(implementationsWith(recipeOf("ranks=onednn:*=1,onednn:Conv=9,generated:*=2")), "generated onednn");

    Recipe tuned = recipeOf("ranks=onednn:*=1");
    const PlanPtr plan = makePlan(m_model, tuned, Target());
    tuned.tuning.choices[std::ranges::find(plan->knobs, Knob::Kind::Implementation, &Knob::kind)->key] = "winograd-2";
    QCOMPARE(implementationsWith(tuned), "winograd-2 onednn");
  }

  void aFileChoosesWhatIsTuned() {
    const Tuning tuning = tuningFromFile(
        "\xef\xbb\xbf{\r\n\"tune_ops_name\": [\"stem\"],\r\n\"tune_ops_type\": [\"MatMulV2\", \"TransData\"]}");
    QVERIFY(tuning.nodes == (NodeChoices{{"tune", {NodePath{{0}}, "stem"}}}));
    QVERIFY(tuning.types == (decltype(tuning.types){"Gemm", "MatMul"}));
    QVERIFY(m_warnings.contains("'TransData'"));
    VERIFY_FAILS(tuningFromFile(R"({"tune_ops_name": ["steam"]})"), "did you mean 'stem'");
    VERIFY_FAILS(tuningFromFile(R"({"tune_ops_type": ["TransData"]})"), "names no node");
    VERIFY_FAILS(tuningFromFile(R"({"tune_ops_name": [3]})"), "not of the form");
    VERIFY_FAILS(tuningFromFile(R"({"tune_op_name": ["stem"]})"), "did you mean");
  }
};

FUSESCOPE_TEST(TuningOptionsTest)

}  // namespace fusescope

#include "tuning_options_test.moc"
