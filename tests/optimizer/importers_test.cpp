#include <QTest>
#include <algorithm>

#include "model/system/files.h"
#include "model/system/temporary_folder.h"
#include "optimizer/aliases.h"
#include "optimizer/arithmetic/choices.h"
#include "optimizer/node_choices.h"
#include "optimizer/precision/choices.h"
#include "optimizer/rewrite/rewrite.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"

namespace fusescope {

/// ATC's options for precision, by what they do to a model.
class ImportersTest : public QObject {
  Q_OBJECT

  [[nodiscard]] std::string fileWith(std::string_view text) {
    const std::filesystem::path file = m_folder / formatted("choices é {}.cfg", m_files++);
    writeFile(file, text);
    return file.string();
  }

  Recipe recipeOf(const std::vector<Setting>& settings) {
    Recipe recipe;
    const std::vector<std::string> said = setOptions(recipe, settings, [this]() -> const Model& { return m_model; });
    m_warnings = QString::fromStdString(joined(said, "\n", std::identity()));
    return recipe;
  }

  /// The precision of each node in turn: "fp16 fp32 ...".
  QString precisionsOf(const std::vector<Setting>& settings) {
    Recipe recipe = recipeOf(settings);
    recipe.fusionOff = {"all"};
    std::vector<std::string_view> names(m_model.graph->nodes.size(), "fp32");
    for (const PrecisionDecision& decision : rewrite(m_model, recipe).precisions)
      names.at(decision.nodes.at(0).steps[0]) = nameOf(decision.given);
    return QString::fromStdString(joined(names, " ", std::identity()));
  }

  /// The nodes that have fast math, and in brackets those with narrow sums.
  QString arithmeticOf(const std::vector<Setting>& settings) {
    const Precisions chosen = withArithmeticLocated(withNodesLocated(recipeOf(settings), m_model), m_model).precisions;
    QStringList names;
    for (const Node& node : m_model.graph->nodes) {
      if (hasFastMath(node, chosen)) names << QString::fromStdString(node.name);
      if (hasNarrowSums(node, chosen)) names << QString::fromStdString("[" + node.name + "]");
    }
    return names.join(' ');
  }

  /// "float16 -> float32"
  QString edgeOf(const std::vector<Setting>& settings) {
    const Model model = rewrite(m_model, recipeOf(settings)).model;
    const auto typeOf = [&](ValueId id) { return nameOf(model.graph->values[id].type.element); };
    return QString::fromStdString(joined(model.graph->inputs, " ", typeOf) + " -> " +
                                  joined(model.graph->outputs, " ", typeOf));
  }

  const Model m_model = test::withSeededWeights(test::modelOf(R"(
      g (float[2, 64] x, float[64, 64] v, float[64, 64] w) => (float[2, 64] y) {
        [first] a = MatMul(x, v)
        [bend] b = Tanh(a)
        [second] c = Gemm(b, w)
        [rectify] d = Relu(c)
        [share] y = Softmax(d)
      })"));
  TemporaryFolder m_folder;
  int m_files = 0;
  QString m_warnings;

 private slots:
  void modesChoosePrecisions() {
    QCOMPARE(precisionsOf({{"precision_mode", "force_fp16"}}), "fp16 fp16 fp16 fp16 fp16");
    QCOMPARE(precisionsOf({{"precision_mode", "allow_fp32_to_bf16"}}), "bf16 fp32 bf16 fp32 fp32");
    QVERIFY(precisionsOf({{"precision_mode_v2", "mixed_float16"}}).endsWith("fp16 fp16 fp32"));
    QCOMPARE(precisionsOf({{"precision_mode_v2", "origin"}}), "fp32 fp32 fp32 fp32 fp32");

    const Model half = test::modelOf("g (float16[4] x) => (float16[4] y) { y = Exp(x) }");
    Recipe recipe{.precisions = {.types = {"bf16"}}};
    setOptions(recipe, {{"precision_mode", "FORCE_FP32"}});
    QVERIFY(rewrite(half, recipe).precisions.at(0).given == Precision::Fp32);
    VERIFY_FAILS(recipeOf({{"precision_mode_v2", "mixed_hif8"}}), "is not one of fp16");
  }

  void theListsChange() {
    const Setting lists{"modify_mixlist", fileWith(R"({"black-list": {"to-add": ["MatMulV2", "Tanh", "TransData"]},
                                                        "white-list": {"to-add": ["SoftmaxV2"]}})")};
    QCOMPARE(precisionsOf({lists, {"precision_mode", "allow_mix_precision"}}), "fp32 fp32 fp32 fp32 fp16");
    QCOMPARE(m_warnings, "'TransData' stands for no operator of ONNX's, so it is ignored");
    QCOMPARE(precisionsOf({lists, {"precision_mode", "force_fp16"}}), "fp16 fp16 fp16 fp16 fp16");
    QVERIFY(m_warnings.contains("no effect"));

    const Setting greyed{"modify_mixlist", fileWith(R"({"black-list": {"to-remove": ["Softmax", "Gemm"]}})")};
    QVERIFY(precisionsOf({greyed, {"precision_mode", "allow_mix_precision"}}).endsWith("fp16 fp16 fp16"));
    QVERIFY2(m_warnings.contains("Gemm is not on the black-list"), qPrintable(m_warnings));
  }

  void namesBeatTypesWhichBeatWhatIsKept() {
    std::vector<Setting> settings{
        {"customize_dtypes", fileWith("second::InputDtype:float32,float32,OutputDtype:float32\r\n\r\n"
                                      "OpType::MatMulV2:InputDtype:bfloat16,bfloat16,OutputDtype:bfloat16")},
        {"keep_dtype", fileWith("\xef\xbb\xbf first \r\nbend\r\nOpType::SoftmaxV2")},
        {"precision_mode", "force_fp16"},
        {"precision-of", "Relu=bf16"}};
    const auto byName = [](const Setting& a, const Setting& b) { return a.name < b.name; };
    std::ranges::sort(settings, byName);
    const Recipe first = recipeOf(settings);
    while (std::ranges::next_permutation(settings, byName).found) QVERIFY(recipeOf(settings) == first);
    QCOMPARE(precisionsOf(settings), "bf16 fp32 fp32 bf16 fp32");
    QVERIFY(recipeFromJson(toJson(first)) == first);
    QVERIFY(recipeOf({{"keep_dtype", fileWith("\r\n")}}) == Recipe{});
    QVERIFY(m_warnings.endsWith("is empty"));
  }

  void theEdgeChangesItsTypes() {
    QCOMPARE(edgeOf({{"input_fp16_nodes", "x"}, {"output_type", "UINT8"}}), "float16 -> uint8");
    QCOMPARE(edgeOf({{"output_type", "bend:0:FP16;share:0:DOUBLE"}, {"out_nodes", "second:0;bend:0;share:0"}}),
             "float32 -> float32 float16 float64");
    VERIFY_FAILS(edgeOf({{"output_type", "bend:0:FP16"}}), "needs out_nodes");
    VERIFY_FAILS(edgeOf({{"output_type", "bend:0:FP16"}, {"out_nodes", "second:0"}}), "not among out_nodes");
    VERIFY_FAILS(edgeOf({{"output_type", "FP12"}}), "is not one of");
    VERIFY_FAILS(edgeOf({{"input_fp16_nodes", "xx"}}), "'xx'");
  }

  void implementationsGoByNameThenTypeThenMode() {
    const Setting quick{"op_select_implmode", "high_performance"};
    QCOMPARE(arithmeticOf({quick}), "first bend second rectify share");
    QCOMPARE(arithmeticOf({{"optypelist_for_implmode", "SoftmaxV2, tanh"}, quick}), "bend share");
    const Setting file{"op_precision_mode", fileWith("MatMulV2 = high_precision,keep_fp16\nRelu=norm_class\n"
                                                     "[ByNodeName]\nfirst/Gelu=high_performance\nbend=high_precision")};
    QCOMPARE(arithmeticOf({file, quick}), "first [first] [second] rectify share");
    QVERIFY(m_warnings.contains("'norm_class' for 'Relu'"));
  }

  void listedWeightsAreCompressed() {
    QCOMPARE(precisionsOf({{"compress_weight_conf", fileWith("first;secnod second\n")},
                           {"compress_weight_int4_conf", fileWith("second;")}}),
             "int8-weights fp32 int4-weights fp32 fp32");
    QVERIFY(m_warnings.contains("all from 'second' on is ignored"));
    QVERIFY(m_warnings.contains("no node 'secnod'; did you mean 'second'"));
  }

  void calibrationFindsItsFiles() {
    writeFile(m_folder / "x.bin", "");
    const Setting file{"compression_optimize_conf",
                       fileWith("enable_first_layer_quantization:true\ncalibration:\n{\n  input_data_dir: ./x.bin\n"
                                "  input_shape: x:8,64\n  infer_soc: Any\n}")};
    const Precisions alone = recipeOf({file}).precisions;
    QCOMPARE(alone.calibration.sources, std::vector{formatted("x={}:8,64", (m_folder / "x.bin").string())});
    QVERIFY(alone.types.all == "int8" && alone.scales == "static");
    const Setting ranges{"ranges", "x=-1:1;a=-9:9;b=-1:1;c=-9:9;d=0:9"};
    QCOMPARE(precisionsOf({file, ranges, {"precision_mode", "force_fp16"}, {"keep_dtype", fileWith("second")}}),
             "int8 fp16 fp32 fp16 fp16");
  }

  void someOptionsExcludeOthers() {
    const Setting calibration{"compression_optimize_conf", fileWith("")};
    const auto pairs =
        std::to_array<std::array<Setting, 2>>({{{{"precision_mode", "force_fp16"}, {"precision-mode-v2", "fp16"}}},
                                               {{{"sparsity", "1"}, {"compress_weight_conf", fileWith("first")}}},
                                               {{calibration, {"precision_mode", "force_fp32"}}},
                                               {{calibration, {"precision_mode_v2", "origin"}}},
                                               {{calibration, {"op_select_implmode", "high_precision"}}}});
    for (const auto& [one, other] : pairs) {
      VERIFY_FAILS(recipeOf({one, other}), "cannot be combined");
      VERIFY_FAILS(recipeOf({other, one}), "cannot be combined");
    }
  }

  void rejectsBadFiles_data() {
    QTest::addColumn<QString>("option");
    QTest::addColumn<QString>("text");
    QTest::addColumn<QString>("cause");
    QTest::newRow("near node") << "keep_dtype" << "first\nbendd" << "line 2: the model has no node 'bendd'; did you";
    QTest::newRow("absent type") << "keep_dtype" << "OpType::Conv2D" << "no node of type 'Conv2D'";
    QTest::newRow("no dtypes") << "customize_dtypes" << "first" << "line 1: it is not of the form";
    QTest::newRow("dtype") << "customize_dtypes" << "first::InputDtype:flaot16" << "did you mean 'float16'";
    QTest::newRow("list") << "modify_mixlist" << R"({"blacklist": {}})" << "did you mean 'black-list'";
    QTest::newRow("not a list") << "modify_mixlist" << R"({"black-list": {"to-add": 3}})" << "not of the form";
    QTest::newRow("both lists") << "modify_mixlist"
                                << R"({"black-list": {"to-add": ["Exp"]}, "white-list": {"to-add": ["Exp"]}})"
                                << "Exp is added to both";
    QTest::newRow("section") << "op_precision_mode" << "[ByName]" << "is neither";
    QTest::newRow("no value") << "op_precision_mode" << "Erf=" << "not of the form";
    QTest::newRow("open brace") << "compression_optimize_conf" << "calibration: {" << "braces do not match";
    QTest::newRow("no key") << "compression_optimize_conf" << "calibration: {\n}" << "has no input_data_dir";
    QTest::newRow("huge") << "keep_dtype" << QString(1 << 21, '\n') << "larger than 1 MiB";
  }
  void rejectsBadFiles() {
    QFETCH(QString, option);
    QFETCH(QString, text);
    QFETCH(QString, cause);
    VERIFY_FAILS(recipeOf({{option.toStdString(), fileWith(text.toStdString())}}), cause);
  }
};

FUSESCOPE_TEST(ImportersTest)

}  // namespace fusescope

#include "importers_test.moc"
