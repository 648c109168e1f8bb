#include "profiler/imported_profile.h"

#include <QTest>

#include "model/system/files.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"

namespace fusescope::test {

class ImportedProfileTest : public QObject {
  Q_OBJECT

  static constexpr const char* fixture = SOURCE_DIR "/tests/profiler/fixtures/gpu_profile.json";

  static std::string event(std::string_view name, std::string_view op, int start, int length,
                           std::string_view provider = "CPU") {
    return formatted(R"({{"cat": "Node", "ts": {}, "dur": {}, "name": "{}_kernel_time",
                         "args": {{"op_name": "{}", "provider": "{}ExecutionProvider"}}}})",
                     start, length, name, op, provider);
  }

  [[nodiscard]] ImportedProfile imported(const std::string& text, const Model& model) const {
    writeFile(m_folder / "profile.json", text);
    return importProfile(m_folder / "profile.json", model);
  }

  /// "Conv + Relu: 0.6"
  static QStringList rowsOf(const ImportedProfile& result) {
    QStringList rows;
    for (const auto& [cluster, time] : std::views::zip(result.profile.plan->clusters, result.profile.clusters)) {
      rows << formatted("{}: {:.3}", cluster.summary, time.milliseconds).c_str();
    }
    return rows;
  }

  ScratchFolder m_folder;
  Model m_model = withSeededWeights(modelOf(R"(g (float[1,3,8,8] x, float[4,3,3,3] w) => (float[1,4,6,6] y) {
      [conv] c = Conv(x, w) [relu] r = Relu(c) [softmax] y = Softmax(r) })"));

 private slots:
  void takesTheDevicesTimesAndSaysWhatIsLeft() {
    const ImportedProfile result = importProfile(fixture, m_model);
    QCOMPARE(rowsOf(result), (QStringList{"Conv + Relu: 0.6", "MemcpyToHost: 0.1", "Softmax: 0.2", "Decode: 0.1"}));
    QCOMPARE(result.describePlacement(),
             "60% of the time is placed by name and 30% by structure; 100 µs (10%) could not be placed");
    QCOMPARE(result.profile.latency.median, 1.1);
    QCOMPARE(result.providers, (std::vector<std::string>{"CUDA", "CPU"}));
    QVERIFY(result.warnings.empty());
  }

  void readsWhatOtherToolsSave() {
    const QString text = QString::fromStdString(readFile(fixture)).replace("\n", "\r\n");
    QCOMPARE(rowsOf(imported("\xef\xbb\xbf{\"traceEvents\": " + text.toStdString() + "}", m_model)),
             rowsOf(importProfile(fixture, m_model)));
  }

  void warnsOfLaunchTimes() {
    const ImportedProfile result = imported("[" + event("conv", "Conv", 0, 5, "CUDA") + "]", m_model);
    QVERIFY(std::ranges::any_of(result.warnings, [](const std::string& text) { return text.contains("launch"); }));
  }

  void givesACompiledPartItsNodes() {
    const std::string text = formatted("[{}, {}]", event("CoreML_51_0", "CoreML_51_0", 0, 700, "CoreML"),
                                       event("softmax", "Softmax", 700, 300));
    QCOMPARE(rowsOf(imported(text, m_model)), (QStringList{"Conv + Relu: 0.7", "Softmax: 0.3"}));
  }

  void chargesABodyToItsOwnNodes() {
    const Model model = modelOf(R"(g (int64 n, float[2] x) => (float[2] y) { [loop] y = Loop(n, , x)
        <body = b (int64 i, bool k, float[2] v) => (bool k, float[2] w) { w = Sin(v) }> })");
    const ImportedProfile result = imported(formatted("[{}, {}, {}]", event("Sin_0", "Sin", 0, 300),
                                                      event("Sin_0", "Sin", 400, 500), event("loop", "Loop", 0, 1000)),
                                            model);
    QCOMPARE(rowsOf(result), (QStringList{"Loop: 0.2", "Sin: 0.8"}));
    QCOMPARE(result.profile.plan->clusters[1].repeats, 2);
    QCOMPARE(result.profile.plan->clusters[1].origins.at(0).toString(), "0/0/0");
  }

  void refuses_data() {
    QTest::addColumn<QString>("text");
    QTest::newRow("it is empty") << "";
    QTest::newRow("it is not JSON") << "[" + QString::fromStdString(event("conv", "Conv", 0, 5));
    QTest::newRow("records no run") << R"({"version": 1})";
    QTest::newRow("nests") << QString(100'000, '[');
    QTest::newRow("no number of microseconds") << "[" + QString::fromStdString(event("conv", "Conv", 0, -5)) + "]";
    QTest::newRow("another model") << "[" + QString::fromStdString(event("lstm", "LSTM", 0, 5)) + "]";
  }
  void refuses() {
    QFETCH(const QString, text);
    VERIFY_FAILS(imported(text.toStdString(), m_model), QTest::currentDataTag());
  }
};

FUSESCOPE_TEST(ImportedProfileTest)

}  // namespace fusescope::test

#include "imported_profile_test.moc"
