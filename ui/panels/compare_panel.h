#pragma once

#include <QWidget>

namespace fusescope::ui {

class SheetView;
class Table;
struct Workbench;

/// How the compared model differs: its nodes and weights in a table, and its outputs and speed beside that.
class ComparePanel : public QWidget {
 public:
  explicit ComparePanel(Workbench& workbench);

 private:
  struct Difference;

  void refresh();

  Workbench* m_workbench;
  Table* m_table;
  SheetView* m_summary;
  std::shared_ptr<const std::vector<Difference>> m_differences;
};

}  // namespace fusescope::ui
