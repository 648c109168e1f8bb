#pragma once

#include <QObject>
#include <memory>

namespace fusescope::test {

using Factory = std::unique_ptr<QObject> (*)();

bool registerTest(Factory factory) noexcept;

/// Runs every registered test class, or the one that the first argument names. Returns the exit status.
/// The caller makes the application object first. Caches and settings go to a scratch folder.
int runRegisteredTests();

}  // namespace fusescope::test

/// Adds a QtTest class to its folder's test program.
#define FUSESCOPE_TEST(Class)    \
  const bool registered##Class = \
      ::fusescope::test::registerTest([] { return std::unique_ptr<QObject>(std::make_unique<Class>()); });
