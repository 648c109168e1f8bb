#include "ui/document/journal.h"

#include "profiler/runs/restoring.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

Journal::Journal(Document& document, Measurer& measurer) : m_document(&document), m_measurer(&measurer) {
  connect(&document, &Document::wasRead, this, &Journal::followReading);
  connect(&document, &Document::modelChanged, this, [this] {
    m_seen = m_kept = nullptr;
    m_current = nullptr;
  });
  connect(&measurer, &Measurer::changed, this, &Journal::followMeasurer);
  connect(&measurer, &Measurer::checked, this, &Journal::followCheck);
}

void Journal::followReading(const Reading& reading) {
  m_hashing.cancel();
  m_modelHash = reading.workspace.modelHash;
  if (!reading.isReload) {
    m_log = reading.workspace.log;
    m_notes = reading.workspace.notes;
    m_chosen.clear();
    emit notesChanged();
  } else if (*reading.outlineBefore != *m_document->outline()) {
    m_log.carryOver(Rematch(*reading.outlineBefore, *m_document->outline()));
  }
  compare();
  tell(reading.remarks);
  if (!m_modelHash.empty()) return;
  // Hashing reads all the weights, which opening must not wait for.
  m_hashing.start([file = m_document->file()](const Monitor&) { return hashOfPath(file); },
                  [this, firstNew = m_log.runs.empty() ? 1 : m_log.runs.back()->number + 1](const std::string& hash) {
                    m_modelHash = hash;
                    bool isStamped = false;
                    for (RunPtr& place : m_log.runs) {
                      if (place->number < firstNew) continue;
                      Run run = *place;
                      run.modelHash = hash;
                      place = std::make_shared<const Run>(std::move(run));
                      isStamped = true;
                    }
                    isStamped ? finishEdit() : compare();
                  });
}

void Journal::tell(const std::vector<std::string>& remarks) {
  if (remarks.empty()) return;
  const std::string lines = joined(remarks, "\n", std::identity());
  QStringList sentences;
  for (const std::string& remark : remarks | std::views::take(4)) sentences << sentence(remark) + '.';
  if (remarks.size() > 4) sentences << QString("And %1 more.").arg(remarks.size() - 4);
  emit m_document->noticed({.kind = Notice::Kind::Warning,
                            .text = sentences.join('\n'),
                            .actionText = "List all in the notes",
                            .action = [this, lines] { setNotes(m_notes + (m_notes.empty() ? "" : "\n\n") + lines); }});
}

void Journal::followMeasurer() {
  const MeasurementPtr& latest = m_measurer->latest();
  if (std::exchange(m_seen, latest) == latest || !latest) return;
  Run run = runOf(latest->profile, withNodesNamed(m_document->recipeForRun(), *m_document->outline()),
                  withAbsolutePaths(latest->sample), m_modelHash);
  run.recipe.inputShapes = latest->job.recipe.inputShapes;
  m_current = m_log.add(std::move(run));
  m_kept = latest;
  m_keptNumber = m_current->number;
  finishEdit();
}

void Journal::followCheck() {
  if (!m_kept || m_kept != m_measurer->latest()) return;  // its run has been removed
  Run run = *m_log.at(m_keptNumber);
  run.error = m_measurer->check()->error;
  m_log.replace(std::move(run));
  finishEdit();
}

RunPtr Journal::baseline() const { return m_current ? m_log.baselineFor(*m_current) : m_log.pinned(); }

void Journal::pin(int number) {
  m_log.pin(number);
  finishEdit();
}

void Journal::unpin() {
  m_log.unpin();
  finishEdit();
}

void Journal::remove(const std::vector<int>& numbers) {
  for (const int number : numbers) m_log.remove(number);
  if (!m_log.find(m_keptNumber)) m_kept = nullptr;
  m_chosen.clear();
  finishEdit();
}

void Journal::setNote(int number, const std::string& note) {
  Run run = *m_log.at(number);
  run.note = note;
  m_log.replace(std::move(run));
  finishEdit();
}

void Journal::restore(int number) {
  Run run = *m_log.at(number);
  std::vector<std::string> remarks;
  run.recipe = recipeForExport(run, m_modelHash, *m_document->outline(), remarks);
  m_document->change(restoredRecipe(run, m_document->recipe()), run.samples, QString("restoring run %1").arg(number));
  tell(remarks);
}

void Journal::choose(std::vector<int> numbers) {
  std::ranges::sort(numbers);
  m_chosen = std::move(numbers);
  compare();
}

void Journal::compare() {
  const RunPtr last = m_log.runs.empty() ? nullptr : m_log.runs.back();
  const RunPtr after = m_chosen.empty() ? last : m_log.find(m_chosen.back());
  RunPtr before = m_chosen.size() == 2 ? m_log.find(m_chosen[0]) : nullptr;
  if (after && m_chosen.size() < 2 && (m_log.pinned() || !after->machine.isForeign()))
    before = m_log.baselineFor(*after);
  m_comparison =
      before && after && before != after ? std::make_shared<const RunComparison>(compareRuns(before, after)) : nullptr;
  emit changed();
}

void Journal::finishEdit() {
  if (const RunPtr stored = m_current ? m_log.find(m_current->number) : nullptr) m_current = stored;
  compare();
  emit edited();
}

void Journal::setNotes(std::string notes) {
  if (notes == m_notes) return;
  m_notes = std::move(notes);
  emit notesChanged();
  emit edited();
}

std::optional<std::pair<Report, Job>> Journal::report() const {
  const auto newestFirst = m_log.runs | std::views::reverse;
  const auto last = m_kept ? std::ranges::find(newestFirst, m_keptNumber, &Run::number)
                           : std::ranges::find(newestFirst, m_modelHash, &Run::modelHash);
  if (last == newestFirst.end()) return {};
  Report report{.file = m_document->file(),
                .model = m_document->source(),
                .outline = m_document->outline(),
                .run = *last,
                .runs = m_log.runs,
                .notes = m_notes};
  if (const RunPtr before = m_log.baselineFor(*report.run); before && before != report.run) {
    report.baseline = before;
    report.baselineName = formatted("run {}", before->number);
  }
  // A run that a workspace kept has no Plan until its report is written.
  if (!m_kept) return std::pair(std::move(report), Job{.recipe = restoredRecipe(**last, m_document->recipe())});
  report.plan = m_kept->profile.plan;
  report.decisions = m_kept->job.plan->decisions;
  return std::pair(std::move(report), m_kept->job);
}

}  // namespace fusescope::ui
