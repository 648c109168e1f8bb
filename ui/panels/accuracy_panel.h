#pragma once

#include <QWidget>

#include "ui/document/checker.h"

class QStackedWidget;

namespace fusescope::ui {

class ChartView;
class Label;
class Table;
struct Workbench;

/// How far each output and each tensor is from the reference.
class AccuracyPanel : public QWidget {
 public:
  explicit AccuracyPanel(Workbench& workbench);

 private:
  QWidget* makeHeader();
  QWidget* makeDetail();
  void refresh();
  void showVerdict();
  void showWarnings();
  void followSelection();
  void showChosen();
  /// By its place among the report's tensors. Its nodes become the selection.
  void pickTensor(int tensor);

  Workbench* m_workbench;
  AccuracyReportPtr m_report;
  std::string m_chosenName;  ///< which outlives a report
  int m_chosen = none;
  QStackedWidget* m_pages;
  Table* m_outputs;
  Table* m_tensors;
  ChartView* m_errors;
  QWidget* m_detail = nullptr;
  Label* m_title;
  Label* m_likeness;
  ChartView* m_histograms;
  Label* m_verdict;
  QWidget* m_warnings;
};

/// A button that chooses the reference and the run under test, and saves outputs for Polygraphy.
QWidget* makeAccuracyFilesButton(Workbench& workbench);

}  // namespace fusescope::ui
