#include "ui/document/exporter.h"

#include "optimizer/fusion/switch_file.h"
#include "profiler/accuracy/calibration.h"
#include "profiler/shipping/library.h"
#include "profiler/tensor_output.h"
#include "renderers/charts/timeline_chart.h"
#include "ui/document/export_notices.h"
#include "ui/document/fusion_choices.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

namespace {

/// Plans a kept run again. The report gets the Plan, and so a graph, only if it has the clusters that were measured.
void addPlan(Report& report, Recipe recipe, const std::stop_token& stop) {
  recipe.threads = report.run->threads;
  const PlanPtr plan = makeJob(report.file, report.model, std::move(recipe), {}, stop).plan;
  report.decisions = plan->decisions;
  if (std::ranges::equal(plan->clusters, report.run->clusters, {}, &Cluster::origins, &MeasuredCluster::nodes))
    report.plan = plan;
}

void addExplanation(Report& report, Worker& worker, const Job& job, const Monitor& monitor) {
  if (report.explanation || !whyNoExplanation(job).empty()) return;
  Profile profile{.plan = report.plan};
  for (const MeasuredCluster& cluster : report.run->clusters)
    profile.clusters.push_back({cluster.milliseconds, cluster.backend});
  report.explanation = explain(worker, job, report.model, profile, {}, monitor);
}

}  // namespace

Exporter::Exporter(Document& document, Checker& checker, Searcher& searcher)
    : m_document(&document), m_checker(&checker), m_searcher(&searcher) {
  document.watch(m_writing, "Exporting", "Nothing was written");
  connect(&m_writing, &JobSlot::busyChanged, this, &Exporter::startNext, Qt::QueuedConnection);
  connect(&document.activities(), &Activities::cancelled, this, [this] { m_waiting.clear(); });
}

void Exporter::exportModel(const std::filesystem::path& file, const RewriteTrial& trial) {
  ExportRequest request{.source = m_document->file(),
                        .model = m_document->source(),
                        .recipe = m_document->recipe(),
                        .destination = file,
                        .effort = Effort(),
                        .trial = trial,
                        .golden = m_checker->files().golden};
  for (const Sample& sample : m_document->samples()) request.samples.push_back(sample.inputs);

  enqueue([this, request, &worker = m_document->worker()](const Monitor& monitor) {
    const ExportResult result = fusescope::exportModel(worker, request, monitor);
    return result.fault ? noticeOfFault(*result.fault, request) : noticeOfExport(result, request.destination);
  });
}

/// On the job's thread, so only its action touches the Document.
Notice Exporter::noticeOfFault(const ExportFault& fault, const ExportRequest& request) {
  Notice notice{Notice::Kind::Error, shown(formatted("Nothing was written, as {}.", fault.describe()))};
  if (fault.isOfPrecision) {
    notice.actionText = "Search for a better mix";
    notice.action = [this] { m_searcher->search(m_checker->files().golden); };
  }
  if (!fault.culprit || fault.culprit->nodes.empty()) return notice;
  notice.actionText = "Switch it off and export";
  notice.action = [this, culprit = *fault.culprit, request] {
    if (m_document->source().graph != request.model.graph) return;  // another model is open by now
    m_document->select({.nodes = culprit.nodes});
    switchAt(*m_document, culprit.rule, std::span(culprit.nodes).first(1), false);
    exportModel(request.destination, request.trial);
  };
  return notice;
}

void Exporter::exportLibrary(const std::filesystem::path& folder, const std::string& name, const Shipping& shipping) {
  LibraryRequest request{m_document->file(), m_document->source(), m_document->recipeForRun(), {}, folder, name};
  request.recipe.shipping = shipping;
  if (const Sample* sample = m_document->sample()) request.samples = {*sample};
  enqueue([request, samples = m_document->sampleSet(), &worker = m_document->worker()](const Monitor& monitor) {
    LibraryRequest calibrated = request;
    calibrated.recipe = calibrateMissing(worker, request.model, request.recipe, samples, monitor);
    return noticeOfLibrary(buildLibrary(worker, calibrated, monitor), request.folder);
  });
}

void Exporter::exportPicture(const Picture& picture, const std::filesystem::path& file) {
  write(file, [picture, file](const Monitor&) {
    fusescope::exportPicture(picture, file);
    return std::string();
  });
}

void Exporter::exportDrawing(const Drawing& drawing, const std::filesystem::path& file) {
  write(file, [drawing, file](const Monitor&) {
    fusescope::exportDrawing(drawing, file);
    return std::string();
  });
}

void Exporter::exportTensor(const NamedTensor& named, const std::filesystem::path& file, const std::string& format) {
  write(file, [named, file, format](const Monitor&) {
    saveTensor(named, file, format);
    return std::string();
  });
}

void Exporter::exportReport(const Report& report, const Job& job, const std::filesystem::path& file) {
  write(file, [report, job, file, &worker = m_document->worker()](const Monitor& monitor) {
    Report whole = report;
    if (!job.plan) addPlan(whole, job.recipe, monitor.stop);
    if (job.plan && reportsGains(file)) {
      addExplanation(whole, worker, job, monitor);
      whole.gains = measureGains(worker, job, report.model, {}, monitor);
      whole.precisionCheck = checkPrecisions(worker, job, report.model, monitor);
    }
    writeReport(whole, file);
    return formatted(", on run {}", report.run->number);
  });
}

void Exporter::exportTrace(const Profile& profile, const std::filesystem::path& file) {
  write(file, [profile, file](const Monitor&) {
    exportTimeline(Timeline(profile), file);
    return std::string();
  });
}

void Exporter::saveOutputs(const Examination& examination, const std::filesystem::path& file, bool everyTensor) {
  write(file, [examination, file, everyTensor, &worker = m_document->worker()](const Monitor& monitor) {
    Examiner examiner(worker, examination, monitor.stop);
    examiner.saveOutputs(examiner.calibrated(examination.recipe, monitor), file, everyTensor, monitor);
    return std::string();
  });
}

void Exporter::saveSwitchFile(const std::filesystem::path& file) {
  write(file, [recipe = m_document->recipe(), file](const Monitor&) {
    writeSwitchFile(recipe, file);
    return std::string(recipe.fusionOffAt.empty() ? "" : ". Choices at single places are kept only in a Recipe");
  });
}

void Exporter::saveRecipe(const std::filesystem::path& file) {
  write(file, [recipe = m_document->recipeForRun(), file](const Monitor&) {
    writeRecipe(recipe, file);
    return std::string();
  });
}

void Exporter::write(const std::filesystem::path& file, std::function<std::string(const Monitor&)> write) {
  enqueue([file, write = std::move(write)](const Monitor& monitor) {
    return Notice{Notice::Kind::Done, shown(formatted("Wrote {}{}.", file.filename().string(), write(monitor)))};
  });
}

void Exporter::enqueue(std::function<Notice(const Monitor&)> work) {
  m_waiting.push_back(std::move(work));
  startNext();
}

void Exporter::startNext() {
  if (m_writing.isBusy() || m_waiting.empty()) return;
  m_writing.start(m_waiting.front(), [this](const Notice& notice) { emit m_document->noticed(notice); });
  m_waiting.pop_front();
}

}  // namespace fusescope::ui
