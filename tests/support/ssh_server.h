#pragma once

#include <QProcess>
#include <QTemporaryDir>
#include <filesystem>
#include <string>

namespace fusescope::test {

/// An sshd on loopback, with keys and a home folder of its own. While it exists, the `ssh` on the path reads only a
/// configuration that is made for it.
class SshServer {
 public:
  static bool isInstalled();

  /// Throws if it does not start.
  SshServer();
  ~SshServer();
  SshServer(const SshServer&) = delete;
  SshServer& operator=(const SshServer&) = delete;

  [[nodiscard]] int port() const { return m_port; }
  [[nodiscard]] std::string address() const;
  [[nodiscard]] std::filesystem::path home() const { return fileOf("home"); }

  /// Makes `fusescope-worker` there the one that was built, or else this script.
  void installWorker(const std::string& script = {}) const;
  /// Makes `uname` there print this.
  void pretendToBe(const std::string& system) const;
  /// Kills the server's end of every connection.
  void dropLinks() const;

 private:
  [[nodiscard]] std::filesystem::path fileOf(const std::string& name) const;
  bool listenOn(int port);

  QTemporaryDir m_folder;
  QByteArray m_pathBefore = qgetenv("PATH");
  QProcess m_daemon;
  int m_port = 0;
};

}  // namespace fusescope::test
