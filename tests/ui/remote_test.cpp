#include <QComboBox>
#include <QLineEdit>
#include <QPushButton>
#include <QTest>

#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/ssh_server.h"
#include "tests/ui/driver.h"
#include "ui/document/remote_devices.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

class RemoteWindowTest : public QObject {
  Q_OBJECT

  static void press(const Driver& driver, const QString& text) {
    const auto click = [&] {
      for (QPushButton* button : driver.window().findChildren<QPushButton*>()) {
        if (button->text() != text || !button->isEnabled()) continue;
        button->click();
        return true;
      }
      return false;
    };
    if (!QTest::qWaitFor(click, std::chrono::minutes(1))) giveUp("no button says " + text.toStdString());
  }

 private slots:
  void addsADeviceCopiesTheWorkerAndMeasuresThere() {
    if (!test::SshServer::isInstalled()) QSKIP("OpenSSH's server is not installed");
    std::optional<test::SshServer> server(std::in_place);
    const std::string address = server->address();
    const Driver driver;
    driver.open(test::modelOf("g (float[64,64] x) => (float[64,64] y) { y = MatMul(x, x) }"));
    driver.command("Add Device");
    driver.find<QLineEdit>("Address").setText(shown(address));
    press(driver, "Connect");
    press(driver, "Copy the Worker");
    QTRY_COMPARE_WITH_TIMEOUT(driver.document().recipe().running.remote, address, 120'000);
    QVERIFY(std::filesystem::exists(server->home() / ".local/share/fusescope/workers"));
    QCOMPARE(RemoteDevices::list(), std::vector{address});
    QCOMPARE(driver.find<QComboBox>("Device").currentText(), shown(address + " › CPU"));

    driver.profile();
    const RunPtr run = driver.workbench().journal.current();
    QVERIFY(run && run->machine.isRemote());

    server.reset();
    driver.profile();
    QVERIFY2(driver.notice().text.contains("lost the link"), qPrintable(driver.notice().text));
    QCOMPARE(driver.workbench().journal.log().runs.size(), 1);

    driver.command("Add Device");
    press(driver, "Forget");
    QVERIFY(RemoteDevices::list().empty());
  }
};

FUSESCOPE_TEST(RemoteWindowTest)

}  // namespace fusescope::ui

#include "remote_test.moc"
