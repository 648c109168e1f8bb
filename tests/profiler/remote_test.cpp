#include <QTest>
#include <random>
#include <set>

#include "model/lowering.h"
#include "model/system/files.h"
#include "optimizer/aliases.h"
#include "optimizer/options.h"
#include "optimizer/remote_address.h"
#include "profiler/devices.h"
#include "profiler/protocol.h"
#include "profiler/remote/hosts.h"
#include "profiler/remote/installation.h"
#include "profiler/remote/parcel.h"
#include "profiler/runs/run_log.h"
#include "profiler/search/search.h"
#include "profiler/sweep.h"
#include "profiler/tuning/tuning.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/ssh_server.h"
#include "tests/support/tensors.h"

namespace fusescope {

/// What needs no connection.
class RemoteAddressTest : public QObject {
  Q_OBJECT

 private slots:
  void isReadAsSshWouldTakeIt() {
    const RemoteAddress full = RemoteAddress::from(" pi@board.lan:2222 ");
    QCOMPARE(std::tuple(full.user, full.host, full.port), std::tuple("pi", "board.lan", 2222));
    QCOMPARE(RemoteAddress::from("::1").text(), "[::1]");
    QCOMPARE(RemoteAddress::from("[::1]:23").host, "::1");
    for (const char* text : {"", "@board", "-oProxyCommand=x", "-l@board", "a b", "board;ls", "$(ls)", "pi@"})
      VERIFY_FAILS(RemoteAddress::from(text), "[user@]host[:port]");
    VERIFY_FAILS(RemoteAddress::from("board:70000"), "65535");
  }

  void comesFromIpAndPort() {
    Recipe recipe;
    VERIFY_FAILS(setOptions(recipe, {{"port", "23"}}), "needs a machine");
    VERIFY_FAILS(setOptions(recipe, {{"ip", "a"}, {"remote", "b"}}), "either");
    setOptions(recipe, {{"port", "23"}, {"ip", "pi@board"}});
    QCOMPARE(recipe.running.remote, "pi@board:23");
  }

  void isNeverInARecipesFile() {
    const test::ScratchFolder folder;
    const Recipe recipe{.threads = 3, .running = {.remote = "board"}};
    writeRecipe(recipe, folder / "own.json");
    QVERIFY(readRecipe(folder / "own.json") == Recipe{.threads = 3});
    for (const char* key : {"remote", "ip"}) {
      writeFile(folder / "foreign.json", formatted(R"({{"version": 1, "options": {{"{}": "board"}}}})", key));
      VERIFY_FAILS(readRecipe(folder / "foreign.json"), "remote machine");
    }
  }

  void movedBytesMakeTheSamePieces() {
    std::string bytes(4 << 20, '\0');
    std::ranges::generate(bytes,
                          [random = std::mt19937(bytes.size())]() mutable { return static_cast<char>(random()); });
    const std::string moved = "a longer name" + bytes;
    const std::set<std::string_view> before(std::from_range, remote::piecesOf(bytes));
    const std::vector<std::string_view> after = remote::piecesOf(moved);
    QCOMPARE(joined(after, "", std::identity()), moved);
    QCOMPARE_GT(after.size(), 20);
    QCOMPARE(std::ranges::count_if(after, [&](std::string_view piece) { return !before.contains(piece); }), 1);
  }
};

/// Through the real ssh, to a server on loopback.
class RemoteTest : public QObject {
  Q_OBJECT

  /// With 4 MiB of weights.
  static Model layers(std::string_view last = "Relu") {
    return test::withSeededWeights(
        test::modelOf(formatted("g (float[N,1024] x, float[1024,512] v, float[512,1024] w) => (float[N,1024] y) "
                                "{{ a = MatMul(x, v) b = Tanh(a) c = MatMul(b, w) y = {}(c) }}",
                                last)));
  }

  [[nodiscard]] Recipe there() const { return {.running = {.remote = m_server->address()}}; }

  [[nodiscard]] Job jobThere(const std::filesystem::path& file) const {
    const Model model = readModel(file);
    return makeJob(file, model, there(), test::seededInputs(model));
  }

  /// When each was written.
  [[nodiscard]] std::map<std::filesystem::path, std::filesystem::file_time_type> piecesThere() const {
    std::map<std::filesystem::path, std::filesystem::file_time_type> pieces;
    for (const auto& entry : std::filesystem::directory_iterator(m_server->home() / ".cache/fusescope/weights"))
      pieces[entry.path()] = entry.last_write_time();
    return pieces;
  }

  test::ScratchFolder m_folder;
  std::optional<test::SshServer> m_server;

 private slots:
  void init() {
    if (!test::SshServer::isInstalled()) QSKIP("OpenSSH's server is not installed");
    m_server.emplace();
    m_server->installWorker();
  }

  void cleanup() { m_server.reset(); }

  void runsThereAndSendsWeightsOnce() {
    const Job job = jobThere(m_folder.saved(layers()));
    const std::vector<Tensor> want = evaluateModel(layers(), job.inputs);
    Worker worker;
    QCOMPARE_LT(test::relativeError(worker.run(job).outputs, want), 1e-5);
    QCOMPARE(worker.processId(), 0);
    const auto first = piecesThere();
    QCOMPARE_GT(first.size(), 20);

    const Profile profile = Worker().profile(job, {.runs = 3});
    QCOMPARE(profile.device(), "the CPU at " + Machine::host().name);
    QVERIFY(piecesThere() == first);

    worker.run(jobThere(m_folder.saved(layers("Softsign"), "other.onnx")));
    QCOMPARE_LE(piecesThere().size(), first.size() + 4);

    for (const auto& piece : first) writeFile(piece.first, "damaged");
    QCOMPARE_LT(test::relativeError(Worker().run(job).outputs, want), 1e-5);
  }

  void takesTheFilesOfWeightsAlong() {
    std::filesystem::create_directory(m_folder / "data");
    writeFile(m_folder / "data/w.bin", asText(Tensor::ofFloats({2}, std::vector<float>{3, 5}).bytes()));
    writeFile(m_folder / "apart.textproto", R"(ir_version: 8 opset_import { version: 18 } graph { name: "g"
        node { op_type: "Mul" input: "x" input: "w" output: "y" }
        initializer { name: "w" dims: 2 data_type: 1 data_location: EXTERNAL
                      external_data { key: "location" value: "data/w.bin" } }
        input { name: "x" type { tensor_type { elem_type: 1 shape { dim { dim_value: 2 } } } } }
        output { name: "y" type { tensor_type { elem_type: 1 shape { dim { dim_value: 2 } } } } } })");
    Job job = jobThere(m_folder / "apart.textproto");
    job.inputs = {Tensor::ofFloats({2}, std::vector<float>{2, 2})};
    Worker worker;
    QCOMPARE(
        test::relativeError(worker.run(job).outputs, std::vector{Tensor::ofFloats({2}, std::vector<float>{6, 10})}), 0);
    writeFile(m_folder / "data/w.bin", asText(Tensor::ofFloats({3}, std::vector<float>{4, 7, 0}).bytes()));
    QCOMPARE(
        test::relativeError(worker.run(job).outputs, std::vector{Tensor::ofFloats({2}, std::vector<float>{8, 14})}), 0);
  }

  void plansForThatMachine() {
    const std::string built = QCoreApplication::applicationDirPath().toStdString() + "/fusescope-worker";
    m_server->installWorker(formatted(
        "echo 'Welcome!'; first=$(taskset -pc $$ | sed 's/.*: //; s/[-,].*//'); exec taskset -c $first \"{}\"", built));
    QCOMPARE(listDevices(m_server->address()).devices.at(0).properties.at(0).second, "1");
    const Job job = jobThere(m_folder.saved(layers()));
    QCOMPARE(job.plan->target.threads, 1);

    Worker worker;
    const Job here = makeJob(job.file, layers(), {}, job.inputs);
    RunLog log;
    const RunPtr local = log.add(runOf(worker.profile(here, {.runs = 1}), here.recipe, {}, "model"));
    const RunPtr remote = log.add(runOf(worker.profile(job, {.runs = 1}), job.recipe, {}, "model"));
    QVERIFY(remote->machine.isRemote() && !remote->machine.isForeign());
    QVERIFY(log.baselineFor(*remote) == remote && log.baselineFor(*local) == local);
  }

  void searchesPrecisions() {
    Worker worker;
    const SearchRequest request{
        .source = m_folder.saved(layers()), .model = layers(), .recipe = there(), .settings = {.to = Precision::Fp16}};
    const SearchResult result = searchPrecisions(worker, request);
    QVERIFY(result.best && result.trials[*result.best].latency);
    QCOMPARE(result.device, "the CPU at " + Machine::host().name);
  }

  void aLostLinkCostsOneMeasurement() {
    const Job job = jobThere(m_folder.saved(layers()));
    Worker worker;
    const Monitor drop{.onProgress = [&](const Progress& progress) {
      if (progress.stage == "Measuring") m_server->dropLinks();
    }};
    VERIFY_FAILS(worker.profile(job, {.runs = 1 << 30}, drop), "lost the link to 127.0.0.1", Error::Kind::LostLink);
    QCOMPARE(worker.profile(job, {.runs = 2}).latency.runs, 2);

    Recipe recipe = there();
    setOption(recipe, "dynamic_batch_size", "1,2,4");
    const Monitor dropAtLast{.onProgress = [&](const Progress& progress) {
      if (progress.done == 2) m_server.reset();
    }};
    const std::vector points = sweepShapes(worker, {job.file, layers(), recipe, {}, {.runs = 1}}, dropAtLast);
    QCOMPARE(points.size(), 2);
    QVERIFY(points[1].profile.latency.median > 0 && points[1].lostLink.contains("lost the link"));
  }

  void tuningKeepsWhatItMeasuredAndResumes() {
    Worker worker;
    TuningRequest request{.file = m_folder.saved(layers()), .model = layers(), .recipe = there(), .seconds = 600};
    request.recipe.inputShapes = {{"x", {16, 1024}}};
    const TuningResult cut = tuneModel(worker, request, {}, [&](const TuningResult& news) {
      if (news.searches[0].candidates > 0) m_server.reset();
    });
    QVERIFY(cut.lostLink.contains("lost the link"));
    QCOMPARE(cut.searches.at(0).describeEnding(), "link lost");
    QVERIFY(cut.searches.at(0).candidates > 0 && cut.searches[0].faults.empty());

    init();
    request.recipe.running = there().running;
    request.resumes = true;
    request.seconds = 1;
    const TuningResult resumed = tuneModel(worker, request, {}, {});
    QVERIFY(resumed.lostLink.empty() && resumed.searches.at(0).label.ends_with("resumed"));
  }

  void tellsACrashFromALostLink() {
    const Job job = jobThere(m_folder.saved(layers()));
    m_server->installWorker(formatted("echo '{}{}'; kill -SEGV $$", protocol::greeting, protocol::version()));
    VERIFY_FAILS(Worker().run(job), "crashed (Segmentation fault)", Error::Kind::Internal);
  }

  void saysWhatIsWrongWithTheMachine() {
    const std::string address = m_server->address();
    m_server->installWorker("echo 'fusescope-worker 0.0.1 (1-abcdef)'; cat");
    VERIFY_FAILS(surveyRemote(address), "is of Fusescope 0.0.1 (1-abcdef), and this is");
    m_server->installWorker("echo 'libc is too old' >&2; exit 1");
    VERIFY_FAILS(surveyRemote(address), "does not start: libc is too old");
    std::filesystem::remove_all(m_server->home() / ".local");
    VERIFY_FAILS(surveyRemote(address), "has no worker; `fusescope devices --remote");
    m_server->pretendToBe("Linux riscv64");
    VERIFY_FAILS(remote::copyWorkerTo(address), "would not run on Linux riscv64");
    VERIFY_FAILS(surveyRemote("nobody-of-this-name@" + address), "Permission denied");
  }
};

FUSESCOPE_TEST(RemoteAddressTest)
FUSESCOPE_TEST(RemoteTest)

}  // namespace fusescope

#include "remote_test.moc"
