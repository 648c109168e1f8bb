#pragma once

#include "ui/widgets/table.h"

namespace fusescope::ui {

class OutlineModel;
class Views;
struct Workbench;

/// The blocks and nodes of the view in front, as a tree.
class OutlinePanel : public ItemView {
 public:
  OutlinePanel(Workbench& workbench, Views& views);

 private:
  void followSelection();

  Workbench* m_workbench;
  OutlineModel* m_model;
  bool m_isFollowing = false;
};

}  // namespace fusescope::ui
