#pragma once

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QFrame>
#include <QPushButton>
#include <QTabBar>
#include <QToolButton>
#include <functional>

#include "ui/style/icons.h"

// Small parts that the panels share. A "role" picks a look from resources/themes/window.qss.

namespace fusescope::ui {

void setRole(QWidget* widget, const char* role);
QFrame* makeFrame(const char* role);
/// A hairline between things that stand side by side.
QFrame* makeRule(int height);

/// Layouts without the style's margins. `owner` may be null.
QHBoxLayout* makeRow(QWidget* owner, QMargins margins = {}, int spacing = 0);
QVBoxLayout* makeColumn(QWidget* owner, QMargins margins = {}, int spacing = 0);

QPushButton* makeButton(const QString& text, const char* role, const std::function<void()>& clicked);
/// A button that shows only the action's icon.
QToolButton* makeToolButton(QAction* action);
/// A button with the action's icon and tool tip, and a text of its own.
QPushButton* makeButton(QAction* action, const QString& text, const char* role = "");
QComboBox* makeChoiceBox(const QString& accessibleName);
/// A picture of an icon.
QWidget* makeEmblem(const QIcon& icon, int size);
QTabBar* makeTabs(const QString& accessibleName, const QStringList& titles = {}, const char* role = "");

/// Its tool tip names its shortcut.
QAction* makeAction(QObject* owner, const QString& text, const QString& icon, const QKeySequence& shortcut,
                    const std::function<void()>& triggered);
/// "Open (Ctrl+O)"
QString withShortcut(const QString& text, const QKeySequence& shortcut);

}  // namespace fusescope::ui
