#include "tests/ui/monkey.h"

#include <QScopeGuard>
#include <QSettings>
#include <QSpinBox>
#include <QTest>

#include "model/onnx_file.h"
#include "model/system/files.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "ui/style/appearance.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

/// The seed fixes the choices. What they meet also depends on when each job ends.
class MonkeyTest : public QObject {
  Q_OBJECT

  static std::vector<Model> smallModels() {
    return {test::withSeededWeights(test::modelOf(R"(
              g (float[1,3,16,16] x, float[8,3,3,3] u, float[8,8,3,3] v, float[8,4] w) => (float[1,4] y) {
                ["/stem/Conv"] a = Conv <pads = [1,1,1,1]> (x, u)
                ["/stem/Relu"] b = Relu(a)
                ["/block/Conv"] c = Conv <pads = [1,1,1,1]> (b, v)
                ["/block/Add"] d = Add(c, b)
                ["/head/Pool"] e = GlobalAveragePool(d)
                ["/head/Flatten"] f = Flatten(e)
                ["/head/MatMul"] y = MatMul(f, w) })")),
            test::withSeededWeights(test::modelOf(R"(
              g (float[N,16] x, float[16,16] w) => (float[N,16] y, float[N,16] z) {
                a = MatMul(x, w)
                k = Constant <value = float {40}> ()
                b = Mul(a, k)
                z = Exp(b)
                y = Softmax(a) })")),
            test::modelOf(R"(
              g (float[4,8] x) => (float[4,8] y, int64[2,M] n) {
                s = ReduceSum <keepdims = 0> (x)
                k = Constant <value = float {0}> ()
                c = Greater(s, k)
                y = If(c) <then_branch = t () => (float[4,8] a) { a = Relu(x) },
                           else_branch = e () => (float[4,8] b) { b = Neg(x) }>
                n = NonZero(y) })")};
  }

  static auto withVariable(const char* name, const QString& value) {
    const QByteArray before = qgetenv(name);
    qputenv(name, value.toLocal8Bit());
    return qScopeGuard([name, before] { qputenv(name, before); });
  }

  /// So that adding a device reaches no host.
  static void writeFailingSsh(const QString& folder) {
    QVERIFY(QDir().mkpath(folder));
    writeFile(toPath(folder) / "ssh", "#!/bin/sh\necho 'ssh: this test has no hosts' >&2\nexit 255\n");
    std::filesystem::permissions(toPath(folder) / "ssh", std::filesystem::perms::owner_all);
  }

  static auto withoutPluginWarnings() {
    static QtMessageHandler usual = nullptr;
    usual = qInstallMessageHandler([](QtMsgType type, const QMessageLogContext& context, const QString& text) {
      if (!text.startsWith("This plugin does not support")) usual(type, context, text);
    });
    return qScopeGuard([] { qInstallMessageHandler(usual); });
  }

 private slots:
  void init() { QSettings().clear(); }
  void cleanup() {
    Appearance::instance().setMode(Appearance::Mode::System);
    QSettings().clear();
  }

  void survivesRandomActionsWithJobsInFlight() {
    constexpr int actions = 5000;
    constexpr int actionsOnEachModel = 500;
    const unsigned seed = qEnvironmentVariable("FUSESCOPE_MONKEY_SEED", "1").toUInt();
    const QTemporaryDir scratch;
    const QDir folder(scratch.filePath("files"));
    QVERIFY(folder.mkpath("empty"));
    writeFailingSsh(scratch.filePath("bin"));
    const auto path = withVariable("PATH", scratch.filePath("bin") + ':' + qEnvironmentVariable("PATH"));
    const auto cache = withVariable("FUSESCOPE_CACHE", scratch.filePath("cache"));
    const auto quiet = withoutPluginWarnings();
    const auto back = qScopeGuard([before = QDir::currentPath()] { QDir::setCurrent(before); });
    QVERIFY(QDir::setCurrent(folder.path()));
    std::vector<std::filesystem::path> files;
    for (const Model& model : smallModels())
      writeModel(model, files.emplace_back(toPath(folder.path()) / formatted("model{}.onnx", files.size())));

    const Driver driver;
    driver.window().resize(1280, 800);
    Workbench& workbench = driver.workbench();
    Monkey monkey(driver, folder, seed);
    std::map<std::string, int> sentDuring;
    int measurements = 0;
    const QObject listener;
    connect(&workbench.measurer, &Measurer::checked, &listener, [&] { ++measurements; });
    // Leaves a core to the window.
    connect(
        &workbench.document, &Document::wasRead, &listener, [&] { driver.find<QSpinBox>("CPU threads").setValue(1); },
        Qt::QueuedConnection);
    int delivered = 0;
    for (int attempt = 0, opened = 0; delivered < actions && attempt < 2 * actions; ++attempt) {
      if (delivered == opened * actionsOnEachModel) {
        qInfo("Seed %u: %d actions", seed, delivered);
        monkey.tidyUp();
        workbench.document.open(files[opened++ % files.size()]);
        QTRY_VERIFY(workbench.document.isOpen());
      }
      const std::map<std::string, bool> isRunning{{"any job", workbench.document.activities().current().has_value()},
                                                  {"a profile", workbench.measurer.isBusy()},
                                                  {"a search", workbench.searcher.isBusy()},
                                                  {"tuning", workbench.tuner.isBusy()}};
      if (!monkey.act()) continue;
      ++delivered;
      for (const auto& [job, isBusy] : isRunning) sentDuring[job] += isBusy ? 1 : 0;
    }
    for (const auto& [job, count] : sentDuring) qInfo("%d actions during %s", count, job.c_str());
    qInfo("%d measurements were finished", measurements);
    QCOMPARE(delivered, actions);
    QCOMPARE_GT(sentDuring["any job"], actions / 5);
    QCOMPARE_GT(std::ranges::min(sentDuring | std::views::values), 0);

    monkey.tidyUp();
    workbench.document.activities().cancel();
    workbench.document.open(files[0]);
    driver.settle();
    QCOMPARE(workbench.document.file(), files[0]);
    driver.command("Profile");
    driver.settle();
    const Measurer& measurer = workbench.measurer;
    QVERIFY2(measurer.latest() && measurer.check(), qPrintable(driver.notice().text));
    QVERIFY(!measurer.isStale());
    QCOMPARE_LT(measurer.check()->error.value_or(1), 1e-5);
    QCOMPARE(driver.find<QTreeView>("Clusters").model()->rowCount(), std::ssize(measurer.latest()->profile.clusters));
  }
};

FUSESCOPE_TEST(MonkeyTest)

}  // namespace fusescope::ui

#include "monkey_test.moc"
