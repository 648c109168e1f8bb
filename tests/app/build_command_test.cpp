#include <QJsonArray>
#include <QStandardPaths>

#include "model/inference.h"
#include "model/interface_edits.h"
#include "model/lowering.h"
#include "model/system/files.h"
#include "optimizer/options.h"
#include "optimizer/schedule.h"
#include "profiler/job.h"
#include "tests/app/program.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope {

/// `fusescope build`, by what the libraries compute. The evaluator is the reference.
class BuildCommandTest : public test::ProgramTest {
  Q_OBJECT

  void succeed(const QString& line) const {
    const test::Answer answer = shell(line);
    QVERIFY2(answer.status == 0, qPrintable(line + ": " + answer.out + answer.err));
  }

  /// The error of what an example gives for the model, in an empty environment.
  [[nodiscard]] double errorOf(const QString& example, const Model& model, std::int64_t openSize = 3) const {
    const std::vector<Tensor> inputs = test::seededInputs(model, 5, openSize);
    std::map<std::string, Extents> shapes;
    for (std::size_t place = 0; place < inputs.size(); ++place) {
      writeFile(m_folder / formatted("input_{}.bin", place), asText(inputs[place].bytes()));
      shapes[model.graph->values[model.graph->inputs[place]].name] = inputs[place].extents();
    }
    succeed("rm -f output_*.bin && env -i " + example);
    double error = 0;
    for (int place = 0; const Tensor& want : evaluateModel(specialize(model, shapes), inputs)) {
      const auto file = std::make_shared<const MappedFile>(m_folder / formatted("output_{}.bin", place++));
      error = std::max(error,
                       test::relativeError(Tensor::borrowed(want.type(), want.extents(), file->bytes(), file), want));
    }
    return error;
  }

  static bool isInstalled(const QString& program) { return !QStandardPaths::findExecutable(program).isEmpty(); }

  Model m_layers = test::withSeededWeights(test::modelOf(R"(
      g (float[1,4,192,128] x, float[32,4,1,1] u, float[32,1,3,3] v, float[4,32,1,1] w) => (y, z)
      { a = Conv(x, u)  b = Conv<group=32, pads=[1,1,1,1]>(a, v)  y = Conv(b, w)  m = GlobalAveragePool(y)  z = Atan(m) })"));
  Model m_lookup = renameInterface(test::withSeededWeights(test::modelOf(R"(
      g (int64[n] ids, float[n,64] x, float[10,64] table, float[64,256] w) => (float[n,256] y)
      { e = Gather(table, ids)  s = Add(e, x)  p = MatMul(s, w)  y = Softmax(p) })"),
                                                           2),
                                   {{"y", "y\"*/\n?\?/ \\ é"}});
  const QString m_buildLookup = "fusescope build lookup.onnx --threads 2 --shape-profiles 'n=5;n=48' --name net";

 private slots:
  void initTestCase() {
    if (!isInstalled("cc")) QSKIP("there is no C compiler");
    m_folder.saved(m_layers, "3 layers.onnx");
    m_folder.saved(m_lookup, "lookup.onnx");
  }

  void computesAsPlanned_data() {
    QTest::addColumn<QString>("option");
    QTest::addColumn<QString>("value");
    QTest::newRow("pipelines") << "fusion-on" << "depth-first";
    QTest::newRow("patches") << "patches" << "on";
    QTest::newRow("unfused") << "fusion-off" << "all";
  }
  void computesAsPlanned() {
    QFETCH(QString, option);
    QFETCH(QString, value);
    Recipe recipe{.threads = 3};
    setOption(recipe, option.toStdString(), value.toStdString());
    const auto schedule = makeJob({}, m_layers, recipe).plan->schedule;
    QCOMPARE(!schedule->pipelines.empty(), option == "fusion-on");
    QCOMPARE(!schedule->patchRuns.empty(), option == "patches");

    const QJsonValue built =
        json(QString("fusescope build '3 layers.onnx' --threads 3 --%1 %2 -o built/").arg(option, value));
    QCOMPARE(built["name"].toString(), "model_3_layers");
    QCOMPARE_GT(built["profiles"][0]["latency_ms"].toDouble(), 0);
    succeed("rm -rf moved && mv built moved");
    QCOMPARE_LT(errorOf("moved/example .", m_layers), 1e-5);
  }

  void hasAProfileForEachShape() {
    succeed("mkdir -p net && touch net/mine && " + m_buildLookup + " -o net && " + m_buildLookup + " -o net");
    QCOMPARE(shell("ls -A net").out.simplified(), "example example.c include lib mine net.weights");
    QCOMPARE_LT(errorOf("net/example . 0", m_lookup, 5), 1e-5);
    QCOMPARE_LT(errorOf("net/example . 1", m_lookup, 48), 1e-5);
    QVERIFY(shell("net/example . 0").err.contains("input_0.bin: it has the wrong size"));
    QCOMPARE(shell("nm -D --defined-only net/lib/libnet.so | grep -c kernel_").out.trimmed(), "0");
  }

  void keepsItsPromisesToAProgram() {
    succeed(m_buildLookup + " --no-verify -o package");
    writeFile(m_folder / "CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.16)
        project(User C)
        find_package(net CONFIG REQUIRED)
        foreach(kind shared static)
          add_executable(${kind} "${SOURCE}")
          target_link_libraries(${kind} net::${kind} Threads::Threads)
          add_custom_target(run_${kind} ALL ${kind} "${net_WEIGHTS}" VERBATIM)
        endforeach())");
    succeed("cmake -G Ninja -B user -D \"CMAKE_PREFIX_PATH=$PWD/package\" -D 'SOURCE=" SOURCE_DIR
            "/tests/app/library_user.c' && cmake --build user");
  }

  void crossCompiles_data() {
    QTest::addColumn<QString>("flags");
    QTest::addColumn<QString>("compiler");
    QTest::addColumn<QString>("emulator");
    QTest::addColumn<QString>("older");
    QTest::addColumn<QString>("lacked");
    const QString arm = "qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu ";
    QTest::newRow("armv8-a") << "--host_env_os=linux --host_env_cpu=aarch64" << "aarch64-linux-gnu-gcc"
                             << arm + "cortex-a53" << "" << "";
    QTest::newRow("dot products") << "--cpu-level armv8.2-a+dotprod" << "aarch64-linux-gnu-gcc" << arm + "neoverse-n1"
                                  << arm + "cortex-a53" << "rdm";
#ifdef __x86_64__
    QTest::newRow("x86-64-v2") << "--cpu-level x86-64-v2" << "cc" << "qemu-x86_64 -cpu Nehalem" << "" << "";
    QTest::newRow("x86-64-v3") << "--host_env_cpu=x86_64" << "cc" << "qemu-x86_64 -cpu Haswell"
                               << "qemu-x86_64 -cpu Nehalem" << "avx";
#endif
  }
  void crossCompiles() {
    QFETCH(QString, flags);
    QFETCH(QString, compiler);
    QFETCH(QString, emulator);
    QFETCH(QString, older);
    QFETCH(QString, lacked);
    if (!isInstalled(compiler) || !isInstalled(emulator.section(' ', 0, 0))) QSKIP("it needs qemu-user and gcc");
    const QJsonValue built = json(m_buildLookup + " -o cross " + flags);
    QVERIFY(built["profiles"][1]["latency_ms"].isUndefined());
    QCOMPARE_LT(errorOf("PATH=\"$PATH\" " + emulator + " cross/example . 1", m_lookup, 48), 1e-5);
    if (older.isEmpty()) return;
    const test::Answer refused = shell(older + " cross/example . 1");
    QCOMPARE(refused.status, 2);
    QVERIFY2(refused.err.contains(lacked + ": this processor lacks a feature"), qPrintable(refused.err));
  }

  void refuses_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("line");
    QTest::addColumn<QString>("cause");
    const QString relu = "g (float[4] x) => (y) { y = Relu(x) }";
    const QString build = "fusescope build refused.onnx -o refused ";
    QTest::newRow("host operator") << "g (float[4] x) => (y) { [finder] y = NonZero(x) }" << build
                                   << "NonZero 'finder': it cannot be compiled";
    QTest::newRow("branch") << R"(g (float[4] x, bool c) => (float[4] y) { [choice] y = If(c) <
        then_branch = t () => (float[4] a) { a = Relu(x) }, else_branch = e () => (float[4] b) { b = Neg(x) }> })"
                            << build << "If 'choice': it cannot be compiled";
    QTest::newRow("shape from data") << "g (float[4] x, int64[2] s) => (y) { [view] y = Reshape(x, s) }" << build
                                     << "Reshape 'view': it cannot be compiled";
    QTest::newRow("custom operator") << "g (float[4] x) => (float[4] y) { [mine] y = custom.Triple(x) }" << build
                                     << "'mine': it cannot be compiled";
    QTest::newRow("no compiler") << relu << "FUSESCOPE_CC=no-such-cc " + build << "'no-such-cc' cannot be run";
    QTest::newRow("name") << relu << build + "--name 'a;b'" << "as in 'a_b'";
    QTest::newRow("system") << relu << build + "--host_env_os=minios" << "'minios' is not one of linux";
    QTest::newRow("level") << relu << build + "--host_env_cpu=aarch64 --cpu-level x86-64-v3" << "is of x86_64";
  }
  void refuses() {
    QFETCH(QString, graph);
    QFETCH(QString, line);
    QFETCH(QString, cause);
    m_folder.saved(test::modelOf(graph.toStdString()), "refused.onnx");
    const test::Answer answer = shell(line);
    QCOMPARE(answer.status, 2);
    QVERIFY2(answer.err.contains(cause), qPrintable(answer.err));
    QVERIFY(!std::filesystem::exists(m_folder / "refused"));
  }
};

FUSESCOPE_TEST(BuildCommandTest)

}  // namespace fusescope

#include "build_command_test.moc"
