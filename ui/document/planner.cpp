#include "ui/document/planner.h"

#include "model/distinct.h"
#include "optimizer/rewrite/rewrite.h"
#include "optimizer/ships_on.h"
#include "renderers/dumps.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// Past this, planning unasked would take time and memory from someone who only came to look.
constexpr int eagerNodeLimit = 10'000;

}  // namespace

Planner::Planner(Document& document) : m_document(&document) {
  document.activities().watch(m_optimizing, "Optimizing");
  document.activities().watch(m_planning, "Planning");
  connect(&document, &Document::modelChanged, this, &Planner::forget);
  connect(&document, &Document::recipeChanged, this, &Planner::outdate);
  for (const JobSlot* slot : {&m_planning, &m_optimizing})
    connect(slot, &JobSlot::busyChanged, this, &Planner::statusChanged);
  connect(&m_planning, &JobSlot::failed, this, [this](const Error& error) {
    m_document->report(error, "This model can be viewed but not run", Notice::Kind::Warning);
    setPlan({}, nullptr, error);
  });
  connect(&m_optimizing, &JobSlot::failed, this, [this](const Error& error) {
    m_isOptimizedCurrent = true;
    m_optimized = nullptr;
    m_optimizedError = error;
    emit optimizedChanged();
  });
}

void Planner::forget() {
  m_job = {};
  m_plan = nullptr;
  m_diagram = m_optimized = nullptr;
  m_error = m_optimizedError = std::nullopt;
  m_isCurrent = m_isOptimizedCurrent = false;
  emit planChanged();
  emit optimizedChanged();
}

void Planner::outdate() {
  const bool wasAskedFor = plan() || m_planning.isBusy();
  m_isCurrent = m_isOptimizedCurrent = false;
  m_error = m_optimizedError = std::nullopt;
  m_planning.cancel();
  m_optimizing.cancel();
  if (wasAskedFor || m_document->diagram()->items[Diagram::root].nodeCount <= eagerNodeLimit) requirePlan();
  emit statusChanged();
}

void Planner::requirePlan() {
  if (m_isCurrent || m_planning.isBusy() || !m_document->isOpen()) return;
  m_planning.start(
      [source = m_document->source(), recipe = m_document->recipeForRun(),
       jobFor = m_document->jobMaker()](const Monitor& monitor) {
        Job job = jobFor(monitor.stop);
        dumpModelViews(source, recipe);
        dumpPlanViews(*job.plan, source, recipe);
        DiagramPtr diagram = diagramOf(*job.plan, source);
        return std::pair(std::move(job), std::move(diagram));
      },
      [this](std::pair<Job, DiagramPtr> planned) { setPlan(std::move(planned.first), std::move(planned.second), {}); });
}

void Planner::requireOptimized() {
  if (m_isOptimizedCurrent || m_optimizing.isBusy() || !m_document->isOpen()) return;
  m_optimizing.start(
      [source = m_document->source(), recipe = m_document->recipe()](const Monitor& monitor) {
        const Rewritten rewritten = shipsOnOnnxRuntime(recipe) ? rewriteForExport(source, recipe, monitor.stop)
                                                               : rewrite(source, recipe, monitor.stop);
        return diagramOf(rewritten.model, source);
      },
      [this](DiagramPtr diagram) {
        m_isOptimizedCurrent = true;
        const DiagramPtr old = std::exchange(m_optimized, std::move(diagram));
        emit optimizedChanged();
        const Selection& selection = m_document->selection();
        if (old && selection.diagram == old) m_document->select({.nodes = selection.nodes}, this);
      });
}

void Planner::setPlan(Job job, DiagramPtr diagram, std::optional<Error> error) {
  m_job = std::move(job);
  m_error = std::move(error);
  m_isCurrent = true;
  show(m_job.plan, std::move(diagram));
}

void Planner::show(PlanPtr plan, DiagramPtr diagram) {
  m_plan = std::move(plan);
  const DiagramPtr old = std::exchange(m_diagram, std::move(diagram));
  emit planChanged();
  if (old) carrySelectionOver(old);
}

/// The same nodes stay selected, as a cluster if they still make one.
void Planner::carrySelectionOver(const DiagramPtr& from) {
  if (m_document->selection().diagram != from) return;
  Selection selection{.nodes = m_document->selection().nodes};
  if (const std::vector<int> clusters = clustersOf(selection); clusters.size() == 1) {
    if (Selection whole = selectionOf(clusters); whole.nodes == selection.nodes) selection = std::move(whole);
  }
  m_document->select(std::move(selection), this);
}

QString Planner::placeholder() const {
  if (m_error) return "This model cannot be run.\n" + sentence(m_error->what()).left(400);
  return m_planning.isBusy() ? "Planning…" : "Press Profile to group the nodes into clusters and time them.";
}

QString Planner::optimizedPlaceholder() const {
  if (m_optimizedError) return "This model cannot be optimized.\n" + sentence(m_optimizedError->what()).left(400);
  return m_optimizing.isBusy() ? "Optimizing…" : "Choose this view again to optimize the model.";
}

std::vector<int> Planner::clustersOf(const Selection& selection) const {
  if (!m_diagram) return {};
  if (selection.diagram == m_diagram && m_diagram->items[selection.item].cluster != none) {
    return {m_diagram->items[selection.item].cluster};
  }
  std::vector<int> clusters;
  for (const ItemId item : m_diagram->itemsOf(selection.nodes)) {
    if (const int cluster = m_diagram->items[item].cluster; cluster != none) clusters.push_back(cluster);
  }
  sortWithoutRepeats(clusters);
  return clusters;
}

Selection Planner::selectionOf(std::span<const int> clusters) const {
  if (clusters.size() == 1) {
    if (const ItemId item = m_diagram->itemOfCluster(clusters.front()); item != none)
      return Selection::of(m_diagram, item);
  }
  Selection selection;
  for (const int cluster : clusters) selection.nodes.append_range(plan()->clusters[cluster].origins);
  return selection;
}

}  // namespace fusescope::ui
