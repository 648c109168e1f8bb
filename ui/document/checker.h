#pragma once

#include <QObject>
#include <memory>

#include "profiler/accuracy/examiner.h"
#include "ui/document/measurer.h"
#include "ui/document/searcher.h"

namespace fusescope::ui {

using AccuracyReportPtr = std::shared_ptr<const AccuracyReport>;

/// Compares every tensor with the reference's, as `fusescope accuracy` does. With Live on, it does so after each change
/// to a Recipe that chooses precisions. It gives way to whatever is being timed.
class Checker : public QObject {
  Q_OBJECT

 public:
  /// Outputs that another runtime wrote. Either may be empty.
  struct Files {
    std::filesystem::path golden;    ///< in the place of the model in fp32
    std::filesystem::path recorded;  ///< in the place of our own run

    bool operator==(const Files&) const = default;
  };

  Checker(Document& document, Calibrator& calibrator, Measurer& measurer, Searcher& searcher);

  void check();
  [[nodiscard]] bool isBusy() const { return m_isWanted || m_checking.isBusy(); }

  [[nodiscard]] const Files& files() const { return m_files; }
  /// Checks at once.
  void setFiles(Files files);
  [[nodiscard]] Examination examination() const;

  /// Null before the first.
  [[nodiscard]] const AccuracyReportPtr& report() const { return m_report; }
  [[nodiscard]] bool isStale() const { return m_report && m_checked != subject(); }
  /// Whether the report is of the Recipe, and not of another runtime's run.
  [[nodiscard]] bool judgesRecipe() const { return m_report && m_checked.files.recorded.empty(); }
  void selectOverflow();

 signals:
  /// The report, or whether it is stale or being made.
  void changed();

 private:
  /// All that a report depends on.
  struct Subject {
    Recipe recipe;
    std::vector<std::string> samples;
    Files files;

    bool operator==(const Subject&) const = default;
  };

  [[nodiscard]] Subject subject() const;
  void followRecipe();
  void takeTurn();
  void start();

  Document* m_document;
  Calibrator* m_calibrator;
  Measurer* m_measurer;
  Searcher* m_searcher;
  Files m_files;
  AccuracyReportPtr m_report;
  Subject m_checked;
  bool m_isWanted = false;
  JobSlot m_checking;
};

}  // namespace fusescope::ui
