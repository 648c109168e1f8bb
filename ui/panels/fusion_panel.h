#pragma once

#include <QWidget>

namespace fusescope::ui {

struct Workbench;

/// The fusion switches, with how often each applied and why it was refused.
class FusionPanel : public QWidget {
 public:
  explicit FusionPanel(Workbench& workbench);
};

}  // namespace fusescope::ui
