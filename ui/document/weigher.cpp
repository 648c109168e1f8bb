#include "ui/document/weigher.h"

#include "profiler/memory/costs.h"
#include "profiler/memory/tradeoff.h"

namespace fusescope::ui {

Weigher::Weigher(Document& document) : m_document(&document) {
  document.watch(m_measuring, "Planning", "Nothing was measured");
  connect(&document, &Document::modelChanged, this, [this] {
    m_measuring.cancel();
    m_costs = nullptr;
    m_tradeoff = nullptr;
  });
  connect(&document, &Document::recipeChanged, this, &Weigher::changed);
  connect(&m_measuring, &JobSlot::busyChanged, this, &Weigher::changed);
}

template <class Result>
void Weigher::start(Measure<Result> measure, std::shared_ptr<const Result>& result, Recipe& recipeOfResult) {
  if (isBusy()) return;
  emit m_document->noticed({});
  const Recipe& recipe = m_document->recipeForRun();
  m_measuring.start(
      [measure, &worker = m_document->worker(), source = m_document->source(),
       jobFor = m_document->jobMaker()](const Monitor& monitor) {
        const Job job = jobFor(monitor.stop);
        return std::make_shared<const Result>(measure(worker, job, source, {}, monitor));
      },
      [this, &result, &recipeOfResult, recipe](std::shared_ptr<const Result> measured) {
        result = std::move(measured);
        recipeOfResult = recipe;
        emit changed();
      });
}

void Weigher::measureCosts() { start(measureSwitchCosts, m_costs, m_recipeOfCosts); }

void Weigher::measureTradeoff() {
  start(fusescope::measureTradeoff, m_tradeoff, m_recipeOfTradeoff);
  emit tradeoffStarted();
}

bool Weigher::isTradeoffStale() const {
  Recipe now = m_document->recipeForRun();
  now.memory.budget = m_recipeOfTradeoff.memory.budget;
  return now != m_recipeOfTradeoff;
}

}  // namespace fusescope::ui
