#pragma once

#include <QObject>
#include <optional>

#include "profiler/runs/workspace.h"

namespace fusescope::ui {

class Views;
struct Workbench;

/// Tells the Keeper what the window shows, and shows that again when a workspace is opened.
class ViewMemory : public QObject {
 public:
  ViewMemory(Workbench& workbench, Views& views);

 private:
  [[nodiscard]] ViewState current() const;
  void restore(const ViewState& view);
  void restorePlace();

  Workbench* m_workbench;
  Views* m_views;
  std::optional<ViewState> m_wanted;  ///< until its graph is there
};

}  // namespace fusescope::ui
