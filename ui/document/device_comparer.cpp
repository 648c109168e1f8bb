#include "ui/document/device_comparer.h"

#include "model/units.h"
#include "profiler/device_comparison.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// What a comparison depends on.
std::pair<Recipe, SampleChoice> subjectOf(Recipe recipe, const SampleChoice& samples) {
  recipe.running = {.device = recipe.running.device, .remote = recipe.running.remote};
  return {std::move(recipe), withAbsolutePaths(samples)};
}

QString verdictOf(const RunComparison& comparison) {
  const TimeChange& latency = comparison.latency;
  return shown(formatted("{} on {} against {} on the CPU: {}. The Clusters table has the two side by side.",
                         formatMilliseconds(latency.after), comparison.after->deviceUse.device.label(),
                         formatMilliseconds(latency.before),
                         latency.isNoise ? "within noise" : formatRatio(latency) + " the time"));
}

}  // namespace

DeviceComparer::DeviceComparer(Document& document) : m_document(&document) {
  document.watch(m_measuring, "Compiling", "The CPU and Vulkan were not compared");
  connect(&document, &Document::modelChanged, this, [this] {
    m_measuring.cancel();
    m_comparison = nullptr;
  });
  connect(&document, &Document::recipeChanged, this, &DeviceComparer::changed);
}

void DeviceComparer::measure() {
  if (m_measuring.isBusy()) return;
  emit m_document->noticed({});
  const Job job{.file = m_document->file(), .recipe = m_document->recipeForRun(), .inputs = m_document->inputs()};
  m_measuring.start(
      [job, source = m_document->source(), &worker = m_document->worker()](const Monitor& monitor) {
        return std::make_shared<const RunComparison>(compareDevices(worker, job, source, {}, monitor));
      },
      [this,
       measured = subjectOf(job.recipe, m_document->sampleChoice())](std::shared_ptr<const RunComparison> comparison) {
        m_comparison = std::move(comparison);
        m_measured = measured;
        emit changed();
        emit m_document->noticed({.text = verdictOf(*m_comparison)});
      });
}

bool DeviceComparer::isStale() const {
  return m_comparison && subjectOf(m_document->recipeForRun(), m_document->sampleChoice()) != m_measured;
}

bool DeviceComparer::isOf(const Run& run) const {
  return m_comparison && subjectOf(run.recipe, run.samples) == m_measured;
}

}  // namespace fusescope::ui
