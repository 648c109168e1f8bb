#include "ui/document/measurer.h"

#include <map>

namespace fusescope::ui {

Measurer::Measurer(Document& document, Planner& planner) : m_document(&document), m_planner(&planner) {
  document.watch(m_measuring, "Compiling", "The measurement failed");
  connect(&document, &Document::opened, this, [this] {
    m_measuring.cancel();
    m_isWanted = m_wasProfiled = false;
    // The process loads its libraries while the user looks at the graph.
    m_starting.start([&worker = m_document->worker()](const Monitor&) { worker.start(); });
  });
  connect(&document, &Document::modelChanged, this, [this] { m_latest = nullptr; });
  connect(&document, &Document::recipeChanged, this, [this] {
    m_isWanted = isBusy() || (m_isLive && m_wasProfiled);
    m_measuring.cancel();
    if (m_isWanted) m_planner->requirePlan();
    emit changed();
  });
  connect(&planner, &Planner::planChanged, this, &Measurer::followPlan);
  connect(&document.activities(), &Activities::cancelled, this, [this] {
    m_isWanted = false;
    emit changed();
  });
}

void Measurer::profile() {
  if (!m_document->isOpen() || m_measuring.isBusy()) return;
  emit m_document->noticed({});
  if (m_planner->error()) {
    m_document->report(*m_planner->error(), "This model cannot be run");
  } else if (m_planner->isCurrent()) {
    measure();
  } else {
    m_isWanted = true;
    m_planner->requirePlan();
  }
}

void Measurer::setLive(bool live) {
  m_isLive = live;
  if (live && isStale()) profile();
}

bool Measurer::isStale() const {
  return m_latest && (!m_planner->isCurrent() || m_latest->job.recipe != m_planner->job().recipe ||
                      m_latest->sample != m_document->sampleChoice());
}

void Measurer::followPlan() {
  matchClusters();
  if (m_planner->isCurrent() && std::exchange(m_isWanted, false) && m_planner->plan()) measure();
  emit changed();
}

void Measurer::measure() {
  m_measuring.start(
      [&worker = m_document->worker(), job = m_planner->job(), source = m_document->source(),
       sample = m_document->sampleChoice()](const Monitor& monitor) {
        const auto measurement = std::make_shared<const Measurement>(job, worker.profile(job, {}, monitor), sample);
        return std::pair(measurement,
                         job.plan->isProvisional ? diagramOf(*measurement->profile.plan, source) : nullptr);
      },
      [this](std::pair<MeasurementPtr, DiagramPtr> result) {
        m_latest = std::move(result.first);
        if (result.second) m_planner->show(m_latest->profile.plan, std::move(result.second));

        matchClusters();
        emit changed();
        if (!std::exchange(m_wasProfiled, true)) emit firstMeasured();
      });
}

void Measurer::matchClusters() {
  const PlanPtr& plan = m_planner->plan();
  m_clusters.assign(plan ? plan->clusters.size() : 0, std::nullopt);
  if (!plan || !m_latest) return;
  const std::vector<ClusterProfile>& measured = m_latest->profile.clusters;
  if (plan == m_latest->profile.plan || (!isStale() && !plan->isProvisional)) {  // the same Recipe gives the same Plan
    m_clusters.assign(measured.begin(), measured.end());
    return;
  }
  std::map<std::vector<NodePath>, std::size_t> byOrigins;
  for (std::size_t place = 0; place < measured.size(); ++place)
    byOrigins.emplace(m_latest->profile.plan->clusters[place].origins, place);
  for (std::size_t place = 0; place < m_clusters.size(); ++place) {
    if (const auto match = byOrigins.extract(plan->clusters[place].origins))
      m_clusters[place] = measured[match.mapped()];
  }
}

}  // namespace fusescope::ui
