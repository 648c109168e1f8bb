#pragma once

#include <QObject>
#include <memory>

#include "ui/document/document.h"

namespace fusescope {
struct SwitchCosts;
struct Tradeoff;
}  // namespace fusescope

namespace fusescope::ui {

/// Weighs memory against time, as `fusescope memory --costs` and `--tradeoff` do.
class Weigher : public QObject {
  Q_OBJECT

 public:
  explicit Weigher(Document& document);

  void measureCosts();
  void measureTradeoff();
  [[nodiscard]] bool isBusy() const { return m_measuring.isBusy(); }

  /// Null before the first measurement.
  [[nodiscard]] const std::shared_ptr<const SwitchCosts>& costs() const { return m_costs; }
  [[nodiscard]] const std::shared_ptr<const Tradeoff>& tradeoff() const { return m_tradeoff; }
  [[nodiscard]] bool areCostsStale() const { return m_recipeOfCosts != m_document->recipeForRun(); }
  /// The trade-off holds for any budget.
  [[nodiscard]] bool isTradeoffStale() const;

 signals:
  /// Either result, or whether it is stale or being measured.
  void changed();
  void tradeoffStarted();

 private:
  template <class Result>
  using Measure = Result (*)(Worker&, const Job&, const Model&, const Effort&, const Monitor&);
  template <class Result>
  void start(Measure<Result> measure, std::shared_ptr<const Result>& result, Recipe& recipeOfResult);

  Document* m_document;
  std::shared_ptr<const SwitchCosts> m_costs;
  std::shared_ptr<const Tradeoff> m_tradeoff;
  Recipe m_recipeOfCosts;
  Recipe m_recipeOfTradeoff;
  JobSlot m_measuring;
};

}  // namespace fusescope::ui
