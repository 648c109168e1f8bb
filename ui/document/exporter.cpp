#include "ui/document/exporter.h"

#include "model/units.h"
#include "profiler/export.h"
#include "profiler/tensor_output.h"
#include "renderers/charts/timeline_chart.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

Exporter::Exporter(Document& document) : m_document(&document) {
  document.watch(m_writing, "Exporting", "Nothing was written");
  connect(&m_writing, &JobSlot::busyChanged, this, &Exporter::startNext, Qt::QueuedConnection);
  connect(&document.activities(), &Activities::cancelled, this, [this] { m_waiting.clear(); });
}

void Exporter::exportModel(const std::filesystem::path& file) {
  ExportRequest request{
      .source = m_document->file(), .model = m_document->source(), .recipe = m_document->recipe(), .destination = file};
  for (const Sample& sample : m_document->samples()) request.samples.push_back(sample.inputs);
  write(file, [request, &worker = m_document->worker()](const Monitor& monitor) {
    const ExportResult result = fusescope::exportModel(worker, request, monitor);
    std::string summary = formatted(": {}, from {}", counted(static_cast<std::int64_t>(result.nodesAfter), "node"),
                                    formatInteger(static_cast<std::int64_t>(result.nodesBefore)));
    if (const auto& check = result.verification) {
      summary += formatted(". Verified by {}, with a relative error of {}", check->judge, formatNumber(check->error));
    }
    return summary;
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
    if (reportsGains(file)) whole.gains = measureGains(worker, job, report.model, {}, monitor);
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

void Exporter::saveRecipe(const std::filesystem::path& file) {
  write(file, [recipe = m_document->recipeForRun(), file](const Monitor&) {
    writeRecipe(recipe, file);
    return std::string();
  });
}

void Exporter::write(const std::filesystem::path& file, std::function<std::string(const Monitor&)> write) {
  m_waiting.emplace_back([file, write = std::move(write)](const Monitor& monitor) {
    return shown(formatted("Wrote {}{}.", file.filename().string(), write(monitor)));
  });
  startNext();
}

void Exporter::startNext() {
  if (m_writing.isBusy() || m_waiting.empty()) return;
  m_writing.start(m_waiting.front(),
                  [this](const QString& text) { emit m_document->noticed({Notice::Kind::Done, text}); });
  m_waiting.pop_front();
}

}  // namespace fusescope::ui
