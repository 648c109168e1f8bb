#include <random>

#include "model/system/files.h"
#include "tests/app/program.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"

namespace fusescope {

/// The real program with a full disk, a kill, a damaged cache and other people's files. Nothing here rests on
/// permissions, which root does not heed.
class SafeFilesTest : public test::ProgramTest {
  Q_OBJECT

  using Files = std::map<std::filesystem::path, std::string>;

  [[nodiscard]] Files filesIn(const char* folder) const {
    Files files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(m_folder / folder)) {
      if (entry.is_regular_file()) files[entry.path()] = readFile(entry.path());
    }
    return files;
  }

  /// Empty if the run fails.
  [[nodiscard]] std::string outputAfter(const QString& start, const QString& flags = {}) const {
    const test::Answer answer = shell(start + " fusescope run model.onnx --outputs result " + flags);
    if (answer.status != 0) qWarning("%s", qPrintable(answer.err));
    return answer.status == 0 ? readFile(m_folder / "result/output_0.pb") : "";
  }

  void writeTheirRecipe(std::string_view options) const {
    writeFile(m_folder / "theirs.json", formatted(R"({{"version": 1, "options": {{{}}}}})", options));
  }

 public:
  SafeFilesTest() : ProgramTest("export FUSESCOPE_CACHE=$PWD/cache; ") {}

 private slots:
  void initTestCase() {
    m_folder.saved(test::withSeededWeights(
        test::modelOf("g (float[32,32] x, float[32,32] w) => (float[32,32] y) { p = MatMul(x, w)  y = Tanh(p) }")));
  }

  void aFailedWriteLeavesTheOlderFile_data() {
    QTest::addColumn<QString>("line");
    QTest::newRow("an export") << "optimize model.onnx --no-verify -o out/model.onnx";
    QTest::newRow("a recipe") << "inspect model.onnx --save-recipe out/recipe.json";
    QTest::newRow("JSON") << "inspect model.onnx --json out/result.json";
    QTest::newRow("a picture") << "render model.onnx -o out/graph.svg";
    QTest::newRow("a dump") << "inspect model.onnx --dump original --debug-dir out";
    QTest::newRow("outputs") << "run model.onnx --outputs out";
    QTest::newRow("a report") << "profile model.onnx --runs 1 --no-gains --report out/report.csv";
    QTest::newRow("a workspace") << "profile model.onnx --runs 1 --workspace out/work.fusescope";
  }
  void aFailedWriteLeavesTheOlderFile() {
    QFETCH(const QString, line);
    QCOMPARE(shell("rm -rf out && mkdir out && fusescope " + line).status, 0);
    const Files older = filesIn("out");
    QCOMPARE(older.size(), 1);
    const auto& [file, bytes] = *older.begin();
    // A write past the limit fails if its signal is ignored, and otherwise ends the program there and then.
    const QString limited = QString("ulimit -c 0 -f %1; fusescope ").arg(bytes.size() / 2 / 1024) + line;

    const test::Answer full = shell("trap '' XFSZ; " + limited);
    QCOMPARE(full.status, 2);
    QVERIFY2(full.err.contains(file.filename().c_str()), qPrintable(full.err));
    QVERIFY(filesIn("out") == older);

    QCOMPARE_NE(shell(limited).status, 0);
    QVERIFY(readFile(file) == bytes);
  }

  void aPlaceThatTakesNothingIsNamed_data() {
    QTest::addColumn<QString>("line");
    QTest::addColumn<QString>("cause");
    QTest::newRow("full") << "optimize model.onnx --no-verify -o /dev/full" << "No space left";
    QTest::newRow("an export") << "optimize model.onnx -o /proc/model.onnx" << "/proc";
    QTest::newRow("outputs") << "run model.onnx --outputs /proc/out" << "/proc/out";
    QTest::newRow("a library") << "build model.onnx -o /proc/out" << "/proc";
  }
  void aPlaceThatTakesNothingIsNamed() {
    QFETCH(const QString, line);
    QFETCH(const QString, cause);
    const test::Answer answer = shell("fusescope " + line);
    QVERIFY2(answer.err.contains(cause), qPrintable(answer.err));
    QCOMPARE(answer.status, 2);
  }

  void aDamagedCacheIsMadeAgain_data() {
    QTest::addColumn<QString>("flags");
    QTest::newRow("kernels") << "";
    QTest::newRow("shaders") << "--backend vulkan --device llvmpipe";
  }
  void aDamagedCacheIsMadeAgain() {
    QFETCH(const QString, flags);
    const std::string want = outputAfter("rm -rf cache;", flags);
    Files damaged = filesIn("cache");
    QVERIFY(!want.empty() && !damaged.empty());
    for (std::mt19937 random(1); auto& [file, bytes] : damaged) {
      bytes[random() % bytes.size()] ^= 0x10;
      writeFile(file, bytes);
    }
    QVERIFY(outputAfter("", flags) == want);
    for (const auto& [file, bytes] : damaged) QVERIFY(readFile(file) != bytes);
    QVERIFY(outputAfter("FUSESCOPE_CACHE=/proc/cache", flags) == want);
  }

  void describedModelsKeepToTheCachesLimit() {
    for (const char* name : {"first.json", "second.json"}) {
      writeFile(m_folder / name, R"([{"op": "Relu", "input_desc": [{"type": "float", "shape": [2]}],
                                      "output_desc": [{"type": "float", "shape": [2]}]}])");
      QCOMPARE(shell(QString("FUSESCOPE_CACHE_LIMIT=1 fusescope inspect --singleop ") + name).status, 0);
    }
    QCOMPARE(filesIn("cache/operators").size(), 1);
  }

  void theirRecipeWritesOnlyBelowTheWorkingFolder_data() {
    QTest::addColumn<QString>("folder");
    QTest::addColumn<QString>("written");
    const QString usual = "work/fusescope-debug/original.svg";
    QTest::newRow("above") << "../mine" << usual;
    QTest::newRow("from the root") << (m_folder / "mine").c_str() << usual;
    QTest::newRow("through a link") << "link" << usual;
    QTest::newRow("the working folder") << "." << usual;
    QTest::newRow("below") << "new/dumps" << "work/new/dumps/original.svg";
  }
  void theirRecipeWritesOnlyBelowTheWorkingFolder() {
    QFETCH(const QString, folder);
    QFETCH(const QString, written);
    writeTheirRecipe(formatted(R"("dump": "original", "debug-dir": "{}")", folder.toStdString()));
    writeFile(
        m_folder / "theirs.fusescope",
        formatted(
            R"({{"format": "fusescope-workspace", "version": 1, "model": {{"path": "model.onnx"}}, "recipe": {}}})",
            readFile(m_folder / "theirs.json")));
    for (const char* source : {"../model.onnx --recipe ../theirs.json", "--workspace ../theirs.fusescope"}) {
      const test::Answer answer =
          shell(QString("rm -rf work mine; mkdir work mine; cd work; ln -s ../mine link; fusescope inspect ") + source);
      QCOMPARE(answer.err.contains("is not below the working folder"), written.contains("fusescope-debug"));
      QVERIFY(filesIn("mine").empty());
      QVERIFY(std::filesystem::exists(m_folder / written.toStdString()));
    }
  }

  void theirRecipeReadsNoFileOfOurs() {
    writeFile(m_folder / "private.txt", "name:secret\n");
    for (const char* option : {R"("op_name_map": "private.txt")", R"("fusion_switch_file": "private.txt")",
                               R"("init_bypass": "op_name_map=private.txt")"}) {
      writeTheirRecipe(option);
      const test::Answer answer = shell("fusescope inspect model.onnx --recipe theirs.json");
      QCOMPARE(answer.status, 2);
      QVERIFY2(answer.err.contains("a recipe cannot hold it") && !answer.err.contains("secret"),
               qPrintable(answer.err));
    }
  }

  void theirRecipeLoadsNoLibraryUnderAnotherName() {
    for (const char* option : {R"("CUSTOM_OPS": "theirs.so")", R"("build_bypass": "custom_ops=theirs.so")"}) {
      writeTheirRecipe(option);
      QVERIFY(shell("fusescope inspect model.onnx --recipe theirs.json").err.contains("cannot hold custom-ops"));
    }
  }
};

FUSESCOPE_TEST(SafeFilesTest)

}  // namespace fusescope

#include "safe_files_test.moc"
