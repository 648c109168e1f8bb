#pragma once

#include <QObject>
#include <optional>
#include <vector>

#include "profiler/ranking.h"
#include "ui/document/document.h"

namespace fusescope::ui {

/// Measures what each pattern is worth, as `fusescope profile --measure-each` does.
class Ranker : public QObject {
  Q_OBJECT

 public:
  explicit Ranker(Document& document);

  void measure();
  [[nodiscard]] bool isBusy() const { return m_measuring.isBusy(); }

  /// Absent before the first measurement.
  [[nodiscard]] const std::optional<std::vector<PatternGain>>& ranking() const { return m_ranking; }
  /// The Document's, with the run's shapes, when the ranking was measured.
  [[nodiscard]] const Recipe& recipe() const { return m_recipe; }
  [[nodiscard]] bool isStale() const { return m_recipe != m_document->recipeForRun(); }

 signals:
  /// The ranking, or whether it is stale or being measured.
  void changed();
  void measured();

 private:
  Document* m_document;
  std::optional<std::vector<PatternGain>> m_ranking;
  Recipe m_recipe;
  JobSlot m_measuring;
};

}  // namespace fusescope::ui
