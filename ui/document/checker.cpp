#include "ui/document/checker.h"

#include "optimizer/precision/choices.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

Checker::Checker(Document& document, Calibrator& calibrator, Measurer& measurer, Searcher& searcher)
    : m_document(&document), m_calibrator(&calibrator), m_measurer(&measurer), m_searcher(&searcher) {
  document.watch(m_checking, "Checking accuracy", "Cannot check the accuracy");
  connect(&document, &Document::opened, this, [this] { m_files = {}; });
  connect(&document, &Document::modelChanged, this, [this] {
    m_checking.cancel();
    m_isWanted = false;
    m_report = nullptr;
  });
  connect(&document, &Document::recipeChanged, this, &Checker::followRecipe);
  // Opening a workspace runs nothing.
  connect(&document, &Document::wasRead, this,
          [this](const Reading& reading) { m_isWanted = m_isWanted && reading.isReload; });
  connect(&measurer, &Measurer::checked, this, [this] {
    if (choosesPrecision(m_document->recipe()) && (!m_report || isStale())) m_isWanted = true;
  });
  connect(&document.activities(), &Activities::cancelled, this, [this] { m_isWanted = false; });
  // Queued, so that whoever cancelled has had their say.
  connect(&document.activities(), &Activities::changed, this, &Checker::takeTurn, Qt::QueuedConnection);
  connect(&document, &Document::recipeChanged, this, &Checker::takeTurn, Qt::QueuedConnection);
  connect(&m_checking, &JobSlot::busyChanged, this, &Checker::changed);
}

void Checker::check() {
  if (isBusy()) return;
  emit m_document->noticed({});
  m_isWanted = true;
  takeTurn();
  emit changed();
}

void Checker::setFiles(Files files) {
  m_files = std::move(files);
  m_isWanted = false;
  m_checking.cancel();
  check();
}

Examination Checker::examination() const {
  return {m_document->source(), m_document->recipeForRun(), m_document->sampleSet(), m_files.golden};
}

Checker::Subject Checker::subject() const {
  return {m_document->recipeForRun(), m_document->sampleChoice().sources, m_files};
}

void Checker::followRecipe() {
  const bool matters = choosesPrecision(m_document->recipe()) || (m_report && choosesPrecision(m_checked.recipe));
  m_isWanted = (isBusy() || (m_measurer->isLive() && matters)) && (!m_report || isStale());
  m_checking.cancel();
  emit changed();
}

void Checker::takeTurn() {
  if (!isBusy()) return;
  if (m_calibrator->isBusy() || m_measurer->isBusy() || m_searcher->isBusy()) {
    m_isWanted = true;
    m_checking.cancel();
  } else if (std::exchange(m_isWanted, false) && !m_checking.isBusy()) {
    start();
  }
}

void Checker::start() {
  m_checking.start(
      [&worker = m_document->worker(), examined = examination(), recorded = m_files.recorded](const Monitor& monitor) {
        Examiner examiner(worker, examined, monitor.stop);
        return std::make_shared<const AccuracyReport>(
            recorded.empty() ? examiner.report(examined.recipe, monitor)
                             : examiner.reportOn(recorded, examined.recipe.budget, monitor));
      },
      [this, checked = subject()](AccuracyReportPtr report) {
        m_report = std::move(report);
        m_checked = checked;
        if (!m_report->firstOverflow) return;
        emit m_document->noticed({.kind = Notice::Kind::Error,
                                  .text = sentence(m_report->firstOverflow->description) + '.',
                                  .actionText = "Show node",
                                  .action = [this] { selectOverflow(); }});
      });
}

void Checker::selectOverflow() {
  if (m_report && m_report->firstOverflow) m_document->select({.nodes = m_report->firstOverflow->nodes});
}

}  // namespace fusescope::ui
