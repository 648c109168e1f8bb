#include "tests/support/ssh_server.h"

#include <QCoreApplication>
#include <QRandomGenerator>
#include <QStandardPaths>
#include <csignal>
#include <fstream>

#include "model/error.h"
#include "model/system/files.h"

namespace fusescope::test {
namespace {

namespace fs = std::filesystem;

QString sshDaemon() { return QStandardPaths::findExecutable("sshd", {"/usr/sbin", "/usr/local/sbin", "/usr/bin"}); }

void writeScript(const fs::path& file, const std::string& lines) {
  fs::create_directories(file.parent_path());
  writeFile(file, "#!/bin/sh\n" + lines + "\n");
  fs::permissions(file, fs::perms::owner_all);
}

void killDaemonsUnder(qint64 process) {
  std::ifstream children(formatted("/proc/{0}/task/{0}/children", process));
  for (int child = 0; children >> child;) {
    std::string name;
    std::ifstream(formatted("/proc/{}/comm", child)) >> name;
    if (!name.starts_with("sshd")) continue;
    killDaemonsUnder(child);
    ::kill(child, SIGKILL);
  }
}

}  // namespace

bool SshServer::isInstalled() { return !sshDaemon().isEmpty() && !QStandardPaths::findExecutable("ssh").isEmpty(); }

SshServer::SshServer() {
  std::error_code ignored;
  fs::create_directories("/run/sshd", ignored);  // only root's sshd needs it
  fs::create_directories(home());
  for (const char* key : {"host", "user"})
    QProcess::execute("ssh-keygen", {"-q", "-t", "ed25519", "-N", "", "-f", m_folder.filePath(key)});
  writeFile(fileOf("known"), "test " + readFile(fileOf("host.pub")));
  writeFile(fileOf("client"),
            formatted("IdentityFile \"{}\"\nIdentitiesOnly yes\nIdentityAgent none\nHostKeyAlias test\n"
                      "UserKnownHostsFile \"{}\"\nKexAlgorithms curve25519-sha256\n",
                      fileOf("user").string(), fileOf("known").string()));
  writeFile(
      fileOf("server"),
      formatted("ListenAddress 127.0.0.1\nHostKey \"{}\"\nAuthorizedKeysFile \"{}\"\nStrictModes no\nPidFile none\n"
                "AuthenticationMethods publickey\nPermitUserRC no\nSetEnv \"HOME={}\" \"PATH={}:/usr/bin:/bin\"\n",
                fileOf("host").string(), fileOf("user.pub").string(), home().string(), fileOf("tools").string()));
  constexpr int tries = 5;
  for (int left = tries; !listenOn(QRandomGenerator::global()->bounded(20'000, 32'000));) {
    if (--left == 0) throw internalError("sshd does not start: {}", readFile(fileOf("log")));
  }
  writeScript(fileOf("bin/ssh"),
              formatted(R"(exec "{}" -F "{}" "$@")", QStandardPaths::findExecutable("ssh").toStdString(),
                        fileOf("client").string()));
  qputenv("PATH", m_folder.filePath("bin").toLocal8Bit() + ':' + m_pathBefore);
}

SshServer::~SshServer() {
  qputenv("PATH", m_pathBefore);
  dropLinks();
  m_daemon.kill();
  m_daemon.waitForFinished();
}

bool SshServer::listenOn(int port) {
  m_port = port;
  writeFile(fileOf("log"), "");
  m_daemon.start(sshDaemon(), {"-D", "-E", m_folder.filePath("log"), "-f", m_folder.filePath("server"), "-p",
                               QString::number(port)});
  while (!readFile(fileOf("log")).contains("Server listening")) {
    if (m_daemon.waitForFinished(10) || m_daemon.state() == QProcess::NotRunning) return false;
  }
  return true;
}

std::string SshServer::address() const { return formatted("127.0.0.1:{}", m_port); }

void SshServer::installWorker(const std::string& script) const {
  const std::string built = QCoreApplication::applicationDirPath().toStdString() + "/fusescope-worker";
  writeScript(home() / ".local/bin/fusescope-worker", script.empty() ? formatted("exec \"{}\"", built) : script);
}

void SshServer::pretendToBe(const std::string& system) const { writeScript(fileOf("tools/uname"), "echo " + system); }

void SshServer::dropLinks() const { killDaemonsUnder(m_daemon.processId()); }

fs::path SshServer::fileOf(const std::string& name) const { return fs::path(m_folder.path().toStdString()) / name; }

}  // namespace fusescope::test
