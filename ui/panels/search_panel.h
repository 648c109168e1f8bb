#pragma once

#include <QTimer>

#include "ui/widgets/table.h"

class QLineEdit;

namespace fusescope::ui {

class Views;
struct Workbench;

/// What matches the search box in the view in front.
class SearchPanel : public Table {
  Q_OBJECT

 public:
  /// Puts the box into the views' header.
  SearchPanel(Workbench& workbench, Views& views);

  void focusBox();
  /// Selects the match after the selected one, or before it, and wraps around.
  void step(bool backwards);

 signals:
  /// The user typed. With an empty box there is no search.
  void searching(bool isSearching);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void run();

  Views* m_views;
  QLineEdit* m_box;
  QTimer m_typing;
  std::vector<int> m_matches;
};

}  // namespace fusescope::ui
