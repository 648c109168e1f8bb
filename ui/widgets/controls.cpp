#include "ui/widgets/controls.h"

#include <QPainter>
#include <QStyle>
#include <QStyledItemDelegate>

namespace fusescope::ui {
namespace {

class Emblem : public QWidget {
 public:
  explicit Emblem(QIcon icon) : m_icon(std::move(icon)) {}

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    m_icon.paint(&painter, rect());
  }

 private:
  QIcon m_icon;
};

template <class Layout>
Layout* makeLayout(QWidget* owner, QMargins margins, int spacing) {
  auto* layout = new Layout(owner);
  layout->setContentsMargins(margins);
  layout->setSpacing(spacing);
  return layout;
}

}  // namespace

void setRole(QWidget* widget, const char* role) {
  widget->setProperty("role", role);
  if (widget->testAttribute(Qt::WA_WState_Polished)) widget->style()->polish(widget);
}

QFrame* makeFrame(const char* role) {
  auto* frame = new QFrame;
  setRole(frame, role);
  return frame;
}

QFrame* makeRule(Qt::Orientation orientation) {
  QFrame* rule = makeFrame("rule");
  orientation == Qt::Horizontal ? rule->setFixedHeight(1) : rule->setFixedWidth(1);
  return rule;
}

QFrame* makeRule(int height) {
  QFrame* rule = makeRule(Qt::Vertical);
  rule->setFixedHeight(height);
  return rule;
}

QHBoxLayout* makeRow(QWidget* owner, QMargins margins, int spacing) {
  return makeLayout<QHBoxLayout>(owner, margins, spacing);
}

QVBoxLayout* makeColumn(QWidget* owner, QMargins margins, int spacing) {
  return makeLayout<QVBoxLayout>(owner, margins, spacing);
}

QHBoxLayout* stackOnFooter(QWidget* owner, QWidget* body, QMargins margins) {
  QFrame* footer = makeFrame("footer");
  QVBoxLayout* column = makeColumn(owner);
  column->addWidget(body, 1);
  column->addWidget(footer);
  return makeRow(footer, margins, 6);
}

void replacePart(QLayout& layout, QWidget*& part, QWidget* fresh) {
  delete layout.replaceWidget(part, fresh);
  delete std::exchange(part, fresh);
}

QPushButton* makeButton(const QString& text, const char* role, const std::function<void()>& clicked) {
  auto* button = new QPushButton(text);
  setRole(button, role);
  button->setFocusPolicy(Qt::TabFocus);
  button->setAutoDefault(false);
  if (clicked) QObject::connect(button, &QPushButton::clicked, button, clicked);
  return button;
}

QToolButton* makeToolButton(QAction* action) {
  auto* button = new QToolButton;
  button->setDefaultAction(action);
  button->setIconSize({18, 18});
  button->setAccessibleName(action->iconText());
  return button;
}

QToolButton* makeToolButton(QObject* owner, const QString& text, const QString& icon,
                            const std::function<void()>& clicked) {
  return makeToolButton(makeAction(owner, text, icon, {}, clicked));
}

QPushButton* makeButton(QAction* action, const QString& text, const char* role) {
  QPushButton* button = makeButton(' ' + text, role, [action] { action->trigger(); });
  button->setIcon(action->icon());
  button->setToolTip(action->toolTip());
  button->setAccessibleName(text);
  button->setEnabled(action->isEnabled());
  QObject::connect(action, &QAction::enabledChanged, button, &QWidget::setEnabled);
  return button;
}

QLineEdit* makeField(const QString& accessibleName, const QString& text) {
  auto* field = new QLineEdit(text);
  field->setAccessibleName(accessibleName);
  return field;
}

QComboBox* makeChoiceBox(const QString& accessibleName) {
  auto* box = new QComboBox;
  box->setObjectName(accessibleName);
  box->setAccessibleName(accessibleName);
  box->setMaxVisibleItems(20);
  box->setItemDelegate(new QStyledItemDelegate(box));  // the default one ignores the style sheet
  return box;
}

QWidget* makeEmblem(const QIcon& icon, int size) {
  auto* emblem = new Emblem(icon);
  emblem->setFixedSize(size, size);
  return emblem;
}

QTabBar* makeTabs(const QString& accessibleName, const QStringList& titles, const char* role) {
  auto* tabs = new QTabBar;
  setRole(tabs, role);
  tabs->setAccessibleName(accessibleName);
  tabs->setFont(fontOf(Lettering::Strong));
  tabs->setDrawBase(false);
  tabs->setExpanding(false);
  tabs->setUsesScrollButtons(false);
  for (const QString& title : titles) tabs->addTab(title);
  return tabs;
}

QAction* makeAction(QObject* owner, const QString& text, const QString& icon, const QKeySequence& shortcut,
                    const std::function<void()>& triggered) {
  auto* action = new QAction(text, owner);
  if (!icon.isEmpty()) action->setIcon(iconOf(icon));
  action->setShortcut(shortcut);
  action->setToolTip(withShortcut(action->iconText().remove("…"), shortcut));
  if (triggered) QObject::connect(action, &QAction::triggered, owner, triggered);
  return action;
}

QString withShortcut(const QString& text, const QKeySequence& shortcut) {
  return shortcut.isEmpty() ? text : QString("%1 (%2)").arg(text, shortcut.toString(QKeySequence::NativeText));
}

void paintPlaceholder(QPainter& painter, const QRect& rect, const QString& text) {
  painter.setPen(colorOf(Tone::Muted));
  painter.drawText(rect.adjusted(24, 8, -24, -8), Qt::AlignCenter | Qt::TextWordWrap, text);
}

}  // namespace fusescope::ui
