#include "model/text.h"
#include "tests/app/program.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/ssh_server.h"

namespace fusescope {

class RemoteCommandTest : public test::ProgramTest {
  Q_OBJECT

  /// After its first start it only greets, and then ssh ends as it does when its link is lost.
  static constexpr const char* workerThatFailsLater =
      "cd '{}'; mkdir ~/seen && exec ./fusescope-worker; sleep 1 | ./fusescope-worker; exit 255";

  std::optional<test::SshServer> m_server;

 public:
  RemoteCommandTest() : ProgramTest("fusescope ") {}

 private slots:
  void initTestCase() {
    if (!test::SshServer::isInstalled()) QSKIP("OpenSSH's server is not installed");
    m_server.emplace();
    m_folder.saved(test::modelOf("g (float[64,64] x) => (float[64,64] y) { y = MatMul(x, x) }"));
  }

  void cleanupTestCase() { m_server.reset(); }

  void ipAndPortMeasureThereAndAreNotKept() {
    m_server->installWorker();
    const QJsonValue profile = json(
        QString("profile model.onnx --runs 2 --ip 127.0.0.1 --port %1 --workspace w.fusescope").arg(m_server->port()));
    QVERIFY(profile["machine"]["measured_from"].isString());
    QVERIFY(std::filesystem::exists(m_server->home() / ".cache/fusescope/weights"));
    QVERIFY(!contentsOf("w.fusescope").contains("127.0.0.1"));
    QVERIFY(shell("runs w.fusescope").status == 0);
    QVERIFY(json("profile --workspace w.fusescope --runs 2")["machine"]["measured_from"].isUndefined());
  }

  void aLostLinkLeavesATunedRecipeAlone() {
    m_server->installWorker(formatted(workerThatFailsLater, QCoreApplication::applicationDirPath().toStdString()));
    writeFile(m_folder / "tuned.json", "earlier");
    const test::Answer answer =
        shell("tune model.onnx -o tuned.json --remote " + QString::fromStdString(m_server->address()));
    QCOMPARE(answer.status, 1);
    QVERIFY2(answer.err.contains("lost the link to 127.0.0.1"), qPrintable(answer.err));
    QCOMPARE(contentsOf("tuned.json"), "earlier");
  }
};

FUSESCOPE_TEST(RemoteCommandTest)

}  // namespace fusescope

#include "remote_command_test.moc"
