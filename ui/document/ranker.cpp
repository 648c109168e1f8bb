#include "ui/document/ranker.h"

namespace fusescope::ui {

Ranker::Ranker(Document& document) : m_document(&document) {
  document.watch(m_measuring, "Measuring each pattern", "The patterns were not ranked");
  connect(&document, &Document::modelChanged, this, [this] {
    m_measuring.cancel();
    m_ranking.reset();
  });
  connect(&document, &Document::recipeChanged, this, &Ranker::changed);
  connect(&m_measuring, &JobSlot::busyChanged, this, &Ranker::changed);
}

void Ranker::measure() {
  if (isBusy()) return;
  emit m_document->noticed({});
  const Recipe& recipe = m_document->recipeForRun();
  m_measuring.start(
      [&worker = m_document->worker(), source = m_document->source(), jobFor = m_document->jobMaker()](
          const Monitor& monitor) { return rankPatterns(worker, jobFor(monitor.stop), source, {}, monitor); },
      [this, recipe](std::vector<PatternGain> ranking) {
        m_ranking = std::move(ranking);
        m_recipe = recipe;
        emit measured();
      });
}

}  // namespace fusescope::ui
