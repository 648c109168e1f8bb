#pragma once

#include <QWidget>

namespace fusescope::ui {

class Label;
class Table;
struct Workbench;

/// The Plan's clusters with their time and memory, and under them a training step's time in each phase.
class ClusterPanel : public QWidget {
 public:
  enum Field : std::uint8_t {
    Order,
    Title,
    Phase,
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
  void showPhases();
  void followSelection();

  Workbench* m_workbench;
  Table* m_table;
  Label* m_phases;
};

}  // namespace fusescope::ui
