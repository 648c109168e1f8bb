#pragma once

#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTest>
#include <filesystem>

#include "model/system/files.h"
#include "tests/support/scratch_folder.h"

namespace fusescope::test {

struct Answer {
  int status = -1;
  QString out;
  QString err;
};

/// Starts a program in the folder, with the real `fusescope` on its path and with no display.
inline void start(QProcess& process, const std::filesystem::path& folder, const QString& program,
                  const QStringList& arguments) {
  QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
  for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) environment.remove(name);
  environment.insert("PATH", QCoreApplication::applicationDirPath() + ':' + environment.value("PATH"));
  process.setProcessEnvironment(environment);
  process.setWorkingDirectory(QString::fromStdString(folder.string()));
  process.start(program, arguments);
}

/// Likewise, and waits for its end.
inline Answer call(const std::filesystem::path& folder, const QString& program, const QStringList& arguments) {
  QProcess process;
  start(process, folder, program, arguments);
  const bool ended = process.waitForFinished(120'000) && process.exitStatus() == QProcess::NormalExit;
  return {ended ? process.exitCode() : -1, process.readAllStandardOutput(), process.readAllStandardError()};
}

inline Answer shell(const std::filesystem::path& folder, const QString& line) {
  return call(folder, "bash", {"-c", line});
}

/// What the command gives with `--json -`. Fails the test, and returns nothing, unless it succeeds.
inline QJsonValue jsonFrom(const std::filesystem::path& folder, const QString& line) {
  const Answer answer = shell(folder, line + " --json -");
  if (answer.status != 0) QTest::qFail(qPrintable(line + ": " + answer.err), __FILE__, __LINE__);
  return QJsonDocument::fromJson(answer.out.toUtf8()).object();
}

/// The base of test classes that run shell lines in a scratch folder.
class ProgramTest : public QObject {
 protected:
  /// `prefix` goes before each line.
  explicit ProgramTest(QString prefix = {}) : m_prefix(std::move(prefix)) {}

  [[nodiscard]] Answer shell(const QString& line) const { return test::shell(m_folder.path(), m_prefix + line); }
  // NOLINTNEXTLINE(modernize-use-nodiscard): it is also called only for its effect
  QJsonValue json(const QString& line) const { return jsonFrom(m_folder.path(), m_prefix + line); }
  [[nodiscard]] QString contentsOf(const char* name) const { return QString::fromStdString(readFile(m_folder / name)); }

  ScratchFolder m_folder;

 private:
  QString m_prefix;
};

}  // namespace fusescope::test
