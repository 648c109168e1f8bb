#include "model/onnx_file.h"
#include "model/system/files.h"
#include "optimizer/recipe.h"
#include "tests/app/program.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"

namespace fusescope {

/// Command lines that were written for other tools, and what the shell is told of ours.
class OtherToolsTest : public test::ProgramTest {
  Q_OBJECT

 private slots:
  void initTestCase() {
    m_folder.saved(test::modelOf("g (float[n,4] x) => (float[n,4] y) { r = Relu(x)  y = Neg(r) }"));
  }

  void aCompilersLineRunsAfterOurCommand() {
    const test::Answer answer = shell(
        "fusescope optimize --model=model.onnx --framework=5 --output=out --input_shape='x:2,4' --input_format=ND "
        "--soc_version=Ascend310P3 --op_compiler_cache_mode=enable --log=info --set compiler::spawn=true --no-latency");
    QCOMPARE(answer.status, 0);
    QVERIFY(answer.err.contains("soc_version is for an Ascend chip"));
    QVERIFY(answer.err.contains("compiler::spawn has no effect"));
    QCOMPARE(readModel(m_folder / "out").graph->nodes.size(), 2);
  }

  void aListPassesOptionsOn() {
    const test::Answer answer = shell(
        "fusescope inspect model.onnx --save-recipe recipe.json --tile-cache l1 "
        "--init_bypass='ge.debugDir=seen||ge.opDebugLevel=3|| ge.unheardOf=1' "
        "--build_bypass='threads = 3|poison|tile_cache=none|build_bypass=threads=4'");
    QCOMPARE(answer.status, 0);
    QVERIFY(answer.err.contains("'ge.unheardOf' is no option"));
    const Recipe recipe = readRecipe(m_folder / "recipe.json");
    QCOMPARE(recipe.debugging.folder, "seen");
    QVERIFY(recipe.debugging.dumps.contains("reports"));
    QCOMPARE(recipe.threads, 3);
    QVERIFY(recipe.memory.poison);
    QCOMPARE(recipe.memory.tileCache, "l1");
    QCOMPARE(shell("fusescope inspect model.onnx --init_bypass threads=many").status, 2);
  }

  void bashCompletes_data() {
    QTest::addColumn<QString>("words");
    QTest::addColumn<QString>("offered");
    QTest::newRow("a command") << "prof" << "profile";
    QTest::newRow("its own flag") << "tune --time-l" << "--time-limit";
    QTest::newRow("an option") << "run m --memory-b" << "--memory-budget";
    QTest::newRow("a choice") << "profile m --backend vu" << "vulkan";
    QTest::newRow("a file") << "profile mod" << "";
  }
  void bashCompletes() {
    QFETCH(const QString, words);
    QFETCH(const QString, offered);
    writeFile(m_folder / "try.sh",
              R"(. ./completion; COMP_WORDS=(fusescope "$@"); COMP_CWORD=$#; _fusescope; echo "${COMPREPLY[@]}")");
    QCOMPARE(shell("fusescope completion > completion && bash try.sh " + words).out.trimmed(), offered);
  }

  void theManPageHasEveryFlagAsText() {
    const QString page = shell("fusescope manual").out;
    for (const char* part : {".SS profile", R"(\-\-memory\-budget)", R"(\-\-time\-limit)", R"(\-\-recipe)"})
      QVERIFY2(page.contains(part), part);
    const QStringList requests{".TH", ".SH", ".SS", ".TP", ".br", ".nh", ".ad"};
    for (const QString& line : page.split('\n').mid(1))
      QVERIFY2(!line.startsWith('.') || requests.contains(line.left(3)), qPrintable(line));
  }
};

FUSESCOPE_TEST(OtherToolsTest)

}  // namespace fusescope

#include "other_tools_test.moc"
