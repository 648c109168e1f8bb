#include "ui/document/calibrator.h"

#include <QScopedValueRollback>

#include "profiler/accuracy/calibration.h"

namespace fusescope::ui {

Calibrator::Calibrator(Document& document) : m_document(&document) {
  document.watch(m_calibrating, "Calibrating", "Cannot calibrate");
  connect(&document, &Document::recipeChanged, this, &Calibrator::calibrate);
  connect(&m_calibrating, &JobSlot::busyChanged, this, &Calibrator::changed);
}

void Calibrator::calibrateAgain(Calibration settings, const QString& description) {
  Recipe recipe = m_document->recipe();
  settings.ranges.clear();
  settings.samples = 0;
  recipe.precisions.calibration = std::move(settings);
  recipe == m_document->recipe() ? calibrate() : m_document->setRecipe(recipe, description);
}

void Calibrator::calibrate() {
  if (m_isDelivering) return;
  m_isDone = !mayNeedCalibration(m_document->recipe());
  if (m_isDone) {
    m_calibrating.cancel();
    return;
  }
  m_calibrating.start(
      [&worker = m_document->worker(), source = m_document->source(), recipe = m_document->recipeForRun(),
       samples = m_document->sampleSet()](const Monitor& monitor) {
        return calibrateMissing(worker, source, recipe, samples, monitor).precisions.calibration;
      },
      [this](const Calibration& calibration) {
        const QScopedValueRollback delivering(m_isDelivering, true);
        m_isDone = true;
        if (calibration != m_document->recipe().precisions.calibration) m_document->setCalibration(calibration);
      });
}

}  // namespace fusescope::ui
