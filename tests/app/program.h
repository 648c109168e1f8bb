#pragma once

#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTest>
#include <filesystem>

namespace fusescope::test {

struct Answer {
  int status = -1;
  QString out;
  QString err;
};

/// Runs a program in the folder, with the real `fusescope` on its path and with no display.
inline Answer call(const std::filesystem::path& folder, const QString& program, const QStringList& arguments) {
  QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
  for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) environment.remove(name);
  environment.insert("PATH", QCoreApplication::applicationDirPath() + ':' + environment.value("PATH"));
  QProcess process;
  process.setProcessEnvironment(environment);
  process.setWorkingDirectory(QString::fromStdString(folder.string()));
  process.start(program, arguments);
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

}  // namespace fusescope::test
