#pragma once

#include <QDir>
#include <QTimer>
#include <random>

#include "tests/ui/driver.h"

class QDialog;
class QFileDialog;

namespace fusescope::ui {

/// Does at random what a user can do to the window, and never waits for its work.
/// It names only files in `folder`, which must be the current one: it never edits a path, and types no slash.
class Monkey {
 public:
  Monkey(const Driver& driver, const QDir& folder, unsigned seed);

  /// One action, or false if what it chose could not be done just now.
  bool act();
  /// Closes all menus and dialogs, and puts the panels back.
  void tidyUp() const;

 private:
  int below(qsizetype limit) { return static_cast<int>(m_random() % limit); }
  bool oneIn(int times) { return below(times) == 0; }
  template <class Items>
  auto anyOf(const Items& items) {
    return items[below(std::ssize(items))];
  }
  /// Null if none is showing.
  template <class Widget>
  Widget* anyIn(const QWidget& top);
  /// Mostly on a control.
  QPoint anyPointIn(QWidget& top);

  bool useWindow(QWidget& top);
  bool usePopup(QWidget& popup);
  bool useDialog(QDialog& dialog);
  bool answer(QFileDialog& dialog);

  bool runCommand();
  bool startJob();
  bool switchTab(QWidget& top);
  bool selectRow(QWidget& top);
  bool fillField(QWidget& top);
  bool pressKey(QWidget& top);
  bool drag(QWidget& top);
  bool turnWheel(QWidget& top);
  bool askForToolTip(QWidget& top);

  const Driver* m_driver;
  QDir m_folder;
  std::mt19937 m_random;
  QTimer m_rescue;  ///< ends what waits in an event loop of its own
};

}  // namespace fusescope::ui
