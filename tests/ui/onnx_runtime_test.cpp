#include <QComboBox>
#include <QLabel>
#include <QTest>

#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/ui/driver.h"

namespace fusescope::ui {

class OnnxRuntimeWindowTest : public QObject {
  Q_OBJECT

  static Model model() {
    return test::withSeededWeights(test::modelOf(R"(g (float[1,3,8,8] x, float[4,3,3,3] w) => (float[1,4,6,6] y) {
        [conv] c = Conv(x, w) [relu] r = Relu(c) [softmax] y = Softmax(r) })"));
  }

 private slots:
  void measuresOnTheChosenDevice() {
    const Driver driver;
    driver.open(model());
    auto& device = driver.find<QComboBox>("Device");
    QTest::keyClicks(&device, "ONNX");
    driver.profile();
    const Profile& profile = driver.workbench().measurer.latest()->profile;
    QCOMPARE(profile.clusters.at(0).backend, "onnxruntime");
    QVERIFY(std::ranges::contains(driver.workbench().planner.plan()->clusters, "Conv + Relu", &Cluster::summary));
    QCOMPARE(driver.workbench().colouring.overlay().heat->title, "Time on ONNX Runtime");
    QCOMPARE(driver.find<QLabel>("Peak memory").text(), "–");

    driver.command("Undo");
    QCOMPARE(device.currentText(), "CPU");
    driver.settle();
    QCOMPARE(driver.workbench().measurer.latest()->profile.clusters.at(0).backend, "cpu");
  }

  void coloursByAnImportedProfile() {
    const Driver driver;
    driver.open(model());
    driver.command("Import a Profile");
    driver.answerFileDialog(SOURCE_DIR "/tests/profiler/fixtures/gpu_profile.json");
    driver.settle();
    const Series series = driver.workbench().colouring.overlay().heat.value();
    QVERIFY(series.source == Series::Source::Imported);
    QCOMPARE(series.figures.at(0).value, 0.6);
    QVERIFY(driver.notice().text.contains("(10%) could not be placed"));
  }
};

FUSESCOPE_TEST(OnnxRuntimeWindowTest)

}  // namespace fusescope::ui

#include "onnx_runtime_test.moc"
