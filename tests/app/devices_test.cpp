#include <QJsonArray>

#include "model/lowering.h"
#include "model/system/files.h"
#include "model/tensor_file.h"
#include "tests/app/program.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope {

/// Devices, pins, traces and code, from the real program. Vulkan is Lavapipe here, whatever else the machine has.
class DeviceCommandsTest : public test::ProgramTest {
  Q_OBJECT

  static constexpr auto onLavapipe = " --backend vulkan --device llvmpipe";
  static constexpr auto profile = "fusescope profile model.onnx --runs 3";

  static QString valuesOf(const QJsonValue& list, const char* key) {
    QStringList values;
    for (const QJsonValue item : list.toArray()) values << item[key].toVariant().toString();
    return values.join(' ');
  }

  Model m_model = test::withSeededWeights(test::modelOf(R"(
      g (float[4,32] x, float[32,16] u, float[16,8] v, float[8,2] w) => (float[4,2] y) {
        [first] a = MatMul(x, u) [block_a] b = MatMul(a, v) [block_b] c = Relu(b) [last] y = MatMul(c, w) })"));

 private slots:
  void initTestCase() {
    m_folder.saved(m_model);
    m_folder.saved(test::modelOf("g (float[30000,1] x, float[1,30000] z) => (float[30000,30000] y) { y = Add(x, z) }"),
                   "huge.onnx");
    writeNpy(test::seededInputs(m_model)[0], m_folder / "x.npy");
  }

  void listsDevices() {
    const QJsonValue result = json("fusescope devices");
    QCOMPARE(result["devices"][0]["backend"].toString(), "cpu");
    QVERIFY(valuesOf(result["devices"], "backend").contains("vulkan onnxruntime"));
    QVERIFY(valuesOf(result["devices"], "software").contains("true"));
    QVERIFY(result["devices"][1]["properties"]["Subgroup size"].toString().toInt() > 0);
    QVERIFY(shell("fusescope devices").out.contains("llvmpipe (software device)"));
  }

  void runsWhereItIsPinned_data() {
    QTest::addColumn<QString>("flags");
    QTest::addColumn<QString>("backends");
    QTest::addColumn<QString>("directions");
    QTest::addColumn<QString>("bytes");
    QTest::newRow("the CPU") << "" << "cpu cpu cpu" << "" << "";
    QTest::newRow("Vulkan") << onLavapipe << "vulkan vulkan vulkan" << "upload download" << "512 32";
    QTest::newRow("a block to the CPU") << onLavapipe + QString(" --pin 'cpu@block_*'") << "vulkan cpu vulkan"
                                        << "upload download upload download" << "512 256 128 32";
    QTest::newRow("a node to Vulkan") << " --device llvmpipe --pin vulkan@last" << "cpu cpu vulkan" << "upload download"
                                      << "128 32";
  }
  void runsWhereItIsPinned() {
    QFETCH(const QString, flags);
    const QJsonValue result = json("fusescope run model.onnx --inputs x.npy --outputs out" + flags);
    QTEST(valuesOf(result["clusters"], "backend"), "backends");
    QTEST(valuesOf(result["transfers"], "direction"), "directions");
    QTEST(valuesOf(result["transfers"], "bytes"), "bytes");
    const std::vector<Tensor> outputs{readTensorProto(m_folder / "out" / "output_0.pb").tensor};
    QCOMPARE_LT(test::relativeError(outputs, evaluateModel(m_model, test::seededInputs(m_model))), 1e-5);
  }

  void keepsTransfersAndMemoryApart() {
    const QJsonValue result = json(QString(profile) + onLavapipe);
    QVERIFY(result["device"]["software"].toBool());
    QCOMPARE(result["upload_ms"].toDouble(), result["transfers"][0]["time_ms"].toDouble());
    QCOMPARE(result["download_ms"].toDouble(), result["transfers"][1]["time_ms"].toDouble());
    QVERIFY(result["upload_ms"].toDouble() > 0 && result["host_ms"].toDouble() > 0);
    QCOMPARE_GE(result["device_memory"]["activation_bytes"].toInteger(), result["activation_bytes"].toInteger());
    QCOMPARE_GE(result["device_memory"]["weight_bytes"].toInteger(), 4 * (32 * 16 + 16 * 8 + 8 * 2));
    QVERIFY(json(profile)["device"].isNull());
  }

  void labelsASoftwareDeviceWhereverItsTimesAre() {
    const QString label = "llvmpipe (software device)";
    const test::Answer answer =
        shell(QString(profile) + onLavapipe +
              " --measure-each --no-gains --workspace w.fusescope --report r.html --report r.csv --trace t.svg");
    QVERIFY2(answer.out.contains("the median of 3 runs on " + label), qPrintable(answer.out + answer.err));
    QVERIFY(answer.out.contains("What each pattern is worth on " + label));
    for (const char* file : {"r.html", "r.csv", "t.svg"}) QVERIFY2(contentsOf(file).contains(label), file);
    QVERIFY(shell("fusescope runs w.fusescope").out.contains("vulkan: " + label));
    QCOMPARE(valuesOf(json("fusescope runs w.fusescope")["runs"][0]["transfers"], "bytes"), "512 32");
    QVERIFY(shell(QString("fusescope compare model.onnx model.onnx --runs 3") + onLavapipe).out.contains(label));
    for (const QString quantity : {"time", "devices"}) {
      QCOMPARE(shell("fusescope render model.onnx -o g.svg --runs 3 --colour-by " + quantity + onLavapipe).status, 0);
      QVERIFY(contentsOf("g.svg").contains(label));
    }
  }

  void tracesEveryBackEnd_data() {
    QTest::addColumn<QString>("flags");
    QTest::addColumn<QString>("lanes");
    QTest::newRow("the CPU") << "" << "Thread 0";
    QTest::newRow("oneDNN") << " --heavy-kernels onednn" << "oneDNN";
    QTest::newRow("Vulkan") << onLavapipe << "Host, Transfers, Vulkan queue";
    QTest::newRow("both") << onLavapipe + QString(" --pin cpu@first") << "Host, Transfers, Vulkan queue, Thread 0";
    QTest::newRow("ONNX Runtime") << " --backend onnxruntime" << "ONNX Runtime";
  }
  void tracesEveryBackEnd() {
    QFETCH(const QString, flags);
    QFETCH(const QString, lanes);
    const QJsonValue result = json(profile + flags + " --threads 1 --trace t.json");
    QStringList names;
    std::set<int> clusters;
    std::map<int, double> ends;  // by thread
    for (const QJsonValue event : QJsonDocument::fromJson(contentsOf("t.json").toUtf8())["traceEvents"].toArray()) {
      if (event["name"] == "thread_name") names << event["args"]["name"].toString();
      if (event["ph"] != "X") continue;
      if (event["cat"] == "cluster") clusters.insert(event["args"]["cluster"].toInt());
      double& end = ends[event["tid"].toInt()];
      QCOMPARE_GE(event["ts"].toDouble(), end - 1e-6);
      end = event["ts"].toDouble() + event["dur"].toDouble();
    }
    QVERIFY2(names.join(", ").startsWith(lanes), qPrintable(names.join(", ")));
    QCOMPARE(std::ssize(clusters), result["clusters"].toArray().size());
  }

  void comparesTheCpuWithVulkan() {
    const QJsonValue result =
        json(QString(profile) + " --compare-devices --device llvmpipe --no-gains --report c.md")["device_comparison"];
    QVERIFY(contentsOf("c.md").contains("## The CPU against Vulkan"));
    QVERIFY(result["device"]["software"].toBool());
    QCOMPARE(result["cpu_ms"]["runs"].toInt(), 3);
    QCOMPARE(result["vulkan_ms"]["runs"].toInt(), 3);
    QCOMPARE(result["groups"].toArray().size(), 3);
    for (const QJsonValue group : result["groups"].toArray())
      QVERIFY(group["cpu_ms"].toDouble() > 0 && group["vulkan_ms"].toDouble() > 0);
  }

  void listsCode() {
    const QString code = "fusescope code model.onnx --node block_b";
    const QJsonValue onCpu = json(code)["clusters"];
    QCOMPARE(valuesOf(onCpu, "summary"), "MatMul + Relu");
    QCOMPARE(valuesOf(onCpu[0]["kernels"], "language"), "LLVM IR Assembly");
    QVERIFY(onCpu[0]["kernels"][0]["text"].toString().contains("define "));
    QCOMPARE(valuesOf(json(code + " --language assembly")["clusters"][0]["kernels"], "language"), "Assembly");

    const QJsonValue shader = json(code + onLavapipe)["clusters"][0]["kernels"][0];
    QVERIFY(shader["text"].toString().contains("#version"));
    QVERIFY(shader["dispatch"].toString().contains("workgroup"));
    QCOMPARE(json(code + onLavapipe + " --pin 'cpu@block_*'")["clusters"][0]["kernels"][0]["language"], "LLVM IR");
  }

  void saysWhatIsWrong_data() {
    QTest::addColumn<QString>("line");
    QTest::addColumn<int>("status");
    QTest::addColumn<QString>("cause");
    const QString run = "fusescope run model.onnx --backend vulkan";
    QTest::newRow("no loader") << "FUSESCOPE_VULKAN_LOADER=libmissing.so " + run << 2 << "Vulkan is not available";
    QTest::newRow("no driver") << "VK_DRIVER_FILES=missing.json " + run << 2 << "there is no Vulkan device";
    QTest::newRow("no such device") << run + " --device abacus" << 2 << "there is no Vulkan device 'abacus'";
    QTest::newRow("no room") << "FUSESCOPE_VULKAN_MINIMAL=1 fusescope run huge.onnx --backend vulkan" << 2 << "memory";
    QTest::newRow("no such node") << run + " --pin cpu@lats" << 2 << "no node 'lats'; did you mean 'last'";
    QTest::newRow("no such format") << QString(profile) + " --trace t.txt" << 2 << "must end in .json";
    QTest::newRow("no code") << "fusescope code model.onnx --backend onnxruntime" << 2 << "does not show its code";
  }
  void saysWhatIsWrong() {
    QFETCH(const QString, line);
    QFETCH(const QString, cause);
    const test::Answer answer = shell(line);
    QVERIFY2(answer.err.contains(cause), qPrintable(answer.err));
    QTEST(answer.status, "status");
  }

  void worksWithNoVulkan() {
    const QString without = "FUSESCOPE_VULKAN_LOADER=libmissing.so ";
    QCOMPARE(valuesOf(json(without + profile)["clusters"], "backend"), "cpu cpu cpu");
    const QJsonValue result = json(without + "fusescope devices");
    QVERIFY(!valuesOf(result["devices"], "backend").contains("vulkan"));
    QVERIFY(result["problems"][0].toString().contains("libmissing.so"));
  }
};

FUSESCOPE_TEST(DeviceCommandsTest)

}  // namespace fusescope

#include "devices_test.moc"
