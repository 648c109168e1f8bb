// Models as text, sparse weights, and the limits of files and of memory.

#include <QProcess>
#include <QTest>

#include "model/edits/operators.h"
#include "model/format/limits.h"
#include "model/format/wire.h"
#include "model/lowering.h"
#include "model/system/files.h"
#include "model/system/memory.h"
#include "tests/model/paths.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"

namespace fusescope::test {

class FileFormsTest : public QObject {
  Q_OBJECT

  static std::string field(int number, const std::string& payload) {
    return format::fieldHeader(number, payload.size()) + payload;
  }

  [[nodiscard]] Model opened(const std::string& bytes) const {
    writeFile(m_folder / "file.onnx", bytes);
    return readModel(m_folder / "file.onnx");
  }

  static std::vector<double> onOnes(const Model& model) {
    return evaluateModel(model, std::vector{Tensor::ofFloats({2, 2}, std::vector<float>(4, 1))})[0].toDoubles();
  }

  ScratchFolder m_folder;

 private slots:
  void initTestCase() {
    const QString script = QString(sourceFolder) + "/tests/model/peer_forms.py";
    QCOMPARE(QProcess::execute(pythonProgram, {"-B", script, QString::fromStdString(m_folder.path().string())}), 0);
  }

  void readsEveryForm_data() {
    QTest::addColumn<bool>("isText");
    for (const char* name : {"model.onnxtxt", "model.textproto", "model.json"}) QTest::newRow(name) << true;
    for (const char* name : {"sparse.onnx", "two_files.onnx"}) QTest::newRow(name) << false;
  }
  void readsEveryForm() {
    QFETCH(const bool, isText);
    const std::vector<double> want{0, 6, 0, 28};
    const Model model = readModel(m_folder / QTest::currentDataTag());
    QCOMPARE(onOnes(model), want);
    QCOMPARE(onOnes(readModel(m_folder.saved(model, "again.onnx"))), want);
    if (!isText) return;
    const std::string text = readFile(m_folder / QTest::currentDataTag());
    QCOMPARE(onOnes(opened("\xef\xbb\xbf\r\n" + QString::fromStdString(text).replace("\n", "\r\n").toStdString())),
             want);
    VERIFY_FAILS(opened(text.substr(0, text.size() / 2)), "file.onnx': not");
  }

  void refusesASparseIndexOutOfRange() {
    VERIFY_FAILS(onOnes(readModel(m_folder / "wild_sparse.onnx")), "index 4 on an axis of size 4");
  }

  void refusesPastItsLimits() {
    std::string nodes;
    for (std::int64_t i = 0; i <= format::mostNodes; ++i) nodes += field(1, "");
    VERIFY_FAILS(opened(field(7, nodes)), "more than 1,000,000 nodes");

    std::string graph;
    for (int depth = 0; depth < 2000; ++depth) graph = field(1, field(5, field(6, graph)));
    VERIFY_FAILS(opened(field(7, graph)), "nest more than 30 deep");

    const std::string header = R"(<ir_version: 8, opset_import: ["": 18]> )";
    const auto nested = [&](int depth) {
      std::string body = "y = Relu(x)";
      for (int i = 0; i < depth; ++i) body = formatted("y = If(c) <then_branch = t () => (float[2] y) {{ {} }}>", body);
      return header + "g (float[2] x, bool c) => (float[2] y) { " + body + " }";
    };
    QCOMPARE(readModel(m_folder.saved(opened(nested(format::deepestBody)))).graph->nodes.size(), 1);
    for (const int depth : {format::deepestBody + 1, 3000})
      VERIFY_FAILS(opened(nested(depth)), "nest more than 30 deep");

    const std::string axes = QString("1,").repeated(format::highestRank).toStdString();
    VERIFY_FAILS(opened(header + "g (float[" + axes + "1] x) => (float[1] y) { y = Relu(x) }"), "'x' has 65 axes");
  }

  void findsTheTightestMemoryLimit() {
    const ScratchFolder root;
    const auto set = [&](const std::string& file, std::string_view text) {
      std::filesystem::create_directories((root / file).parent_path());
      writeFile(root / file, text);
    };
    set("proc/meminfo", "MemTotal: 900 kB\nMemAvailable:   500 kB\nSwapFree: 100 kB\n");
    QCOMPARE(availableMemory(root.path())->bytes, 600 * 1024);

    set("proc/self/cgroup", "4:memory:/hidden\n0::/outer/inner\n");
    set("sys/fs/cgroup/outer/inner/memory.max", "max\n");
    set("sys/fs/cgroup/outer/memory.max", "9000\n");
    set("sys/fs/cgroup/outer/memory.current", "5000\n");
    set("sys/fs/cgroup/outer/memory.stat", "anon 2000\ninactive_file 1000\nactive_file 2000\n");
    QCOMPARE(availableMemory(root.path())->bytes, 7000);

    set("sys/fs/cgroup/memory/memory.limit_in_bytes", "4000\n");
    set("sys/fs/cgroup/memory/memory.usage_in_bytes", "1000\n");
    QCOMPARE(availableMemory(root.path())->bytes, 3000);
    VERIFY_FAILS(requireMemory(std::int64_t{1} << 60U, "this"), "this needs");
  }

  void takesACustomOperatorForAStandardOne() {
    const Model model = modelOf(R"(g (float[2,2] x) => (float[2,2] y) { n = Neg(x)
        [odd] y = custom.Leak<alpha = 0.5, plugin_version = "1">(n) })");
    const Model mapped = mapOperators(model, {{"custom.Leak", "LeakyRelu"}});
    QCOMPARE(onOnes(mapped), std::vector<double>(4, -0.5));
    QCOMPARE(mapped.problems.size(), 1);
    QVERIFY(mapped.problems[0].message.contains("'plugin_version' is dropped"));
    VERIFY_FAILS(mapOperators(model, {{"Leek", "LeakyRelu"}}), "did you mean 'Leak'");
    VERIFY_FAILS(mapOperators(model, {{"Leak", "Gelu"}}), "not a standard operator at the model's opset, 18");
  }
};

FUSESCOPE_TEST(FileFormsTest)

}  // namespace fusescope::test

#include "file_forms_test.moc"
