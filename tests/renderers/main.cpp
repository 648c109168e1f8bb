#include <QGuiApplication>

#include "tests/support/registry.h"

int main(int argc, char** argv) {
  qputenv("QT_QPA_PLATFORM", "offscreen");
  const QGuiApplication application(argc, argv);
  return fusescope::test::runRegisteredTests();
}
