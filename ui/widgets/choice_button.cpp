#include "ui/widgets/choice_button.h"

#include <QMenu>

#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

ChoiceButton::ChoiceButton(const QString& name, const Cell& current, std::function<void(QMenu&)> fill) {
  setRole(this, "choice");
  setAccessibleName(name);
  setAccessibleDescription(current.text);
  setToolTip(plainToolTip(current.toolTip));
  setFocusPolicy(Qt::TabFocus);
  setFixedWidth(scaledToFont(usualWidth));
  QHBoxLayout* row = makeRow(this, {current.icon.isNull() ? 8 : 4, 0, 4, 0}, 2);
  if (!current.icon.isNull()) row->addWidget(makeEmblem(current.icon, 16));
  row->addWidget(new Label(current.text, current.tone), 1);
  row->addWidget(makeEmblem(iconOf("chevron"), 14));

  connect(this, &QPushButton::clicked, this, [this, fill = std::move(fill)] {
    auto* menu = new QMenu(window());
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->setToolTipsVisible(true);
    menu->setMinimumWidth(width());
    fill(*menu);
    menu->popup(mapToGlobal(rect().bottomLeft() + QPoint(0, 3)));
  });
}

ChoiceButton::ChoiceButton(const QString& name, std::span<const std::string_view> names, std::string_view current,
                           const std::function<void(std::size_t)>& chosen)
    : ChoiceButton(name, {.text = shown(current)}, [names, current = std::string(current), chosen](QMenu& menu) {
        for (std::size_t place = 0; place < names.size(); ++place)
          addMenuChoice(menu, shown(names[place]), names[place] == current, [chosen, place] { chosen(place); });
      }) {}

QAction* addMenuChoice(QMenu& menu, const QString& text, bool isCurrent, const std::function<void()>& chosen) {
  QAction* action = menu.addAction(withoutMnemonics(text), chosen);
  action->setCheckable(true);
  action->setChecked(isCurrent);
  return action;
}

}  // namespace fusescope::ui
