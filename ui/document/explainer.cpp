#include "ui/document/explainer.h"

#include <set>

#include "ui/widgets/strings.h"

namespace fusescope::ui {

Explainer::Explainer(Document& document, Measurer& measurer) : m_document(&document), m_measurer(&measurer) {
  document.watch(m_explaining, "Measuring the roof", "The roof was not measured");
  connect(&document, &Document::opened, this, [this] { m_isRequired = false; });
  connect(&document, &Document::modelChanged, this, [this] {
    m_explaining.cancel();
    m_explanation = nullptr;
    m_begun = m_explained = nullptr;
    emit changed();
  });
  connect(&measurer, &Measurer::changed, this, &Explainer::follow);
  connect(&m_explaining, &JobSlot::busyChanged, this, &Explainer::follow, Qt::QueuedConnection);
}

void Explainer::require() {
  if (!std::exchange(m_isRequired, true)) follow();
}

void Explainer::measureAgain() {
  m_roof = {};
  m_isRequired = true;
  m_measurer->profile();
}

// Work in hand is left to end, as cancelling it would kill the worker.
void Explainer::follow() {
  const MeasurementPtr& latest = m_measurer->latest();
  if (m_isRequired && latest && latest != m_begun && !m_explaining.isBusy()) {
    m_begun = latest;
    if (whyNoExplanation(latest->job).empty()) {
      m_explaining.start(
          [&worker = m_document->worker(), latest, source = m_document->source(),
           known = Groundwork{m_roof, m_explanation ? m_explanation->subnormals : SubnormalCounts()}](
              const Monitor& monitor) {
            return std::make_shared<const Explanation>(
                explain(worker, latest->job, source, latest->profile, known, monitor));
          },
          [this, latest](std::shared_ptr<const Explanation> explanation) {
            m_roof = explanation->roofline.roof;
            m_explanation = std::move(explanation);
            m_explained = latest;
            emit changed();
          });
    } else {
      m_explanation = nullptr;
    }
  }
  emit changed();
}

QString Explainer::placeholder() const {
  if (m_explaining.isBusy()) return "Measuring this device's peak and bandwidth…";
  const MeasurementPtr& latest = m_measurer->latest();
  const std::string_view why = latest ? whyNoExplanation(latest->job) : "";
  return why.empty() ? "Press Profile to see where the time goes." : sentence(why) + '.';
}

std::vector<NodePath> Explainer::nodesOf(std::span<const int> clusters) const {
  std::set<NodePath> nodes;
  for (const int cluster : clusters) nodes.insert_range(m_explanation->plan->clusters.at(cluster).origins);
  return {nodes.begin(), nodes.end()};
}

void Explainer::applyRemedy(const Finding& finding) {
  m_document->editRecipe("taking advice", "Cannot take this advice",
                         [&](Recipe& recipe) { recipe = finding.apply(recipe); });
}

}  // namespace fusescope::ui
