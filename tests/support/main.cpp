// The entry point of test programs that need no display. A folder that needs one has a main.cpp of its own.
#include <QCoreApplication>

#include "tests/support/registry.h"

int main(int argc, char** argv) {
  const QCoreApplication application(argc, argv);
  return fusescope::test::runRegisteredTests();
}
