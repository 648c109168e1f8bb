#pragma once

#include <QPushButton>
#include <functional>
#include <span>
#include <string_view>

#include "ui/widgets/cell.h"

class QMenu;

namespace fusescope::ui {

/// Shows what is chosen, and opens a menu. Unlike a combo box it changes nothing as the wheel scrolls past it, and its
/// menu outlives it, so it suits a Sheet that may be rewritten at any time.
class ChoiceButton : public QPushButton {
 public:
  static constexpr int usualWidth = 122;

  ChoiceButton(const QString& name, const Cell& current, std::function<void(QMenu& menu)> fill);
  /// A choice of one of `names`, which must outlive the menu.
  ChoiceButton(const QString& name, std::span<const std::string_view> names, std::string_view current,
               const std::function<void(std::size_t place)>& chosen);
};

/// An entry that is ticked if it is the one in force.
QAction* addMenuChoice(QMenu& menu, const QString& text, bool isCurrent, const std::function<void()>& chosen);

}  // namespace fusescope::ui
