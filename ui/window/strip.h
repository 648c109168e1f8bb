#pragma once

#include <QFrame>

namespace fusescope::ui {

class Label;
struct Workbench;

/// The figures that every change is judged by, against the baseline.
class Strip : public QFrame {
 public:
  explicit Strip(Workbench& workbench);

 private:
  struct Figure {
    Label* value = nullptr;
    Label* remark = nullptr;
    Label* change = nullptr;

    void set(const std::string& text, bool isStale, const std::string& remarkText = {}) const;
    /// Less is better.
    void compare(double now, double before, bool isStale) const;
  };

  Figure addFigure(const QString& caption, const QString& help);
  void showLatency();
  void showPlan();
  void showError();
  void showErrorOfPrecisions();
  void showBaseline();

  Workbench* m_workbench;
  Figure m_latency;
  Figure m_memory;
  Figure m_weights;
  Figure m_clusters;
  Figure m_error;
  Label* m_baseline;
};

}  // namespace fusescope::ui
