#pragma once

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QFrame>
#include <QLineEdit>
#include <QPushButton>
#include <QTabBar>
#include <QToolButton>
#include <functional>

#include "ui/style/icons.h"

// Small parts that the panels share. A "role" picks a look from resources/themes/window.qss.

namespace fusescope::ui {

void setRole(QWidget* widget, const char* role);
QFrame* makeFrame(const char* role);
/// A hairline, as long as there is room for.
QFrame* makeRule(Qt::Orientation orientation);
/// One between things that stand side by side.
QFrame* makeRule(int height);

/// Layouts without the style's margins. `owner` may be null.
QHBoxLayout* makeRow(QWidget* owner, QMargins margins = {}, int spacing = 0);
QVBoxLayout* makeColumn(QWidget* owner, QMargins margins = {}, int spacing = 0);

/// Lays out `owner` as `body` over a footer, and returns the footer's row.
QHBoxLayout* stackOnFooter(QWidget* owner, QWidget* body, QMargins margins = {10, 4, 12, 4});
/// Puts `fresh` in the place of `part`, which is in `layout`, and deletes that.
void replacePart(QLayout& layout, QWidget*& part, QWidget* fresh);

QPushButton* makeButton(const QString& text, const char* role, const std::function<void()>& clicked);
/// A button that shows only the action's icon.
QToolButton* makeToolButton(QAction* action);
/// Likewise, with an action of its own.
QToolButton* makeToolButton(QObject* owner, const QString& text, const QString& icon,
                            const std::function<void()>& clicked);
/// A button with the action's icon and tool tip, and a text of its own.
QPushButton* makeButton(QAction* action, const QString& text, const char* role = "");
QLineEdit* makeField(const QString& accessibleName, const QString& text);
QComboBox* makeChoiceBox(const QString& accessibleName);
/// A picture of an icon.
QWidget* makeEmblem(const QIcon& icon, int size);
QTabBar* makeTabs(const QString& accessibleName, const QStringList& titles = {}, const char* role = "");

/// Its tool tip names its shortcut.
QAction* makeAction(QObject* owner, const QString& text, const QString& icon, const QKeySequence& shortcut,
                    const std::function<void()>& triggered);
/// "Open (Ctrl+O)"
QString withShortcut(const QString& text, const QKeySequence& shortcut);

/// A few words in the middle of a view that has nothing else to show.
void paintPlaceholder(QPainter& painter, const QRect& rect, const QString& text);

}  // namespace fusescope::ui
