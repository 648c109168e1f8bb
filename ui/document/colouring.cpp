#include "ui/document/colouring.h"

#include "model/units.h"
#include "optimizer/precision/choices.h"
#include "renderers/measured_times.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// Leaves the graph plain, under a legend that says that there are no figures.
Overlay blank(Colouring::By by) {
  return {.heat =
              Series{Colouring::titles()[static_cast<int>(by)], Series::Unit::Milliseconds, Series::Source::Measured}};
}

bool showsRoof(Colouring::By by) { return by == Colouring::By::Roof || by == Colouring::By::Bound; }

bool showsAccuracy(Colouring::By by) { return by >= Colouring::By::Error && by <= Colouring::By::Headroom; }

}  // namespace

QStringList Colouring::titles() {
  return {"Operator",
          "Time",
          "Memory",
          "MACs",
          "Parameters",
          "Bytes",
          "Share of the roof",
          "Compute or memory",
          "Gain and loss",
          "CPU or Vulkan",
          "Precision",
          "Accumulated error",
          "Added error",
          "Headroom",
          "A file…"};
}

Colouring::Colouring(Document& document, Planner& planner, Measurer& measurer, Journal& journal,
                     DeviceComparer& devices, Checker& checker, Explainer& explainer)
    : m_document(&document),
      m_planner(&planner),
      m_measurer(&measurer),
      m_journal(&journal),
      m_devices(&devices),
      m_checker(&checker),
      m_explainer(&explainer) {
  connect(&explainer, &Explainer::changed, this, [this] {
    if (showsRoof(m_by)) emit changed();
  });
  connect(&checker, &Checker::changed, this, &Colouring::changed);
  connect(&document, &Document::recipeChanged, this, [this] {
    const bool choseBefore = std::exchange(m_choseAPrecision, choosesPrecision(m_document->recipe()));
    if (m_choseAPrecision && !choseBefore && m_by == By::Operator) restore(By::Precision);
  });
  connect(&devices, &DeviceComparer::changed, this, &Colouring::changed);
  connect(&journal, &Journal::changed, this, &Colouring::changed);
  document.watch(m_importing, "Reading", "Cannot colour by this file");
  connect(&document, &Document::opened, this, [this] {
    m_importing.cancel();
    m_imported.reset();
    m_by = By::Operator;
  });
  connect(&document, &Document::modelChanged, this, [this] {
    m_scanning.cancel();
    m_sparse.clear();
    if (m_by == By::Precision) findSparseNodes();
  });
  connect(&measurer, &Measurer::changed, this, &Colouring::changed);
  connect(&measurer, &Measurer::firstMeasured, this, [this] {
    if (m_by != By::Memory && m_by != By::Change && m_by != By::Devices && !showsAccuracy(m_by) && !showsRoof(m_by))
      setBy(By::Time);
  });
}

void Colouring::setBy(By by) {
  if ((by == By::Time || showsRoof(by)) && !m_measurer->latest()) m_measurer->profile();
  if (by == By::Devices && (!m_devices->comparison() || m_devices->isStale())) m_devices->measure();
  if (showsAccuracy(by) && (!m_checker->report() || m_checker->isStale())) m_checker->check();
  if (by == By::Change && !m_journal->comparison()) {
    emit m_document->noticed(
        {.text = "Gain and loss needs two runs. Change something and profile again, or select two in the Runs panel."});
  }
  restore(by);
}

void Colouring::restore(By by) {
  m_by = by;
  if (by == By::Memory || by == By::Precision) m_planner->requirePlan();
  if (by == By::Precision) findSparseNodes();
  if (showsRoof(by)) m_explainer->require();
  emit changed();
}

void Colouring::importProfile(const std::filesystem::path& file) {
  m_importing.start(
      [file, model = m_document->model()](const Monitor&) { return fusescope::importProfile(file, model); },
      [this, name = fromPath(file.filename())](const ImportedProfile& imported) {
        m_imported = timeSeries(imported);
        setBy(By::File);
        QString text =
            name + shown(formatted(" sums to {}. {}.", formatMilliseconds(imported.profile.clusterMilliseconds()),
                                   imported.describePlacement()));
        for (const std::string& warning : imported.warnings) text += ' ' + sentence(warning) + '.';
        const bool isSure = imported.warnings.empty() && imported.unplacedMilliseconds == 0;
        emit m_document->noticed({.kind = isSure ? Notice::Kind::Done : Notice::Kind::Warning, .text = text});
      });
}

void Colouring::import(const std::filesystem::path& file) {
  if (file.extension() == ".json") {
    importProfile(file);
    return;
  }
  m_importing.start(
      [file, model = m_document->model()](const Monitor&) { return readSeries(file, model); },
      [this](ImportedSeries imported) {
        m_imported = std::move(imported.series);
        setBy(By::File);
        const std::vector<std::string>& unknown = imported.unknownNames;
        emit m_document->noticed(
            {.kind = Notice::Kind::Warning,
             .text = unknown.empty() ? QString()
                                     : shown(formatted("Left out {} naming no node, such as '{}'.",
                                                       counted(std::ssize(unknown), "row"), unknown.front()))});
      });
}

std::optional<Series> Colouring::times() const {
  const MeasurementPtr& latest = m_measurer->latest();
  if (!latest) return {};
  Series series = timeSeries(latest->profile);
  if (m_measurer->isStale()) {  // the clusters have other numbers now
    for (Series::Figure& figure : series.figures) figure.cluster = none;
  }
  return series;
}

/// Grey, as it is not of what would run now.
Overlay Colouring::lastRun() const {
  if (m_journal->log().runs.empty()) return blank(By::Time);
  const Run& run = *m_journal->log().runs.back();
  Series series{titleOn(QString("Time in run %1").arg(run.number), run.deviceUse.device), Series::Unit::Milliseconds,
                Series::Source::Measured};
  for (const MeasuredCluster& cluster : run.clusters) series.figures.push_back({cluster.milliseconds, cluster.nodes});
  return {.heat = std::move(series), .stale = true};
}

/// Only when it is asked for, as it reads weights.
void Colouring::findSparseNodes() {
  m_scanning.start([model = m_document->model()](const Monitor&) { return sparsityMarks(model); },
                   [this](std::vector<std::pair<NodePath, Mark>> marks) {
                     m_sparse = std::move(marks);
                     emit changed();
                   });
}

Overlay Colouring::precisions() const {
  const PlanPtr& plan = m_planner->plan();
  return {.stale = !m_planner->isCurrent(),
          .precisions = plan ? plan->precisions : std::vector<PrecisionDecision>(),
          .marks = m_sparse};
}

Overlay Colouring::accuracy(AccuracyFigure figure) const {
  if (!m_checker->report()) return blank(m_by);
  return {.heat = accuracyOverlay(*m_checker->report(), figure).heat, .stale = m_checker->isStale()};
}

Overlay Colouring::explained(Series (*series)(const Explanation&)) const {
  if (!m_explainer->explanation()) return blank(m_by);
  return {.heat = series(*m_explainer->explanation()), .stale = m_explainer->isStale()};
}

Overlay Colouring::overlay() const {
  Overlay overlay = colours();
  if (m_checker->report()) overlay.marks.append_range(overflowMarks(*m_checker->report(), m_checker->isStale()));
  return overlay;
}

Overlay Colouring::colours() const {
  const auto memory = [this] {
    return m_planner->plan() ? std::optional(memorySeries(*m_planner->plan())) : std::nullopt;
  };
  const bool isStale = m_measurer->isStale();
  switch (m_by) {
    case By::Operator: return {};
    case By::Time:
      if (!m_measurer->latest()) return lastRun();
      return {
          .heat = times(), .aside = memory(), .stale = isStale, .marks = fallbackMarks(m_measurer->latest()->profile)};
    case By::Memory:
      return {.heat = memory(), .aside = isStale ? std::nullopt : times(), .stale = !m_planner->isCurrent()};
    case By::Macs: return {.count = Overlay::Count::Macs};
    case By::Parameters: return {.count = Overlay::Count::Parameters};
    case By::Bytes: return {.count = Overlay::Count::Bytes};
    case By::Roof: return explained(roofSeries);
    case By::Bound: return explained(boundSeries);
    case By::Change:
      return m_journal->comparison() ? Overlay{.heat = changeSeries(*m_journal->comparison())} : blank(m_by);
    case By::Devices:
      if (!m_devices->comparison()) return blank(m_by);
      return {.heat = deviceSeries(*m_devices->comparison()), .stale = m_devices->isStale()};
    case By::Precision: return precisions();
    case By::Error: return accuracy(AccuracyFigure::Error);
    case By::AddedError: return accuracy(AccuracyFigure::AddedError);
    case By::Headroom: return accuracy(AccuracyFigure::Headroom);
    case By::File: return {.heat = m_imported};
  }
  return {};
}

}  // namespace fusescope::ui
