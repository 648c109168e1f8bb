#include "tests/ui/driver.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QSettings>
#include <QTabBar>
#include <QTest>

#include "model/onnx_file.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/strings.h"
#include "ui/window/workspace.h"

namespace fusescope::ui {
namespace {

template <class Widget>
Widget& visibleIn(const QWidget& window) {
  for (Widget* widget : window.findChildren<Widget*>()) {
    if (widget->isVisible()) return *widget;
  }
  giveUp(formatted("no {} is showing", Widget::staticMetaObject.className()));
}

}  // namespace

void giveUp(const std::string& why) {
  if (!QTest::currentTestFunction()) qFatal("%s", why.c_str());
  const QTest::ThrowOnFailEnabler throwing;
  [&] { QFAIL(why.c_str()); }();
  std::abort();
}

Driver::Driver() {
  prepareApplication();
  m_window = std::make_unique<MainWindow>();
  for (QAbstractItemView* view : m_window->findChildren<QTreeView*>())
    new QAbstractItemModelTester(view->model(), view->model());
  m_window->resize(1600, 1000);
  m_window->show();
  m_window->activateWindow();
  if (!QTest::qWaitForWindowActive(m_window.get())) giveUp("the window did not open");
}

Views& Driver::views() const { return m_window->workspace().views(); }

QString Driver::textIn(const QString& name) const {
  QTest::qWait(1);
  QStringList lines;
  for (const QLabel* label : find<QWidget>(name).findChildren<QLabel*>()) lines << label->text();
  return lines.join('\n');
}

Notice Driver::notice() const {
  for (const Banner* banner : m_window->findChildren<Banner*>()) {
    if (banner->isVisible()) return banner->notice();
  }
  return {};
}

void Driver::settle() const {
  int quietTurns = 0;
  const auto isQuiet = [&] {
    const bool isBusy =
        document().activities().current() || std::ranges::any_of(m_window->findChildren<Canvas*>(), &Canvas::isBusy);
    quietTurns = isBusy ? 0 : quietTurns + 1;
    return quietTurns > 3;  // one job's end starts the next on a later turn of the event loop
  };
  if (!QTest::qWaitFor(isQuiet, std::chrono::minutes(2))) giveUp("the window is still busy");
}

void Driver::click(const QString& button) const {
  for (QAbstractButton* candidate : m_window->findChildren<QAbstractButton*>()) {
    if (!candidate->isVisible() || (candidate->accessibleName() != button && candidate->text() != button)) continue;
    QTest::mouseClick(candidate, Qt::LeftButton, {}, {8, candidate->height() / 2});
    return;
  }
  giveUp(formatted("no button '{}' is showing", button.toStdString()));
}

void Driver::command(const QString& text) const {
  for (QAction* action : m_window->findChildren<QAction*>()) {
    if (action->menu() || !action->isEnabled() || !action->text().remove('&').startsWith(text)) continue;
    action->trigger();
    return;
  }
  giveUp(formatted("no command '{}' is enabled", text.toStdString()));
}

void Driver::answerFileDialog(const QString& file) const {
  auto& dialog = visibleIn<QFileDialog>(*m_window);
  dialog.findChild<QLineEdit*>("fileNameEdit")->setText(file);
  static_cast<QDialog&>(dialog).accept();
  m_window->activateWindow();
}

void Driver::acceptDialog() const { visibleIn<QDialogButtonBox>(*m_window).button(QDialogButtonBox::Ok)->click(); }

void Driver::clickRow(QTreeView& view, const QModelIndex& index) {
  view.scrollTo(index);
  QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, view.visualRect(index).center());
}

void Driver::clickItem(const QString& canvas, ItemId item) const {
  auto& widget = find<Canvas>(canvas);
  const QRectF box = widget.rectOf(item);
  // Near the top, which is the title of an open block too.
  const QPoint point = QPointF(box.center().x(), box.top() + std::min(box.height() / 2, 10 * widget.zoom())).toPoint();
  if (!widget.rect().contains(point)) giveUp(formatted("item {} is out of view", item));
  QTest::mouseClick(&widget, Qt::LeftButton, {}, point);
}

void Driver::clickTab(const QString& title) const {
  for (QTabBar* tabs : m_window->findChildren<QTabBar*>()) {
    for (int tab = 0; tabs->isVisible() && tab < tabs->count(); ++tab) {
      if (tabs->tabText(tab) != title) continue;
      QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(tab).center());
      return;
    }
  }
  giveUp(formatted("no tab '{}' is showing", title.toStdString()));
}

void Driver::toggleFusion(const QString& name) const {
  auto& view = find<QTreeView>("Fusion");
  const QModelIndex row = rowShowing(view, name);
  if (view.isRowHidden(row.row(), {})) click("All patterns");
  view.scrollTo(row);
  const QRect cell = view.visualRect(row);
  QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, {cell.left() + 13, cell.center().y()});
}

void Driver::open(const QString& file) const {
  command("Open…");
  answerFileDialog(file);
  settle();
}

void Driver::openSample(const QString& title) const {
  click(title);
  settle();
}

void Driver::open(const Model& model, const QString& name) const {
  writeModel(model, toPath(path(name)));
  open(path(name));
}

void Driver::profile() const {
  click("Profile");
  settle();
}

void Driver::show(Views::View view) const {
  clickTab(Views::titles()[static_cast<int>(view)]);
  settle();
}

ItemId itemNamed(const Diagram& diagram, const QString& name) {
  const auto found = std::ranges::find(diagram.items, name, &Diagram::Item::name);
  if (found == diagram.items.end()) giveUp(formatted("no item is named '{}'", name.toStdString()));
  return static_cast<ItemId>(found - diagram.items.begin());
}

QModelIndex rowShowing(const QTreeView& view, const QString& text) {
  const QModelIndexList rows =
      view.model()->match(view.model()->index(0, 0), Qt::DisplayRole, text, 1, Qt::MatchExactly);
  if (rows.isEmpty()) giveUp(formatted("no row shows '{}'", text.toStdString()));
  return rows.front();
}

}  // namespace fusescope::ui
