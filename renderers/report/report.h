#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "profiler/explain/explanation.h"
#include "profiler/precision_check.h"
#include "profiler/ranking.h"
#include "profiler/runs/gains.h"
#include "profiler/runs/json_field.h"
#include "profiler/runs/run_log.h"
#include "profiler/search/search.h"

namespace fusescope {

/// All that a report says. The window and the command line each fill one in.
struct Report {
  std::filesystem::path file;
  Model model;  ///< what `file` holds
  std::shared_ptr<const NodeOutline> outline;
  RunPtr run;
  PlanPtr plan;  ///< that the run settled on
  std::vector<Decision> decisions;

  RunPtr baseline;           ///< may be null
  std::string baselineName;  ///< "run 3", or its file's
  std::string failure;       ///< of the check against the baseline
  std::vector<RunPtr> runs;  ///< the others of its workspace, or of its shape profiles; it may be among them
  std::string notes;
  std::optional<Gains> gains;
  std::optional<std::vector<PatternGain>> ranking;
  std::optional<RunComparison> devices;          ///< from compareDevices()
  std::optional<PrecisionCheck> precisionCheck;  ///< of the run's Recipe, if that chooses precisions
  std::optional<SearchResult> search;            ///< that found them
  std::optional<Explanation> explanation;
};

/// Writes HTML, Markdown, CSV or JSON, as the file's extension says, atomically. Needs no display.
void writeReport(const Report& report, const std::filesystem::path& file);
/// Throws if writeReport would not know the extension.
void requireReportFormat(const std::filesystem::path& file);
/// CSV holds only the clusters, so nothing more need be measured for it.
bool reportsGains(const std::filesystem::path& file);

std::string toHtml(const Report& report);
std::string toMarkdown(const Report& report);
std::string toCsv(const Report& report);
/// The keys that `profile --json` and a JSON report share.
Json jsonOf(const Report& report);

/// A line for a POSIX shell that measures the run again.
std::string commandFor(const Report& report);

}  // namespace fusescope
