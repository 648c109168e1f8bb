#include <QJsonArray>

#include "model/system/files.h"
#include "model/tensor_file.h"
#include "tests/app/program.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope {

/// `fusescope accuracy`, and calibration in the other commands, from the real program.
class AccuracyCommandTest : public test::ProgramTest {
  Q_OBJECT

  static constexpr auto inInt8 = "fusescope accuracy head.onnx --inputs samples --precision int8 --max-error 0.05";

  [[nodiscard]] QJsonValue optionsIn(const char* recipe) const {
    return QJsonDocument::fromJson(QByteArray::fromStdString(readFile(m_folder / recipe)))["options"];
  }
  /// From "x=LEAST:MOST:MEANS"
  [[nodiscard]] double mostOfInputIn(const char* recipe) const {
    return optionsIn(recipe)["ranges"].toVariant().toStringList().filter("x=").at(0).section(':', 1, 1).toDouble();
  }

 private slots:
  /// One convolution gives boxes in the hundreds beside scores under 1, and another passes them on as they are.
  void initTestCase() {
    const Model head = test::withSeededWeights(test::modelOf(R"(
        g (float[1,4,8,8] x, float[6,4,1,1] w) => (float[1,6,8,8] y)
        <float[6,1,1] gains = {200, 200, 200, 200, 0.3, 0.3}, float[6,1,1,1] ones = {1, 1, 1, 1, 1, 1}>
        { c = Conv(x, w) s = Mul(c, gains) r = Relu(s) y = Conv<group=6>(r, ones) })"));
    m_folder.saved(head, "head.onnx");
    std::filesystem::create_directory(m_folder / "samples");
    for (const int seed : {1, 2, 3})
      writeNpy(test::seededInputs(head, seed)[0], m_folder / formatted("samples/{}.npy", seed));
  }

  void warnsOfScoresThatInt8HasWipedOut() {
    const test::Answer answer = shell(inInt8);
    QCOMPARE(answer.status, 0);
    QVERIFY2(answer.out.contains("channels 4 to 5") && answer.out.contains("add most error"), qPrintable(answer.out));
    QVERIFY2(answer.err.contains("y:channel-error") && !answer.err.contains("generated"), qPrintable(answer.err));

    const test::Answer strict = shell(inInt8 + QString(" --budget y:channel-error=0.05 --json -"));
    QCOMPARE(strict.status, 1);
    const QJsonValue result = QJsonDocument::fromJson(strict.out.toUtf8()).object();
    QVERIFY(result["failure"].toString().contains("channel-error"));
    QCOMPARE_GT(result["outputs"][0]["channels"][1]["max_error"].toDouble(), 0.5);
    QCOMPARE(result["tensors"].toArray().last()["name"].toString(), "y");
  }

  void calibratesInEveryCommand() {
    const QString run = "fusescope run head.onnx --inputs samples ";
    QCOMPARE(shell(run + "--precision int8 --save-recipe a.json").err, "");
    QCOMPARE(optionsIn("a.json")["calibrated-on"].toInt(), 3);
    QCOMPARE(shell("fusescope run head.onnx --recipe a.json --calibration mse --save-recipe b.json").err, "");
    QCOMPARE(optionsIn("b.json"), optionsIn("a.json"));
    QCOMPARE(shell(run + "--recipe a.json --calibration percentile --percentile 80 --save-recipe b.json").err, "");
    QCOMPARE_LT(mostOfInputIn("b.json"), 0.9 * mostOfInputIn("a.json"));

    const QString warning = "ranges come from generated inputs";
    QCOMPARE(
        shell("fusescope accuracy head.onnx --precision int8 --max-error 1 --save-recipe b.json").err.count(warning),
        1);
    QVERIFY(shell(run + "--recipe b.json").err.contains(warning));
    QCOMPARE(shell(run + "--recipe b.json --calibration-inputs samples").err, "");
  }

  void exchangesFilesWithOtherRuntimes() {
    const QString accuracy = "fusescope accuracy head.onnx ";
    const QJsonValue ours =
        json(accuracy + "--inputs samples --precision fp16 --save-inputs in.json --save-outputs out.json --layerwise");
    const QJsonValue theirs = json(accuracy + "--inputs in.json --against out.json");
    QCOMPARE_GT(ours["max_error"].toDouble(), 0);
    QCOMPARE(theirs["max_error"].toDouble(), ours["max_error"].toDouble());
    QCOMPARE_GT(theirs["tensors"].toArray().size(), 1);

    QCOMPARE(shell("fusescope run head.onnx --inputs samples --outputs golden").status, 0);
    QCOMPARE(json(accuracy + "--inputs samples --golden golden --atol 1e-3")["samples"].toInt(), 3);
    QCOMPARE(shell("fusescope optimize head.onnx --inputs samples --sample 2 --golden golden --precision fp16 "
                   "--max-error 0.01 --no-latency -o half.onnx")
                 .status,
             0);
    const test::Answer missed = shell(accuracy + "--inputs in.json --golden golden --against out.json --atol 1e-3");
    QCOMPARE(missed.status, 1);
    QVERIFY2(missed.out.contains("it needs an atol of"), qPrintable(missed.out));
    QVERIFY(
        shell(accuracy + "--golden out.json --save-outputs out.json").err.contains("would overwrite the reference"));
    QCOMPARE(shell(accuracy + "--golden in.json").status, 2);
  }
};

FUSESCOPE_TEST(AccuracyCommandTest)

}  // namespace fusescope

#include "accuracy_command_test.moc"
