#pragma once

#include <QWidget>

namespace fusescope::ui {

class Sheet;
struct Workbench;

/// What the model, its types of operators and its nodes compute in; and the budget and the search.
class PrecisionPanel : public QWidget {
 public:
  explicit PrecisionPanel(Workbench& workbench);
};

// Its two pages.
void writePrecisionChoices(Sheet& sheet, Workbench& workbench);
void writeBudgetAndSearch(Sheet& sheet, Workbench& workbench);

}  // namespace fusescope::ui
