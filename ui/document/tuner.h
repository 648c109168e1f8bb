#pragma once

#include <QObject>

#include "profiler/tuning/tuning.h"
#include "ui/document/bulletin.h"
#include "ui/document/document.h"

namespace fusescope::ui {

/// Tunes the model, as `fusescope tune` does, and applies the choices.
class Tuner : public QObject {
  Q_OBJECT

 public:
  explicit Tuner(Document& document);

  /// For the next search.
  [[nodiscard]] double timeLimit() const { return m_timeLimit; }
  void setTimeLimit(double seconds) { m_timeLimit = seconds; }

  void tune() { start(false, {}); }
  /// Goes on from where the last search of this model and Recipe ended.
  void resume() { start(true, {}); }
  /// Calls `then` at once or, if the Recipe asks for tuning before a run, after that.
  void tuneIfAsked(const std::function<void()>& then);
  /// The best so far is confirmed on the whole model, and kept.
  void stop();
  [[nodiscard]] bool isBusy() const { return m_tuning.isBusy(); }
  [[nodiscard]] bool isStopping() const { return isBusy() && m_finish.stop_requested(); }

  /// Of the last search, as it grows.
  [[nodiscard]] const TuningResult& result() const { return m_result; }
  [[nodiscard]] bool isApplied() const { return m_document->recipe().tuning.choices == m_result.choices; }
  /// Gives the Recipe the result's choices, as one step of undo.
  void apply();

 signals:
  void started();
  /// The result, or whether it is busy.
  void changed();

 private:
  void start(bool resumes, const std::function<void()>& then);
  void forget();
  void finish(const Recipe& recipeAtStart);

  Document* m_document;
  double m_timeLimit = usualTuningSeconds;
  TuningResult m_result;
  std::stop_source m_finish;
  Bulletin m_news;
  JobSlot m_tuning;
};

}  // namespace fusescope::ui
