#include "ui/document/tuner.h"

#include "profiler/accuracy/calibration.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

Tuner::Tuner(Document& document) : m_document(&document) {
  document.watch(m_tuning, "Tuning", "Cannot tune");
  connect(&document, &Document::modelChanged, this, &Tuner::forget);
  connect(&m_tuning, &JobSlot::busyChanged, this, &Tuner::changed);
}

void Tuner::forget() {
  m_news.outdate();
  m_result = {};
  m_tuning.cancel();
  emit changed();
}

void Tuner::tuneIfAsked(const std::function<void()>& then) {
  const Recipe& recipe = m_document->recipe();
  const bool isAsked = recipe.tuning.beforeRunning && recipe.running.backend != "onnxruntime";
  isAsked ? start(false, then) : then();
}

void Tuner::stop() {
  m_finish.request_stop();
  emit changed();
}

void Tuner::start(bool resumes, const std::function<void()>& then) {
  if (isBusy() || !m_document->isOpen()) return;
  m_finish = {};
  const Recipe& recipe = m_document->recipe();
  TuningRequest request{.file = m_document->file(),
                        .model = m_document->source(),
                        .recipe = recipe.shaping.profiles.empty() ? m_document->recipeForRun() : recipe,
                        .samples = m_document->samples(),
                        .seconds = m_timeLimit,
                        .resumes = resumes,
                        .finish = m_finish.get_token()};
  if (m_document->sample()) std::swap(request.samples.front(), request.samples[m_document->sampleChoice().current]);
  forget();
  emit m_document->noticed({});
  emit started();
  m_tuning.start([this, request, recipe, then, samples = m_document->sampleSet(), news = m_news.current(),
                  &worker = m_document->worker()](const Monitor& monitor) {
    const auto show = [&](const TuningResult& result) {
      news.post([this, result] {
        m_result = result;
        emit changed();
      });
    };
    TuningRequest calibrated = request;
    calibrated.recipe = calibrateMissing(worker, request.model, request.recipe, samples, monitor);
    show(tuneModel(worker, calibrated, monitor, show));
    news.post([this, recipe, then, stop = monitor.stop] {
      finish(recipe);
      if (then && !stop.stop_requested()) then();
    });
  });
}

void Tuner::finish(const Recipe& recipeAtStart) {
  Recipe now = m_document->recipe();
  now.precisions.calibration = recipeAtStart.precisions.calibration;  // which is no edit
  Notice notice{isApplied() ? Notice::Kind::Info : Notice::Kind::Done, "Tuning: " + shown(m_result.describe()) + '.'};
  if (m_result.isConfirmed() && now == recipeAtStart) {
    apply();
  } else if (!isApplied()) {
    notice.kind = Notice::Kind::Info;
    notice.actionText = "Apply the choices";
    notice.action = m_news.current().guarded([this] { apply(); });
  }
  for (const std::string& warning : m_result.warnings) {
    notice.kind = Notice::Kind::Warning;
    notice.text += ' ' + warningInWindow(warning);
  }
  emit m_document->noticed(notice);
}

void Tuner::apply() {
  const Recipe tuned = m_result.appliedTo(m_document->recipe());
  if (tuned != m_document->recipe()) m_document->setRecipe(tuned, "tuning");
}

}  // namespace fusescope::ui
