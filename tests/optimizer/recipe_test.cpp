#include "optimizer/recipe.h"

#include <QTest>

#include "model/error.h"
#include "model/system/files.h"
#include "optimizer/aliases.h"
#include "optimizer/fusion/switches.h"
#include "optimizer/options.h"
#include "tests/support/failures.h"
#include "tests/support/registry.h"

namespace fusescope {

class RecipeTest : public QObject {
  Q_OBJECT

  static constexpr const char* fixture = SOURCE_DIR "/tests/optimizer/fixtures/recipe_v1.json";

 private slots:
  void readsAndWritesVersion1() {
    const Recipe expected{.inputShapes = {{"gain", {}}, {"images:0", {1, 3, 96, 96}}},
                          .threads = 2,
                          .fusionOff = {"attention", "loop-nests"},
                          .heavyKernels = HeavyKernels::OneDnn,
                          .opset = 20,
                          .edits = {.keptNodes = {{NodePath{{3}}, "stem/conv"}, {NodePath{{4}}, ""}},
                                    .outNodes = {"relu3:0"},
                                    .dimensions = {{"batch", "1"}},
                                    .renames = {{"y", "scores"}}},
                          .debugging = {.checks = true}};
    QVERIFY(readRecipe(fixture) == expected);
    QCOMPARE(toJson(expected), readFile(fixture));
    QVERIFY(recipeFromJson(toJson({})) == Recipe{});
  }

  void everyOptionSurvivesItsOwnText() {
    const Recipe original = readRecipe(fixture);
    Recipe copy;
    for (const Option& option : options()) setOption(copy, option.name, option.text(original));
    QVERIFY(copy == original);
  }

  void aNameMayHoldTheSeparator() {
    Recipe recipe;
    setOption(recipe, "precision-at", "fp16@conv\\;bias;int8@fc");
    QCOMPARE(findOption("precision-at")->get(recipe), (Option::Items{"fp16@conv;bias", "int8@fc"}));
    QCOMPARE(findOption("precision-at")->text(recipe), "fp16@conv\\;bias;int8@fc");
    QVERIFY(recipeFromJson(toJson(recipe)) == recipe);
  }

  void theLastChoiceForATypeCountsInAnyLetterCase() {
    Recipe recipe;
    setOption(recipe, "precision-of", "conv=fp16,Conv=fp32");
    QVERIFY(recipe.precisions.types.byType == (std::map<std::string, std::string>{{"Conv", "fp32"}}));
    setOption(recipe, "ranks", "onednn:conv=1,onednn:Conv=3");
    QCOMPARE(recipe.tuning.ranks.at("onednn:Conv"), 3);
    setOption(recipe, "input-types", "x=float16;X=float32");
    QCOMPARE(recipe.edits.inputTypes.size(), 2);
  }

  void readsWhatEditorsSave() {
    const Recipe recipe = recipeFromJson(
        "\xef\xbb\xbf{\r\n// mine\r\n\"options\": {\"Fusion_Off\": \"GELU, batch_norm\", \"threads\": 4.0},\r\n"
        "\"version\": 1}\r\n");
    QVERIFY(recipe == (Recipe{.threads = 4, .fusionOff = {"batch-norm", "gelu"}}));
  }

  void rejectsBadJson_data() {
    QTest::addColumn<QString>("json");
    QTest::addColumn<QString>("cause");
    QTest::newRow("cut short") << R"({"version": 1, )" << "line 1";
    QTest::newRow("another document") << "[1]" << "not a recipe";
    QTest::newRow("newer") << R"({"version": 2, "options": {}})" << "version 2";
    QTest::newRow("unknown key") << R"({"version": 1, "options": {"thread": 1}})" << "did you mean 'threads'";
    QTest::newRow("wrong type") << R"({"version": 1, "options": {"threads": {}}})" << "threads";
    QTest::newRow("no value") << R"({"version": 1, "options": {"threads": []}})" << "one value";
    QTest::newRow("deep") << QString(100'000, '[') << "nests";
  }
  void rejectsBadJson() {
    QFETCH(QString, json);
    QFETCH(QString, cause);
    VERIFY_FAILS(recipeFromJson(json.toStdString()), cause);
  }

  void readsShapes_data() {
    QTest::addColumn<QString>("text");
    QTest::newRow("plain") << "a:0:1,3;b:";
    QTest::newRow("spaces and brackets") << " a:0:[1, 3] ; b:[] ;";
    QTest::newRow("times") << "a:0:1x3;b:";
  }
  void readsShapes() {
    QFETCH(QString, text);
    Recipe recipe;
    setOption(recipe, "input_shape", text.toStdString());
    QVERIFY(recipe == (Recipe{.inputShapes = {{"a:0", {1, 3}}, {"b", {}}}}));
  }

  void keepsOpenShapesInTheirOrder() {
    Recipe recipe;
    setOption(recipe, "input_shape", "z:[1~8, 3, -1, 64~-1];a:-1;z:2,3,5,64");
    const std::vector<OpenShape> open{{"z", {{1, 8}, {3, 3}, {}, {.least = 64}}}, {"a", {{}}}};
    QVERIFY(recipe.shaping.open == open);
    QVERIFY(recipe.inputShapes.at("z") == (Extents{2, 3, 5, 64}));
    setOption(recipe, "dynamic_dims", "1,2,64,1;2,4,65,3");
    setOption(recipe, "vdims", "[True, False, 1]");
    setOption(recipe, "image-mean", "0.485, 0.456, 0.406");
    QVERIFY(recipe.shaping.fixing == (Option::Items{"open", "fixed", "1"}));
    QVERIFY(recipeFromJson(toJson(recipe)) == recipe);
    VERIFY_FAILS(setOption(recipe, "dynamic_batch_size", "1,2"), "exclude one another");
  }

  void rejectsBadValues_data() {
    QTest::addColumn<QString>("name");
    QTest::addColumn<QString>("text");
    QTest::addColumn<QString>("cause");
    QTest::newRow("no name") << "input-shape" << "1,3" << "colon";
    QTest::newRow("a name for an index") << "keep-nodes" << "/stem/Conv" << "'/stem/Conv' is not a node's index";
    QTest::newRow("range backwards") << "input-shape" << "x:8~1,3" << "ends before it starts";
    QTest::newRow("half named") << "shape-profiles" << "batch=1,32" << "names some";
    QTest::newRow("one profile") << "dynamic_batch_size" << "4" << "2 to 100 profiles";
    QTest::newRow("same profile") << "dynamic_batch_size" << "4,1,4" << "'4' is there twice";
    QTest::newRow("empty profile") << "dynamic_dims" << "1,0;2,4" << "from 1 to";
    QTest::newRow("uneven profiles") << "dynamic_dims" << "1,8;2" << "'2' does not have 2 sizes";
    QTest::newRow("no width") << "dynamic_image_size" << "224;448" << "does not have 2 sizes";
    QTest::newRow("other framework") << "framework" << "3" << "tf2onnx";
    QTest::newRow("no deviation") << "image-std" << "1,0,1" << "cannot be 0";
    QTest::newRow("overflow") << "input-shape" << "x:2000000000,2000000000,2000000000" << "memory";
    QTest::newRow("near switch") << "fusion-off" << "atention" << "did you mean 'attention'";
    QTest::newRow("negative") << "threads" << "-1" << "from 0 to";
    QTest::newRow("half a pair") << "rename" << "x=" << "rename";
    QTest::newRow("alias level") << "op_debug_level" << "7" << "0, 1, 2, 3, 4";
    QTest::newRow("alias switch") << "dfp::debug" << "maybe" << "neither true nor false";
  }
  void rejectsBadValues() {
    QFETCH(QString, name);
    QFETCH(QString, text);
    QFETCH(QString, cause);
    Recipe recipe;
    VERIFY_FAILS(setOption(recipe, name.toStdString(), text.toStdString()), cause);
    QVERIFY(recipe == Recipe{});
  }

  void everyAliasHasItsEffect() {
    for (const Alias& alias : aliases()) {
      if (alias.value == "FILE") continue;            // SwitchesTest reads some
      Recipe recipe{.running = {.remote = "board"}};  // which `port` needs
      setOption(recipe, alias.name, alias.value);
      for (const auto& [name, value] : alias.effects) {
        QVERIFY(std::ranges::contains(findOption(name)->get(recipe), value));
      }
    }
  }

  void aliasesAddToTheUsersChoices() {
    Recipe recipe{.debugging = {.folder = "mine", .dumps = {"original"}}};
    setOption(recipe, "dfp::debug", "true");
    setOption(recipe, "compiler::debug", "false");
    QVERIFY(recipe.debugging == (Debugging{.folder = "mine", .dumps = {"dfp", "original"}}));
  }

  void documentationIsCurrent() {
    QCOMPARE(readFile(SOURCE_DIR "/docs/options.md"), optionsReference());
    const std::string page = readFile(SOURCE_DIR "/docs/fusion.md");
    for (const FusionSwitch& each : fusionSwitches()) {
      QVERIFY2(page.contains(formatted("`{}`", each.name)), std::string(each.name).c_str());
    }
  }
};

FUSESCOPE_TEST(RecipeTest)

}  // namespace fusescope

#include "recipe_test.moc"
