#pragma once

#include <QFrame>
#include <vector>

#include "profiler/dimensions.h"

class QPushButton;
class QTableWidget;

namespace fusescope::ui {

class ChartView;
struct Workbench;

/// The Recipe's shape profiles as a grid to edit, over the chart of their time and memory.
class ProfilesPage : public QFrame {
 public:
  explicit ProfilesPage(Workbench& workbench);

 private:
  void showProfiles();
  void showChart();
  /// What the grid holds.
  [[nodiscard]] std::vector<ShapeProfile> profiles() const;
  void setProfiles(std::vector<ShapeProfile> profiles, const QString& description);
  void addProfile();
  void removeProfile();
  void saveChart();

  Workbench* m_workbench;
  std::vector<OpenDimension> m_dimensions;  ///< the grid's columns
  QTableWidget* m_grid;
  ChartView* m_chart;
  QPushButton* m_add;
  QPushButton* m_remove;
  QPushButton* m_use;
  QPushButton* m_measure;
  QPushButton* m_save;
};

}  // namespace fusescope::ui
