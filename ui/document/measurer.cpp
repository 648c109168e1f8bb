#include "ui/document/measurer.h"

#include <map>

#include "optimizer/memory/map.h"
#include "ui/document/memory_choices.h"

namespace fusescope::ui {

namespace {

/// Short enough that a toggle gives new figures within a second. Profile itself takes the usual time.
constexpr Effort liveEffort{.seconds = 0.3};

}  // namespace

Measurer::Measurer(Document& document, Calibrator& calibrator, Planner& planner)
    : m_document(&document), m_calibrator(&calibrator), m_planner(&planner) {
  document.watch(m_measuring, "Compiling", "The measurement failed");
  connect(&document, &Document::opened, this, [this] {
    m_measuring.cancel();
    m_isWanted = m_wasProfiled = false;
    // The process loads its libraries while the user looks at the graph.
    m_starting.start([&worker = m_document->worker()](const Monitor&) { worker.start(); });
  });
  connect(&document, &Document::modelChanged, this, [this] {
    m_isWanted = m_isWanted || (m_measuring.isBusy() && !m_isChecking);
    m_latest = nullptr;
    m_check.reset();
    m_reference = nullptr;
    m_measuring.cancel();
  });
  connect(&document, &Document::recipeChanged, this, &Measurer::followRecipe);

  m_grace.setSingleShot(true);
  m_grace.setInterval(std::chrono::seconds(1));
  connect(&m_grace, &QTimer::timeout, &m_measuring, &JobSlot::cancel);
  connect(&m_measuring, &JobSlot::busyChanged, this, [this] {
    if (!m_measuring.isBusy()) m_grace.stop();
  });
  // Queued, so that whoever cancelled has had their say.
  connect(&m_measuring, &JobSlot::busyChanged, this, &Measurer::measureIfWanted, Qt::QueuedConnection);
  connect(&calibrator, &Calibrator::changed, this, &Measurer::measureIfWanted, Qt::QueuedConnection);
  connect(&planner, &Planner::planChanged, this, &Measurer::followPlan);
  connect(&document.activities(), &Activities::cancelled, this, [this] {
    m_isWanted = false;
    emit changed();
  });
}

void Measurer::profile() {
  const bool isUnderWay = m_measuring.isBusy() && !m_isChecking && !m_grace.isActive();
  if (!m_document->isOpen() || isUnderWay) return;
  emit m_document->noticed({});
  if (m_planner->error()) {
    m_document->report(*m_planner->error(), "This model cannot be run");
    return;
  }
  m_isWanted = m_isAsked = true;
  m_planner->requirePlan();
  measureIfWanted();
}

void Measurer::setLive(bool live) {
  m_isLive = live;
  if (live && isStale()) profile();
}

bool Measurer::isStale() const {
  return m_latest && (!m_planner->isCurrent() || m_latest->job.recipe != m_planner->job().recipe ||
                      m_latest->sample != m_document->sampleChoice());
}

/// Cancelling kills the worker, with all that it has folded and packed. Work that is about to end is left to end.
void Measurer::followRecipe() {
  m_isWanted = m_isWanted || (m_measuring.isBusy() && !m_isChecking) || (m_isLive && m_wasProfiled);
  if (m_measuring.isBusy() && !m_grace.isActive()) m_grace.start();
  if (m_isWanted) m_planner->requirePlan();
  emit changed();
}

void Measurer::followPlan() {
  matchClusters();
  measureIfWanted();
  emit changed();
}

void Measurer::measureIfWanted() {
  if (m_measuring.isBusy() || m_calibrator->isBusy() || !m_planner->isCurrent()) return;
  const PlanPtr& plan = m_planner->plan();
  if (!std::exchange(m_isWanted, false) || !plan) return;
  if (plan->memory && !plan->memory->shortfall.empty()) {
    emit m_document->noticed(noticeOfShortfall(*m_document, *plan->memory));
    return;
  }
  measure();
}

void Measurer::measure() {
  struct Measured {
    MeasurementPtr measurement;
    DiagramPtr diagram;  ///< of a Plan that the run settled
    std::vector<Tensor> outputs;
  };
  m_isChecking = false;
  m_measuring.start(
      [&worker = m_document->worker(), job = m_planner->job(), source = m_document->source(),
       sample = m_document->sampleChoice(),
       effort = std::exchange(m_isAsked, false) ? Effort() : liveEffort](const Monitor& monitor) {
        RunResult result = worker.profileWithOutputs(job, effort, monitor);
        DiagramPtr diagram = job.plan->isProvisional ? diagramOf(*result.profile.plan, source) : nullptr;
        return Measured{std::make_shared<const Measurement>(job, std::move(result.profile), sample), std::move(diagram),
                        std::move(result.outputs)};
      },
      [this](Measured measured) {
        if (m_grace.isActive()) return;
        m_latest = std::move(measured.measurement);
        m_check.reset();
        checkOutputs(std::move(measured.outputs));
        if (measured.diagram) m_planner->show(m_latest->profile.plan, std::move(measured.diagram));
        matchClusters();
        emit changed();
        if (!std::exchange(m_wasProfiled, true)) emit firstMeasured();
      });
}

/// After the figures are shown, as the first check has to run the original.
void Measurer::checkOutputs(std::vector<Tensor> outputs) {
  m_isChecking = true;
  m_measuring.start(
      [&worker = m_document->worker(), job = m_latest->job, source = m_document->source(), earlier = m_reference,
       outputs = std::move(outputs)](const Monitor& monitor) {
        const auto reference = earlier && earlier->suits(job) ? earlier : std::make_shared<Reference>(job, source);
        return std::pair(reference, reference->check(worker, outputs, monitor));
      },
      [this](std::pair<std::shared_ptr<Reference>, Check> result) {
        std::tie(m_reference, m_check) = std::move(result);
        emit checked();
      });
}

void Measurer::matchClusters() {
  const PlanPtr& plan = m_planner->plan();
  m_clusters.assign(plan ? plan->clusters.size() : 0, std::nullopt);
  if (!plan || !m_latest) return;
  const std::vector<ClusterProfile>& measured = m_latest->profile.clusters;
  // The same Recipe gives the same Plan, unless tuning has learnt more since.
  if (plan == m_latest->profile.plan || (!isStale() && !plan->isProvisional && measured.size() == m_clusters.size())) {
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
