#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTest>

#include "model/interface_edits.h"
#include "model/lowering.h"
#include "model/system/files.h"
#include "model/tensor_file.h"
#include "tests/app/program.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/tensors.h"

namespace fusescope {

/// The real program, with no display, in a scratch folder.
class CommandLineTest : public QObject {
  Q_OBJECT

  using Answer = test::Answer;

  static QString program() { return QCoreApplication::applicationDirPath() + "/fusescope"; }

  [[nodiscard]] Answer call(const QString& line) const {
    return test::call(m_folder.path(), program(), QProcess::splitCommand(line));
  }

  /// Fails the test, and returns nothing, unless the command succeeds.
  [[nodiscard]] QJsonObject json(const QString& line) const {
    const Answer answer = call(line + " --json -");
    if (answer.status != 0) QTest::qFail(qPrintable(line + ": " + answer.err), __FILE__, __LINE__);
    return QJsonDocument::fromJson(answer.out.toUtf8()).object();
  }

  /// What a file holds, or all the files in a folder.
  [[nodiscard]] QString contentsOf(const QString& name) const {
    const std::filesystem::path path = m_folder / name.toStdString();
    if (!std::filesystem::is_directory(path)) return QString::fromStdString(readFile(path));
    std::string all;
    for (const auto& entry : std::filesystem::directory_iterator(path)) all += readFile(entry.path());
    return QString::fromStdString(all);
  }

  test::ScratchFolder m_folder;
  Model m_model = test::withSeededWeights(test::modelOf(R"(g (float[N,3,8,8] x, float[4,3,3,3] w, float[4] b) =>
      (float[N,4,6,6] y) { [exp] v = Exp(b) [conv] c = Conv(x, w) [norm] n = BatchNormalization(c, b, b, b, v)
      [relu] y = Relu(n) })"));

 private slots:
  void initTestCase() {
    m_folder.saved(m_model);
    m_folder.saved(test::modelOf("g (float[2] x) => (float[2] y) { [odd] y = custom.Warp(x) }"), "custom.onnx");
    writeFile(m_folder / "text.onnx", "This is no model.");
    writeFile(m_folder / "costs.csv", "node,cost\r\nconv,4321\r\nrelu,1\r\n");
    writeNpy(test::seededInputs(m_model)[0], m_folder / "x.npy");
  }

  void explainsFusionAndItsRemedyWorks() {
    const QJsonArray patterns = json("fusion model.onnx --fusion-off-at batch-norm@norm")["patterns"].toArray();
    const auto norm =
        std::ranges::find(patterns, QJsonValue("batch-norm"), [](const QJsonValue& p) { return p["name"]; });
    QCOMPARE(norm->toObject()["switched_off"], 1);
    QVERIFY(call("fusion model.onnx --pattern batch_norm --picture p.svg").out.contains("applied"));
    QVERIFY(contentsOf("p.svg").contains("BatchNormalization"));

    const auto edgeBefore = [&](const QString& flags) {
      const QJsonArray edges = json("fusion model.onnx --why relu " + flags)["edges"].toArray();
      const auto found =
          std::ranges::find(edges, QJsonValue("relu"), [](const QJsonValue& edge) { return edge["to"]; });
      return found == edges.end() ? QJsonValue() : *found;
    };
    QCOMPARE(edgeBefore("--fusion-off epilogues")["flags"], "without --fusion-off");
    QVERIFY(edgeBefore("--boundary split@conv")["reason"].toString().contains("split"));
    QVERIFY(edgeBefore("").isNull());
  }

  void explainsTheEdgesThatARunSettles() {
    m_folder.saved(test::modelOf(R"(g (float[8] x) => (float[?,?] y) {
        n = NonZero(x) c = Cast<to = 1>(n) [exp] e = Exp(c) [tanh] y = Tanh(e) })"),
                   "sparse.onnx");
    const QJsonValue edge = json("fusion sparse.onnx --why tanh --boundary split@exp")["edges"][0];
    QVERIFY2(edge["reason"].toString().contains("split"), qPrintable(edge["reason"].toString()));
    QCOMPARE(edge["flags"], "without --boundary");
  }

  void writesASwitchFileThatItReads() {
    QCOMPARE(call("fusion model.onnx --fusion-off batch-norm --write-switch-file switches.cfg").status, 0);
    QCOMPARE(json("optimize model.onnx -o out.onnx --no-verify --fusion-switch-file switches.cfg")["nodes_after"], 3);
  }

  void checksAndRanks() {
    const QJsonObject result =
        json("profile model.onnx --inputs x.npy --runs 3 --check --measure-each --report r.md --no-gains");
    QVERIFY(result["error"].isDouble() && result["error"].toDouble() < 1e-5);
    QCOMPARE(result["ranking"][0]["with_ms"]["runs"], 3);
    QVERIFY(contentsOf("r.md").contains("What each pattern is worth"));
    QCOMPARE(call("profile model.onnx --inputs x.npy --runs 1 --check --tolerance 0").status, 1);

    const Answer shipped = call("fusion model.onnx --ships-on onnxruntime --fusion-off views --measure-each --runs 1");
    QVERIFY2(shipped.err.contains("'views' has no effect"), qPrintable(shipped.err));
    QVERIFY2(shipped.out.contains("is worth on ONNX Runtime"), qPrintable(shipped.out));
  }

  void namesTheRewriteThatSpoilsAnExport() {
    writeFile(m_folder / "kept.onnx", "older");
    const Answer answer = call("optimize model.onnx -o kept.onnx --tolerance 0 --json fault.json");
    QCOMPARE(answer.status, 1);
    QCOMPARE(contentsOf("kept.onnx"), "older");
    const QJsonValue fault = QJsonDocument::fromJson(contentsOf("fault.json").toUtf8())["fault"];
    QVERIFY2(answer.err.contains(fault["rule"].toString()) && answer.err.contains(fault["flag"].toString()),
             qPrintable(answer.err));
    QCOMPARE(call("optimize model.onnx -o kept.onnx --tolerance 0 " + fault["flag"].toString()).status, 0);
  }

  void measuresOnOnnxRuntime() {
    const QJsonObject result = json("profile model.onnx --inputs x.npy --runs 2 --backend onnxruntime");
    QVERIFY(result["activation_bytes"].isNull());
    QCOMPARE_GT(result["latency_ms"]["median"].toDouble(), 0);
    const QJsonArray clusters = result["clusters"].toArray();
    QVERIFY(std::ranges::all_of(clusters, [](const QJsonValue& each) { return each["backend"] == "onnxruntime"; }));
    QVERIFY(std::ranges::any_of(clusters, [](const QJsonValue& each) {
      return each["nodes"].toArray().contains("conv") && each["nodes"].toArray().contains("relu");
    }));
  }

  void importsAProfile() {
    writeFile(
        m_folder / "phone.json",
        R"([{"cat": "Node", "ts": 0, "dur": 750, "name": "conv_kernel_time", "args": {"op_name": "FusedConv"}}])");
    const QJsonObject result = json("profile model.onnx --import-profile phone.json");
    QCOMPARE(result["clusters"][0]["nodes"].toArray(), (QJsonArray{"conv", "norm", "relu"}));
    QCOMPARE(result["imported"]["placed_by_name_ms"], 0.75);
    QCOMPARE(call("render model.onnx --import-profile phone.json -o phone.svg").status, 0);
    QVERIFY(contentsOf("phone.svg").contains("750 µs") && contentsOf("phone.svg").contains("imported"));
  }

  void mapsOperatorsFromAFile() {
    writeFile(m_folder / "names.cfg", "# ours\r\n Warp : Relu\r\n");
    QCOMPARE(json("profile custom.onnx --runs 1 --op_name_map names.cfg")["clusters"][0]["backend"], "cpu");
  }

  void recipesLoadNoLibraries() {
    writeFile(m_folder / "theirs.json", R"({"version": 1, "options": {"custom-ops": "theirs.so"}})");
    QVERIFY(call("profile custom.onnx --recipe theirs.json").err.contains("cannot hold custom-ops"));
    QCOMPARE(call("inspect custom.onnx --custom-ops mine.so --provider qnn:backend_path=x.so --save-recipe mine.json")
                 .status,
             0);
    QVERIFY(contentsOf("mine.json").contains("qnn") && !contentsOf("mine.json").contains(".so"));
  }

  void refusesARunThatCannotFit() {
    const Answer answer = call("profile model.onnx --input-shape x:2000000000,3,8,8");
    QCOMPARE(answer.status, 2);
    QVERIFY2(answer.err.contains("of memory, but"), qPrintable(answer.err));
  }

  void jsonKeysStay_data() {
    QTest::addColumn<QString>("line");
    QTest::addColumn<QString>("keys");
    QTest::newRow("inspect") << "inspect model.onnx"
                             << "blocks command inputs ir_version macs metadata model nodes operators opsets outputs "
                                "parameters problems producer producer_version version weight_bytes";
    QTest::newRow("profile") << "profile model.onnx --inputs x.npy --runs 1"
                             << "activation_bytes backend clusters clusters_ms command compile_ms current_sample "
                                "decisions device device_memory download_ms error host_ms input_shapes "
                                "latency_ms machine memory model model_hash note notes number recipe reproduce "
                                "resident_bytes samples threads time transfers upload_ms version weight_bytes";
    QTest::newRow("optimize")
        << "optimize model.onnx -o out.onnx"
        << "bytes_after bytes_before command decisions latency model nodes_after nodes_before opset "
           "output precision verification version warnings";
    QTest::newRow("compare") << "compare model.onnx model.onnx --no-run"
                             << "a b command identical interface nodes not_run outputs speed version weights";
  }
  void jsonKeysStay() {
    QFETCH(QString, line);
    QFETCH(QString, keys);
    const QJsonObject result = json(line);
    QCOMPARE(result["version"], 1);
    QCOMPARE(result.keys().join(' '), keys);
  }

  void inspects() {
    QCOMPARE(json("inspect model.onnx --input_shape x:2,3,8,8")["macs"], 2 * 4 * 6 * 6 * 27);
    const Answer answer = call("inspect custom.onnx");
    QCOMPARE(answer.status, 0);
    QVERIFY(answer.out.contains("unsupported") && answer.out.contains("'odd'"));
  }

  void keepsControlCharactersOffTheTerminal() {
    Model model = m_model;
    model.metadata = {{"note", "\x1b[2J\xff"}};
    m_folder.saved(model, "escape.onnx");
    const Answer answer = call("inspect escape.onnx --json escape.json");
    QVERIFY(answer.status == 0 && answer.out.contains("[2J") && !answer.out.contains('\x1b'));
  }

  void runs() {
    const QJsonObject result = json("run model.onnx --inputs x.npy --outputs out/new --backend cpu --no-fallback");
    QCOMPARE(result["clusters"][0]["backend"], "cpu");
    const Tensor want = evaluateModel(m_model, test::seededInputs(m_model))[0];
    QCOMPARE_LT(test::relativeError(readTensorProto(m_folder / "out/new/output_0.pb").tensor, want), 1e-5);
  }

  void profilesFromARecipe() {
    const QJsonObject fused = json("profile model.onnx --input-shape x:2,3,8,8 --runs 5 --save-recipe recipe.json");
    QCOMPARE(fused["latency_ms"]["runs"], 5);
    const QJsonObject plain = json("profile model.onnx --recipe recipe.json --runs 5 --fusion-off all");
    QCOMPARE(plain["input_shapes"]["x"][0], 2);
    QCOMPARE_GT(plain["clusters"].toArray().size(), fused["clusters"].toArray().size());
  }

  void profilesEachShape() {
    const QJsonObject result = json(
        "profile model.onnx --input_shape x:-1,3,8,8 --dynamic_batch_size 1,64 --runs 3 --chart shapes.svg --framework "
        "5");
    const QJsonValue larger = result["profiles"][1];
    QCOMPARE(result["input_shapes"]["x"][0], 1);
    QCOMPARE(larger["sizes"]["N"], 64);
    QCOMPARE(larger["latency_ms"]["runs"], 3);
    QCOMPARE_GT(larger["activation_bytes"].toInteger(), result["activation_bytes"].toInteger());
    QVERIFY(contentsOf("shapes.svg").contains("N=64"));
  }

  void givesATensorFromInside() {
    const QJsonValue tensor =
        json("run model.onnx --inputs x=x.npy --tensor c --tensor norm --format npy --output inner")["outputs"][0];
    const Model cut = cutAt(m_model, std::vector<std::string>{"c"});
    const Tensor want = evaluateModel(cut, test::seededInputs(m_model))[0];
    QCOMPARE_LT(test::relativeError(readNpy(m_folder / "inner/output_0.npy"), want), 1e-5);
    QCOMPARE_LT(std::abs(tensor["statistics"]["max"].toDouble() - std::ranges::max(want.toDoubles())), 1e-5);
  }

  void takesAPictureAndGivesOne() {
    QCOMPARE(call("run model.onnx --inputs x.npy --format png --outputs pictures").status, 0);
    const Answer answer = call("run model.onnx --inputs pictures/output_0.png --image-normalize signed");
    QVERIFY2(answer.out.contains("stretched to 8×8, RGB as NCHW, (x/255 - 0.5) / 0.5"),
             qPrintable(answer.out + answer.err));
  }

  void takesAFolderOfModels() {
    std::filesystem::create_directories(m_folder / "zoo/b");
    m_folder.saved(m_model, "zoo/a.onnx");
    m_folder.saved(m_model, "zoo/b/model.onnx");
    const QJsonObject result = json("optimize --model_path zoo --output fixed.onnx --set vdims=[5]");
    QCOMPARE(result["models"][1]["output"], "b_model.fixed.onnx");
    QCOMPARE(json("inspect --model_path a.fixed.onnx")["inputs"][0]["shape"][0], 5);
  }

  void exportsEditsAndCompares() {
    const QJsonObject result = json("optimize model.onnx -o cut.onnx --out_nodes norm:0 --rename n=z --dim N=1");
    QCOMPARE(result["nodes_after"], 1);
    const QJsonObject cut = json("inspect cut.onnx");
    QCOMPARE(cut["outputs"][0]["name"], "z");
    QCOMPARE(cut["inputs"][0]["shape"][0], 1);

    QCOMPARE(call("optimize model.onnx -o folded.onnx").status, 0);
    const QJsonObject comparison = json("compare model.onnx folded.onnx --runs 3");
    QCOMPARE(comparison["nodes"]["removed"], 2);
    QCOMPARE_LT(comparison["outputs"][0]["error"].toDouble(1), 1e-5);
    QVERIFY(comparison["speed"]["inside_noise"].isBool());
  }

  void writesFiles_data() {
    QTest::addColumn<QString>("line");
    QTest::addColumn<QString>("file");
    QTest::addColumn<QString>("holds");
    const auto row = [](const char* name, const QString& line, const char* file, const char* holds) {
      QTest::newRow(name) << line << file << holds;
    };
    row("original", "render model.onnx --expand-all -o a.svg", "a.svg", "BatchNormalization");
    row("unsupported model", "render custom.onnx -o b.dot", "b.dot", "Warp");
    row("optimized", "render model.onnx --view optimized --theme dark --color-by MACs -o c.pdf", "c.pdf", "%PDF");
    row("timed", "render model.onnx --view dfp --inputs x.npy --colour-by time --runs 1 -o d.svg", "d.svg", "Time");
    row("table", "render model.onnx --colour-csv costs.csv -o e.svg", "e.svg", "4,321");

    const QString run = "run model.onnx --inputs x.npy --outputs out --heavy-kernels generated ";
    row("onnx::debug", run + "--set onnx::debug", ".sol/debug/original.svg", "BatchNormalization");
    row("compiler::debug_graph", run + "--set compiler::debug_graph=true", ".sol/debug/optimized.svg", "Conv");
    row("dfp::debug", run + "--set dfp::debug=1 --debug-dir mine", "mine/dfp.svg", "Relu");
    row("dfp::debug_details", run + "--set dfp::debug_details=1", ".sol/debug/dfp-details.svg", "Relu");
    row("compiler::debug_text", run + "--set compiler::debug_text=1", ".sol/debug/schedule.txt", "x");
    row("op_debug_level", run + "--op_debug_level=1", "fusescope-debug/kernels", "define");
    row("reporting", run + "--reporting", "fusescope-debug/reports", "ret");
  }
  void writesFiles() {
    QFETCH(QString, line);
    QFETCH(QString, file);
    QFETCH(QString, holds);
    const Answer answer = call(line);
    QVERIFY2(answer.status == 0, qPrintable(answer.err));
    QVERIFY(contentsOf(file).contains(holds));
  }

  void debuggingSwitchesReachTheKernels() {
    const auto kernels = [&](const QString& folder, const QString& flags) {
      const Answer answer = call(
          "run model.onnx --inputs x.npy --outputs out --heavy-kernels generated "
          "--dump kernels,reports --debug-dir " +
          folder + " " + flags);
      return answer.status == 0 ? contentsOf(folder + "/kernels") + contentsOf(folder + "/reports") : QString();
    };
    const QString plain = kernels("plain", "");
    for (const QString flag : {"--checks", "--debug-symbols", "--unoptimized-kernels"}) {
      const QString changed = kernels("with" + flag, flag);
      QVERIFY2(!changed.isEmpty() && changed != plain, qPrintable(flag));
    }
  }

  void saysMoreWhenAsked() {
    const QString run = "run model.onnx --inputs x.npy --outputs out ";
    QCOMPARE(call(run).err, "");
    QVERIFY(call(run + "--log debug").err.contains("batch-norm applied to Conv 'conv'"));
    QVERIFY(call(run + "--set compiler::profile=true").out.contains("Clusters"));
    QVERIFY(call("profile --help").out.contains("--fusion-off"));
  }

  void theWorkerEndsWithItsParent() {
    QProcess process;
    test::start(process, m_folder.path(), program(),
                QProcess::splitCommand(u"profile model.onnx --inputs x.npy --runs 10000000 --input-shape x:1,3,8,8"));
    QVERIFY(process.waitForStarted());
    const auto firstLineOf = [](const QString& name) {
      QFile file(name);
      return file.open(QIODevice::ReadOnly) ? QString(file.readLine()).trimmed() : QString();
    };
    const QString children = QString("/proc/%1/task/%1/children").arg(process.processId());
    if (!QFile::exists(children)) QSKIP("this kernel does not list a process's children");
    QTRY_VERIFY(!firstLineOf(children).isEmpty());
    const QString commandLine = "/proc/" + firstLineOf(children) + "/cmdline";
    QTRY_VERIFY(firstLineOf(commandLine).contains("fusescope-worker"));
    process.kill();
    process.waitForFinished();
    QTRY_VERIFY(firstLineOf(commandLine).isEmpty());
  }

  void refuses_data() {
    QTest::addColumn<QString>("line");
    QTest::addColumn<QString>("cause");
    QTest::newRow("no display") << "model.onnx" << "no display";
    QTest::newRow("mistyped command") << "proflie model.onnx" << "did you mean 'profile'";
    QTest::newRow("mistyped flag") << "profile model.onnx --thraeds 2" << "did you mean '--threads'";
    QTest::newRow("no model") << "inspect" << "MODEL";
    QTest::newRow("missing file") << "inspect absent.onnx" << "absent.onnx";
    QTest::newRow("not ONNX") << "inspect text.onnx" << "text.onnx";
    QTest::newRow("operator that we lack") << "profile custom.onnx" << "Warp 'odd'";
    QTest::newRow("cannot verify") << "optimize custom.onnx -o out.onnx" << "--no-verify";
    QTest::newRow("unbound dimension") << "profile model.onnx" << "unbound dimension 'N'";
    QTest::newRow("wrong shape") << "profile model.onnx --input-shape x:1,3,9,9" << "input 'x'";
    QTest::newRow("sample out of range") << "run model.onnx --inputs x.npy --input-shape x:1~2,3,8,8" << "outside";
    QTest::newRow("nothing to chart") << "profile model.onnx --inputs x.npy --chart a.svg" << "--shape-profiles";
    QTest::newRow("unknown tensor") << "run model.onnx --inputs x.npy --tensor nothing" << "'nothing'";
    QTest::newRow("other framework") << "inspect model.onnx --framework 0" << "caffe2onnx";
    QTest::newRow("unknown switch") << "profile model.onnx --fusion-off gelu,nothing" << "'nothing'";
    QTest::newRow("no such sample") << "compare model.onnx model.onnx --inputs x.npy --sample 2" << "sample:";
    QTest::newRow("no runs") << "profile model.onnx --runs 0" << "runs";
    QTest::newRow("other back end") << "profile model.onnx --backend metal" << "'metal'";
    QTest::newRow("bad recipe") << "profile model.onnx --recipe text.onnx" << "not JSON";
    QTest::newRow("unknown format") << "render model.onnx -o a.bmp" << "bmp";
    QTest::newRow("no such folder") << "optimize model.onnx -o absent/out.onnx" << "no folder absent";
    QTest::newRow("unknown node") << "inspect model.onnx --out-nodes rleu:0" << "rleu";
  }
  void refuses() {
    QFETCH(QString, line);
    QFETCH(QString, cause);
    const Answer answer = call(line);
    QVERIFY2(answer.err.contains(cause), qPrintable(answer.err));
    QCOMPARE(answer.status, 2);
  }
};

FUSESCOPE_TEST(CommandLineTest)

}  // namespace fusescope

#include "command_line_test.moc"
