#pragma once

#include <QFrame>

namespace fusescope::ui {

class Menus;
struct Workbench;

/// The loop from left to right: open, choose shapes, profile, colour, export.
class ToolBar : public QFrame {
 public:
  ToolBar(Workbench& workbench, Menus& menus);
};

}  // namespace fusescope::ui
