#pragma once

#include <QObject>
#include <optional>

#include "profiler/runs/run_comparison.h"
#include "renderers/report/report.h"
#include "ui/document/measurer.h"

namespace fusescope::ui {

/// Keeps every measurement as a run, with the baseline, the two runs being compared, and the user's notes.
class Journal : public QObject {
  Q_OBJECT

 public:
  Journal(Document& document, Measurer& measurer);

  [[nodiscard]] const RunLog& log() const { return m_log; }
  /// Empty for a moment after opening, while the file is read.
  [[nodiscard]] const std::string& modelHash() const { return m_modelHash; }
  /// The Measurer's latest, as a run. Null before the first.
  [[nodiscard]] const RunPtr& current() const { return m_current; }
  /// What current() is judged by. It may be that run itself, or null.
  [[nodiscard]] RunPtr baseline() const;

  void pin(int number);
  void unpin();
  void remove(const std::vector<int>& numbers);
  void setNote(int number, const std::string& note);
  /// Brings back its Recipe and samples, as one step of undo.
  void restore(int number);

  /// Two runs, or one to set against its baseline. With none, the last run is taken.
  void choose(std::vector<int> numbers);
  [[nodiscard]] const std::vector<int>& chosen() const { return m_chosen; }
  /// Null unless that gives two different runs.
  [[nodiscard]] const std::shared_ptr<const RunComparison>& comparison() const { return m_comparison; }

  [[nodiscard]] const std::string& notes() const { return m_notes; }
  void setNotes(std::string notes);

  /// Of the last run that was made of the open model, with the Job for measuring its gains.
  [[nodiscard]] std::optional<std::pair<Report, Job>> report() const;

 signals:
  /// The runs, the baseline or the comparison.
  void changed();
  void notesChanged();
  /// Something that a workspace keeps, other than by opening one.
  void edited();

 private:
  void followReading(const Reading& reading);
  void followMeasurer();
  void followCheck();
  void tell(const std::vector<std::string>& remarks);
  void compare();
  void finishEdit();

  Document* m_document;
  Measurer* m_measurer;
  RunLog m_log;
  std::string m_notes;
  std::string m_modelHash;
  MeasurementPtr m_seen;
  RunPtr m_current;
  MeasurementPtr m_kept;  ///< the last that became a run
  int m_keptNumber = 0;
  std::vector<int> m_chosen;
  std::shared_ptr<const RunComparison> m_comparison;
  JobSlot m_hashing;
};

}  // namespace fusescope::ui
