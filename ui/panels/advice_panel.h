#pragma once

#include <QWidget>
#include <memory>

class QPushButton;

namespace fusescope {
struct Explanation;
struct Finding;
}  // namespace fusescope

namespace fusescope::ui {

class Label;
class Table;
struct Workbench;

/// Findings by the time that they could save, and the remedy of the one that is picked.
class AdvicePanel : public QWidget {
 public:
  explicit AdvicePanel(Workbench& workbench);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void refresh();
  void showFinding();
  /// Null if there is none.
  [[nodiscard]] const Finding* finding() const;

  Workbench* m_workbench;
  std::shared_ptr<const Explanation> m_explanation;
  int m_current = 0;
  Table* m_table;
  QWidget* m_aside;
  Label* m_title;
  Label* m_advice;
  QPushButton* m_remedy;
};

}  // namespace fusescope::ui
