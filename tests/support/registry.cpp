#include "tests/support/registry.h"

#include <QCoreApplication>
#include <QTemporaryDir>
#include <QTest>
#include <vector>

namespace fusescope::test {
namespace {

std::vector<Factory>& factories() {
  static std::vector<Factory> all;
  return all;
}

}  // namespace

bool registerTest(Factory factory) noexcept {
  factories().push_back(factory);
  return true;
}

int runRegisteredTests() {
  const QTemporaryDir home;
  qputenv("FUSESCOPE_CACHE", home.filePath("cache").toLocal8Bit());
  qputenv("XDG_CONFIG_HOME", home.filePath("config").toLocal8Bit());

  QStringList arguments = QCoreApplication::arguments();
  const QString wanted = arguments.size() > 1 && !arguments[1].startsWith('-') ? arguments.takeAt(1) : QString();
  int ran = 0;
  int failed = 0;
  for (const Factory factory : factories()) {
    const auto test = factory();
    if (!wanted.isEmpty() && QString(test->metaObject()->className()).section("::", -1) != wanted) continue;
    ++ran;
    failed += QTest::qExec(test.get(), arguments);
  }
  if (ran == 0) qCritical("No test class is named '%s'", qPrintable(wanted));
  return ran == 0 || failed > 0 ? 1 : 0;
}

}  // namespace fusescope::test
