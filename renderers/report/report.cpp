#include "renderers/report/report.h"

#include <nlohmann/json.hpp>

#include "model/paths.h"
#include "model/system/files.h"
#include "profiler/device_comparison.h"
#include "profiler/memory/memory_json.h"
#include "profiler/runs/run_json.h"
#include "renderers/report/phase_section.h"

namespace fusescope {
namespace {

namespace fs = std::filesystem;

using ReportWriter = std::string (*)(const Report&);

std::string toJsonReport(const Report& report) {
  Json document{{"version", 1}, {"command", "profile"}};
  document.update(jsonOf(report));
  return textOf(document, 2) + "\n";
}

ReportWriter reportWriterFor(const fs::path& file) {
  const std::string extension = extensionOf(file);
  if (extension == ".html" || extension == ".htm") return toHtml;
  if (extension == ".md" || extension == ".markdown") return toMarkdown;
  if (extension == ".csv") return toCsv;
  if (extension == ".json") return toJsonReport;
  throw badInput("'{}': a report's name must end in .html, .md, .csv or .json", file.string());
}

}  // namespace

void requireReportFormat(const fs::path& file) { reportWriterFor(file); }

bool reportsGains(const fs::path& file) { return reportWriterFor(file) != toCsv; }

void writeReport(const Report& report, const fs::path& file) { writeFile(file, reportWriterFor(file)(report)); }

Json jsonOf(const Report& report) {
  Json result{{"model", report.file.string()}};
  result.update(jsonOf(*report.run, report.outline.get()));
  report::addPhases(report, result);
  result["decisions"] = jsonOf(report.decisions, *report.outline);
  result["memory"] = report.plan ? jsonOfMemory(*report.plan, MemoryTaken::of(*report.run)) : Json();
  result["notes"] = report.notes;
  result["reproduce"] = commandFor(report);
  if (report.baseline) {
    result["baseline"] = {{"name", report.baselineName}};
    result["baseline"].update(jsonOf(compareRuns(report.baseline, report.run)));
  }
  if (report.gains)
    result["gains"] = {{"portable", jsonOf(report.gains->portable)}, {"own", jsonOf(report.gains->own)}};
  if (report.ranking) result["ranking"] = jsonOf(*report.ranking);
  if (report.devices) result["device_comparison"] = jsonOfDevices(*report.devices);
  if (report.explanation) result.update(jsonOf(*report.explanation, report.run->recipe));
  if (!report.failure.empty()) result["failure"] = report.failure;
  return result;
}

}  // namespace fusescope
