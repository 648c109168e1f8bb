#pragma once

#include "ui/widgets/table.h"

namespace fusescope::ui {

struct Workbench;

/// The Plan's clusters with their time and memory.
class ClusterPanel : public Table {
 public:
  enum Field : std::uint8_t {
    Order,
    Title,
    Time,
    Share,
    Backend,
    ComputesIn,
    CastCount,
    OnCpu,
    OnVulkan,
    Ratio,
    OwnBytes,
    LiveBytes,
    Macs,
    Rate
  };

  explicit ClusterPanel(Workbench& workbench);

 private:
  void refresh();
  void followSelection();

  Workbench* m_workbench;
};

}  // namespace fusescope::ui
