#include <QJsonArray>

#include "model/onnx_file.h"
#include "model/system/files.h"
#include "tests/app/program.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"

namespace fusescope {

/// `--training`, from the real program.
class TrainingCommandTest : public test::ProgramTest {
  Q_OBJECT

 private slots:
  void initTestCase() {
    m_folder.saved(test::withSeededWeights(test::modelOf(R"(
      g (float[2,8,6,6] x, float[8,8,3,3] w, float[8,8,1,1] v) => (float[2,8,6,6] y)
      { c = Conv<pads=[1,1,1,1]>(x, w)  r = Relu(c)  y = Conv(r, v) })")));
  }

  void aProfileTotalsThePhases() {
    const QJsonValue profile = json("fusescope profile model.onnx --training --runs 2 --report report.html");
    std::map<QString, double> sums;
    for (const QJsonValue cluster : profile["clusters"].toArray())
      sums[cluster["phase"].toString()] += cluster["time_ms"].toDouble();
    QCOMPARE(profile["phases_ms"].toObject().keys(), (QStringList{"data_gradient", "filter_gradient", "forward"}));
    for (const auto& [phase, sum] : sums) QCOMPARE(profile["phases_ms"][phase].toDouble(), sum);
    QVERIFY(contentsOf("report.html").contains("Filter gradient"));
    QVERIFY(shell("fusescope profile model.onnx --training --runs 2").out.contains("Data gradient"));
    QVERIFY(!shell("fusescope profile model.onnx --runs 2").out.contains("Forward"));
  }

  void targetsAreGeneratedWhereASampleHasNone() {
    // The model's output has the shape of its input.
    QCOMPARE(shell("fusescope run model.onnx --outputs own && mv own/output_0.pb own/input_0.pb").status, 0);
    const test::Answer answer =
        shell("fusescope run model.onnx --training --loss cross-entropy --inputs own --outputs step");
    QVERIFY2(answer.status == 0, qPrintable(answer.err));
    QVERIFY(answer.out.contains("generated, for want of a file: 'target'"));
    QVERIFY(std::filesystem::exists(m_folder / "step/output_3.pb"));
  }

  void theStepIsDrawnAndExported() {
    QCOMPARE(shell("fusescope render model.onnx --training -o step.svg").status, 0);
    QVERIFY(contentsOf("step.svg").contains(">gradients<"));
    const test::Answer answer = shell("fusescope optimize model.onnx --training -o step.onnx");
    QVERIFY2(answer.status == 0, qPrintable(answer.err));
    const Model step = readModel(m_folder / "step.onnx");
    QCOMPARE(joined(step.graph->outputs, " ", [&](ValueId id) { return step.graph->values[id].name; }),
             "y loss w_gradient v_gradient");
  }
};

FUSESCOPE_TEST(TrainingCommandTest)

}  // namespace fusescope

#include "training_command_test.moc"
