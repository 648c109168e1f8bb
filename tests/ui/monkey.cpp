#include "tests/ui/monkey.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QMenuBar>
#include <QPointer>
#include <QPushButton>
#include <QTabBar>
#include <QTest>
#include <QThread>
#include <QWindow>

#include "ui/window/workspace.h"

namespace fusescope::ui {
namespace {

using namespace Qt::StringLiterals;

constexpr auto monkeyModifiers = std::to_array(
    {Qt::NoModifier, Qt::NoModifier, Qt::NoModifier, Qt::NoModifier, Qt::ShiftModifier, Qt::ControlModifier});
constexpr auto movingKeys = std::to_array({Qt::Key_Up, Qt::Key_Down, Qt::Key_Left, Qt::Key_Right, Qt::Key_Home,
                                           Qt::Key_End, Qt::Key_Tab, Qt::Key_Return, Qt::Key_Escape});
constexpr auto otherKeys =
    std::to_array({Qt::Key_Space, Qt::Key_Backspace, Qt::Key_Delete, Qt::Key_Plus, Qt::Key_Minus, Qt::Key_A, Qt::Key_C,
                   Qt::Key_F, Qt::Key_P, Qt::Key_Z, Qt::Key_F3, Qt::Key_F8, Qt::Key_PageDown});

void collectCommands(const QList<QAction*>& actions, QList<QAction*>& commands) {
  for (QAction* action : actions) {
    if (action->isSeparator() || !action->isEnabled()) continue;
    action->menu() ? collectCommands(action->menu()->actions(), commands) : commands.append(action);
  }
}

/// These end the work in hand, or take long themselves. If they were as frequent as the others, no job would finish.
bool isDrastic(const QAction& command) {
  static const QRegularExpression drastic("^(/|Small|Reload|Cancel|Cut Out|Train|Options|Light|Dark|Follow)");
  return command.iconText().contains(drastic);
}

/// Through the window, as the system sends it, so that it reaches only what a user could reach.
bool clickOn(const QWidget& widget, QPoint point, Qt::MouseButton button = Qt::LeftButton,
             Qt::KeyboardModifiers modifiers = {}) {
  const QWidget* top = widget.window();
  const QPoint at = widget.mapTo(top, point);
  if (!top->rect().contains(at)) return false;
  QTest::mouseClick(top->windowHandle(), button, modifiers, at);
  return true;
}

}  // namespace

Monkey::Monkey(const Driver& driver, const QDir& folder, unsigned seed)
    : m_driver(&driver), m_folder(folder), m_random(seed) {
  QObject::connect(&m_rescue, &QTimer::timeout, [] {
    if (QThread::currentThread()->loopLevel() == 0) return;
    QWidget* popup = QApplication::activePopupWidget();
    if (QWidget* waiting = popup ? popup : QApplication::activeModalWidget()) waiting->close();
  });
  m_rescue.start(std::chrono::milliseconds(20));
}

template <class Widget>
Widget* Monkey::anyIn(const QWidget& top) {
  QList<Widget*> widgets = top.findChildren<Widget*>();
  widgets.removeIf([&](const Widget* widget) {
    const bool listens = widget->focusPolicy() != Qt::NoFocus || widget->hasMouseTracking();
    return !listens || !widget->isVisible() || !widget->isEnabled() || widget->window() != &top;
  });
  return widgets.isEmpty() ? nullptr : anyOf(widgets);
}

QPoint Monkey::anyPointIn(QWidget& top) {
  const QWidget* widget = oneIn(2) ? anyIn<QWidget>(top) : nullptr;
  QRect area = widget ? widget->visibleRegion().boundingRect().translated(widget->mapTo(&top, QPoint())) : QRect();
  if (area.isEmpty()) area = top.rect();
  const int x = below(area.width());
  return area.topLeft() + QPoint(x, below(area.height()));
}

bool Monkey::act() {
  MainWindow& window = m_driver->window();
  window.show();  // it may have chosen Quit
  bool isDone = false;
  if (QWidget* popup = QApplication::activePopupWidget()) {
    isDone = usePopup(*popup);
  } else if (auto* modal = qobject_cast<QDialog*>(QApplication::activeModalWidget())) {
    auto* files = qobject_cast<QFileDialog*>(modal);
    isDone = files ? answer(*files) : useDialog(*modal);
  } else {
    QList<QWidget*> tops = window.findChildren<QWidget*>();  // dialogs beside the window, and floating panels
    tops.removeIf(
        [](const QWidget* top) { return !top->isWindow() || !top->isVisible() || top->windowType() == Qt::ToolTip; });
    QWidget* top = tops.isEmpty() || oneIn(2) ? &window : anyOf(tops);
    auto* dialog = qobject_cast<QDialog*>(top);
    isDone = dialog ? useDialog(*dialog) : useWindow(*top);
  }
  QCoreApplication::processEvents();
  QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
  return isDone;
}

void Monkey::tidyUp() const {
  while (QWidget* popup = QApplication::activePopupWidget()) popup->close();
  for (QDialog* dialog : m_driver->window().findChildren<QDialog*>()) dialog->reject();
  m_driver->window().show();
  m_driver->window().activateWindow();
  m_driver->window().workspace().resetDocks();
}

bool Monkey::useWindow(QWidget& top) {
  const int choice = below(100);
  if (choice < 2) return startJob();
  if (choice < 10) return runCommand();
  if (choice < 13) {
    m_driver->document().undoStack().canRedo() && oneIn(2) ? m_driver->document().undoStack().redo()
                                                           : m_driver->document().undoStack().undo();
    return true;
  }
  if (choice < 20) return switchTab(top);
  if (choice < 28) return selectRow(top);
  if (choice < 30) return fillField(top);
  if (choice < 55) return pressKey(top);
  if (choice < 60) return drag(top);
  if (choice < 70) return turnWheel(top);
  if (choice < 75) return askForToolTip(top);
  const QPoint at = anyPointIn(top);
  if (choice < 79) return clickOn(top, at, Qt::RightButton);
  if (choice < 97) return clickOn(top, at, Qt::LeftButton, anyOf(monkeyModifiers));
  QTest::mouseDClick(top.windowHandle(), Qt::LeftButton, {}, at);
  return true;
}

bool Monkey::usePopup(QWidget& popup) {
  if (oneIn(6)) return popup.close();
  if (oneIn(4)) return oneIn(2) ? pressKey(popup) : fillField(popup);
  const auto* menu = qobject_cast<QMenu*>(&popup);
  if (!menu || menu->isEmpty()) return clickOn(popup, anyPointIn(popup));
  QAction* entry = anyOf(menu->actions());
  return !isDrastic(*entry) && clickOn(popup, menu->actionGeometry(entry).center());
}

bool Monkey::useDialog(QDialog& dialog) {
  const auto* buttons = dialog.findChild<QDialogButtonBox*>();
  const QPushButton* ok = buttons ? buttons->button(QDialogButtonBox::Ok) : nullptr;
  switch (below(10)) {
    case 0: dialog.reject(); return true;
    case 1:
    case 2: return ok && clickOn(*ok, ok->rect().center());
    case 3:
    case 4: return fillField(dialog);
    case 5: return pressKey(dialog);
    case 6: return turnWheel(dialog);
    default: return clickOn(dialog, anyPointIn(dialog));
  }
}

/// What it saves it opens later, also as what it is not, and with another model.
bool Monkey::answer(QFileDialog& dialog) {
  QStringList names{u"saved%1."_s.arg(below(3)) + dialog.defaultSuffix()};
  if (dialog.fileMode() == QFileDialog::Directory) {
    names = m_folder.entryList(QDir::Dirs | QDir::NoDotAndDotDot);
  } else if (dialog.acceptMode() == QFileDialog::AcceptOpen) {
    const QString patterns = dialog.selectedNameFilter().section('(', 1).remove(')');
    names = m_folder.entryList(oneIn(4) ? QStringList() : patterns.split(' '), QDir::Files);
  }
  if (!names.isEmpty() && !oneIn(4)) {
    dialog.setOption(QFileDialog::DontConfirmOverwrite);
    dialog.findChild<QLineEdit*>("fileNameEdit")->setText(m_folder.filePath(anyOf(names)));
    static_cast<QDialog&>(dialog).accept();
  }
  if (dialog.isVisible()) dialog.reject();
  return true;
}

bool Monkey::runCommand() {
  QList<QAction*> commands;
  collectCommands(m_driver->window().menuBar()->actions(), commands);
  QAction* command = anyOf(commands);
  if (isDrastic(*command) && !oneIn(5)) return false;
  command->trigger();
  return true;
}

bool Monkey::startJob() {
  if (m_driver->document().activities().current() && !oneIn(4)) return false;
  m_driver->command(anyOf(std::array{"Profile", "Profile", "Search for Precisions", "Tune for This Device"}));
  return true;
}

bool Monkey::switchTab(QWidget& top) {
  const QTabBar* tabs = anyIn<QTabBar>(top);
  const QRect tab = tabs && tabs->count() > 0 ? tabs->tabRect(below(tabs->count())) : QRect();
  return !tab.isEmpty() && clickOn(*tabs, tab.center());
}

bool Monkey::selectRow(QWidget& top) {
  auto* view = anyIn<QTreeView>(top);
  if (!view || view->model()->rowCount() == 0) return false;
  const QModelIndex row = view->model()->index(below(view->model()->rowCount()), 0);
  view->scrollTo(row);
  const QRect cell = view->visualRect(row);
  const QPoint at = oneIn(3) ? QPoint(cell.left() + 13, cell.center().y()) : cell.center();  // its checkbox, if any
  return !cell.isEmpty() && clickOn(*view->viewport(), at, Qt::LeftButton, anyOf(monkeyModifiers));
}

bool Monkey::fillField(QWidget& top) {
  const QPointer<QLineEdit> field = anyIn<QLineEdit>(top);
  if (!field) return false;
  field->setFocus();
  field->selectAll();
  QTest::keyClick(field, Qt::Key_Backspace);
  QTest::keyClicks(field, anyOf(std::array{"", "0", "1", "2", "3", "-1", "0.01", "9KiB", "2MiB", "conv", "op:Add", "x",
                                           "4x4", "1,2", "<b>&"}));
  if (field && !oneIn(3)) QTest::keyClick(field, Qt::Key_Return);
  return true;
}

/// A dialog gets no key that would edit a path.
bool Monkey::pressKey(QWidget& top) {
  top.activateWindow();
  const bool onlyMoves = qobject_cast<QDialog*>(&top) || oneIn(2);
  const Qt::Key key = onlyMoves ? anyOf(movingKeys) : anyOf(otherKeys);
  QTest::keyClick(top.windowHandle(), key, anyOf(monkeyModifiers));
  return true;
}

bool Monkey::drag(QWidget& top) {
  const QPoint from = anyPointIn(top);
  const int across = below(200) - 100;
  const QPoint to(std::clamp(from.x() + across, 1, top.width() - 1),
                  std::clamp(from.y() + below(200) - 100, 1, top.height() - 1));
  const Qt::KeyboardModifier modifier = anyOf(monkeyModifiers);
  const QPointer<QWindow> handle = top.windowHandle();
  QTest::mousePress(handle, Qt::LeftButton, modifier, from);
  if (handle) QTest::mouseMove(handle, to);
  if (handle) QTest::mouseRelease(handle, Qt::LeftButton, modifier, to);
  return true;
}

bool Monkey::turnWheel(QWidget& top) {
  const QPoint at = anyPointIn(top);
  const QPoint turn(0, anyOf(std::array{-360, -120, 120, 360}));
  QTest::wheelEvent(top.windowHandle(), at, turn, {}, anyOf(monkeyModifiers));
  return true;
}

bool Monkey::askForToolTip(QWidget& top) {
  const QPointer<QWidget> window = &top;
  const QPoint at = anyPointIn(top);
  QTest::mouseMove(top.windowHandle(), at);
  QWidget* widget = window ? top.childAt(at) : nullptr;
  if (!widget) return false;
  QHelpEvent help(QEvent::ToolTip, widget->mapFrom(&top, at), top.mapToGlobal(at));
  QCoreApplication::sendEvent(widget, &help);
  return true;
}

}  // namespace fusescope::ui
