#pragma once

#include <QWidget>

namespace fusescope::ui {

class Label;
class Table;
struct Workbench;

/// The patterns, by what each gains.
class RankingPanel : public QWidget {
 public:
  explicit RankingPanel(Workbench& workbench);

 private:
  void refresh();

  Workbench* m_workbench;
  Table* m_table;
  Label* m_method;
};

}  // namespace fusescope::ui
