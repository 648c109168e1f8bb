#include <QStringEncoder>
#include <QTest>

#include "model/format/numpy.h"
#include "model/system/files.h"
#include "model/text_file.h"
#include "optimizer/aliases.h"
#include "optimizer/importers/described_operators.h"
#include "profiler/accuracy/polygraphy.h"
#include "profiler/imported_profile.h"
#include "profiler/runs/workspace.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"

namespace fusescope {
namespace {

namespace fs = std::filesystem;

struct TextForm {
  std::string name;
  QString text;  ///< what is between backticks must keep its letter case
  std::function<std::string(const fs::path&)> read;
};

const Model& modelWithNames() {
  static const Model model = test::withSeededWeights(test::modelOf(R"(
      g (float[1,3,8,8] x, float[4,3,3,3] w) => (float[1,4,6,6] y) { ["étage😀"] c = Conv(x, w)  [last] y = Relu(c) })"));
  return model;
}

std::string bytesOfModelIn(const fs::path& file) {
  const fs::path copy = file.parent_path() / "copy.onnx";
  writeModel(readModel(file), copy);
  return readFile(copy);
}

std::string textOfIterations(const Iterations& iterations) {
  return joined(iterations.at(0), " ", [](const NamedTensor& each) { return each.name + bytesOfNpy(each.tensor); });
}

TextForm optionForm(const std::string& option, const char* text) {
  return {option, text, [option](const fs::path& file) {
            Recipe recipe;
            const std::vector<std::string> warnings = setOptions(recipe, {{option, file.string()}}, modelWithNames);
            if (recipe == Recipe()) throw internalError("the file has no effect");
            return toJson(recipe) + joined(warnings, "\n", std::identity());
          }};
}

std::vector<TextForm> textForms() {
  const QString array =
      QString(R"({"array": "%1"})")
          .arg(QByteArray::fromStdString(bytesOfNpy(Tensor::ofFloats({1}, std::array{2.5F}))).toBase64());
  return {
      optionForm("fusion_switch_file", "# ours\nConvBatchnormFusionPass:off\ngelu:off\n"),
      optionForm("fusion_switch_file",
                 "// ours\n{\"Switch\": {\n\"GraphFusion\": {\"SoftmaxFusionPass\": \"off\"}}}\n"),
      optionForm("keep_dtype", "`étage😀`\nOpType::Relu\n"),
      optionForm("customize_dtypes",
                 "`last`::InputDtype:float16,OutputDtype:float16\nOpType::Conv2D:InputDtype:int8\n"),
      optionForm("modify_mixlist", "{\"black-list\": {\n\"to-add\": [\"Conv2D\"]}}\n"),
      optionForm("op_precision_mode", "[ByOpType]\nErf=high_performance\n[ByNodeName]\n`last`=keep_fp16\n"),
      optionForm("compress_weight_conf", "\n`étage😀`;\n"),
      optionForm("compression_optimize_conf",
                 "calibration:\n{\ninput_data_dir: `/dev/null`\ninput_shape: `x`:1,3,8,8\ninfer_soc: any\n}\n"),
      optionForm("op_name_map", "# ours\n`Warp`:LayerNorm\n"),
      optionForm("tune_ops_file", "{\"tune_ops_name\": [\"`étage😀`\"],\n\"tune_ops_type\": [\"Relu\"]}\n"),
      optionForm("insert_op_conf", "aipp_op { # ours\naipp_mode: static\ninput_format: rgb888_u8\nmean_chn_0: 9\n}\n"),
      {"singleop", R"(// ours
         [{"op": "`MaxPool`",
           "input_desc": [{"type": "float", "shape": [1, 4, 4, 2]}],
           "output_desc": [{"type": "float", "shape": [1, 2, 2, 2]}],
           "attr": [{"name": "ksize", "type": "list_int", "value": [1, 3, 3, 1]},
                    {"name": "data_format", "type": "string", "value": "nhwc"}]}])",
       [](const fs::path& file) { return describesOperators(file) ? readFile(writeDescribedModel(file).file) : ""; }},
      {"recipe", "{`\"version\": 1, // ours\n\"options\"`: {\"fusion_off\": [\"gelu\"],\n\"rename\": \"`x=é`\"}}\n",
       [](const fs::path& file) { return toJson(readRecipe(file)); }},
      {"workspace", R"({"format": "`fusescope-workspace`", "version": 1,
           "model": {"path": "`é.onnx`"}, "notes": "`Two\nlines`",
           "recipe": {`"version": 1, "options"`: {"threads": 3}}})",
       [](const fs::path& file) {
         const WorkspaceState state = readWorkspace(file);
         return state.model.string() + state.notes + toJson(state.recipe);
       }},
      {"Polygraphy's inputs", "`[{\"é\":\n" + array + "}]`\n",
       [](const fs::path& file) { return textOfIterations(readPolygraphyInputs(file)); }},
      {"Polygraphy's outputs", "`{\"lst\": [[\"cpu\", [{\"outputs\":\n{\"é\": " + array + "}}]]]}`\n",
       [](const fs::path& file) { return textOfIterations(readPolygraphyOutputs(file).at(0).iterations); }},
      {"ONNX Runtime's profile", R"(`[
           {"cat": "Node", "ts": 0, "dur": 750, "name": "étage😀_kernel_time", "args": {"op_name": "Conv"}}]`)",
       [](const fs::path& file) { return importProfile(file, modelWithNames()).describePlacement(); }},
      {"ONNX's syntax", R"(`# ours
           <ir_version: 8, opset_import: ["" : 18], doc_string: "é">
           g (float[2] x) => (float[2] y) { y = Relu(x) }`)",
       bytesOfModelIn},
      {"ONNX as Protobuf's text", R"(`ir_version: 8 # ours
           opset_import { version: 18 }
           graph { name: "é" }`)",
       bytesOfModelIn},
      {"ONNX as JSON", R"(`{"irVersion": "8",
           "opsetImport": [{"version": "18"}], "graph": {"name": "é"}}`)",
       bytesOfModelIn},
  };
}

QByteArray encodedAs(QStringConverter::Encoding encoding, QString text) {
  return QStringEncoder(encoding, QStringConverter::Flag::WriteBom)(text.remove('`'));
}

std::map<QString, QByteArray> variationsOf(const QString& text) {
  const auto with = [&](const char* lineEnd) { return QString(text).remove('`').replace('\n', lineEnd); };
  QStringList parts = text.split('`');
  for (qsizetype place = 0; place < parts.size(); place += 2) parts[place] = parts[place].toUpper();
  return {{"CRLF", with("\r\n").toUtf8()},
          {"CR", with("\r").toUtf8()},
          {"a byte order mark", encodedAs(QStringConverter::Utf8, text)},
          {"UTF-16 from Windows", encodedAs(QStringConverter::Utf16LE, with("\r\n"))},
          {"big-endian UTF-16", encodedAs(QStringConverter::Utf16BE, text)},
          {"capitals", parts.join("").toUtf8()},
          {"stray spaces", ("  " + with(" \t\n\t ")).toUtf8()},
          {"blank lines", ("\n\n" + with("\n\n \n")).toUtf8()},
          {"no last line end", with("\n").trimmed().toUtf8()}};
}

}  // namespace

/// Each format of text, saved in each way that editors and people do.
class TextFormsTest : public QObject {
  Q_OBJECT

  [[nodiscard]] std::string readAs(const TextForm& form, const QByteArray& bytes) const {
    writeFile(m_folder / "typed.txt", bytes.toStdString());
    return form.read(m_folder / "typed.txt");
  }

  test::ScratchFolder m_folder;
  std::vector<TextForm> m_forms = textForms();

 private slots:
  void eachVariationReadsTheSame_data() {
    QTest::addColumn<qsizetype>("place");
    for (const auto& [place, form] : std::views::enumerate(m_forms))
      QTest::newRow(formatted("{}: {}", place, form.name).c_str()) << qsizetype{place};
  }
  void eachVariationReadsTheSame() {
    QFETCH(const qsizetype, place);
    const TextForm& form = m_forms[place];
    const std::string plain = readAs(form, QString(form.text).remove('`').toUtf8());
    for (const auto& [variation, bytes] : variationsOf(form.text)) {
      std::string read;
      const QString failure = test::failureOf([&] { read = readAs(form, bytes); });
      QVERIFY2(read == plain, qPrintable(variation + ": " + failure));
    }
  }

  void damageIsNamedWithItsFileAndLine_data() { eachVariationReadsTheSame_data(); }
  void damageIsNamedWithItsFileAndLine() {
    QFETCH(const qsizetype, place);
    const TextForm& form = m_forms[place];
    const QString failure =
        test::failureOf([&] { std::ignore = readAs(form, encodedAs(QStringConverter::Utf16LE, form.text) + '\n'); });
    QVERIFY2(failure.contains("typed.txt"), qPrintable(failure));
    QVERIFY2(failure.contains(QString("line %1: its UTF-16").arg(form.text.count('\n') + 1)), qPrintable(failure));
  }

  void refusesWhatIsNoText() {
    using namespace std::string_view_literals;
    VERIFY_FAILS(decodedText("\xff\xfe\n\0\x00\xd8\n\0"sv), "line 2: its UTF-16 is damaged");
    VERIFY_FAILS(decodedText("\xff\xfe\n\0\x00\xd8"sv), "line 2: its UTF-16 is damaged");
    VERIFY_FAILS(decodedText("a\0b\0"sv), "line 1: it has a zero byte");
    QCOMPARE(decodedText("a\n\"\r\n\""), "a\n\"\r\n\"");
  }

  void commentsHideNoNesting() {
    writeFile(m_folder / "deep.txt", "/* \" */ // \"]\n/* ]]]] */" + std::string(33, '['));
    VERIFY_FAILS(readWorkspace(m_folder / "deep.txt"), "line 2: it nests more than 32 deep");
  }
};

FUSESCOPE_TEST(TextFormsTest)

}  // namespace fusescope

#include "text_forms_test.moc"
