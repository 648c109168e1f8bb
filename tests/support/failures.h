#pragma once

#include <QString>
#include <QTest>
#include <functional>

#include "model/error.h"

namespace fusescope::test {

/// The message of the Error of this kind that `action` throws; otherwise, what happened instead.
inline QString failureOf(const std::function<void()>& action, Error::Kind kind = Error::Kind::BadInput) {
  try {
    action();
  } catch (const Error& error) {
    if (error.kind() == kind) return error.what();
    qWarning("%s", error.what());
    return "(an error of another kind)";
  }
  return "(no error)";
}

}  // namespace fusescope::test

/// Verifies that the expression throws an Error (bad input, unless a kind is given) whose message holds `cause`.
#define VERIFY_FAILS(expression, cause, ...)                                                                      \
  do {                                                                                                            \
    const QString message = ::fusescope::test::failureOf([&] { (void)(expression); } __VA_OPT__(, ) __VA_ARGS__); \
    QVERIFY2(message.contains(cause), qPrintable(message));                                                       \
  } while (false)
