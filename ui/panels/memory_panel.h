#pragma once

#include <QWidget>

namespace fusescope::ui {

struct Workbench;

/// The memory budget, and the strategies with what each did and what it costs.
class MemoryPanel : public QWidget {
 public:
  explicit MemoryPanel(Workbench& workbench);
};

}  // namespace fusescope::ui
