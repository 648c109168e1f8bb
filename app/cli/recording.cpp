#include "app/cli/recording.h"

#include "app/cli/console.h"
#include "app/cli/explanation_report.h"
#include "app/cli/fusion_report.h"
#include "app/cli/reports.h"
#include "app/cli/run_report.h"
#include "model/system/folder_lock.h"
#include "model/units.h"
#include "profiler/device_comparison.h"
#include "profiler/judge.h"
#include "profiler/runs/restoring.h"
#include "renderers/charts/roofline_chart.h"

namespace fusescope::cli {
namespace {

namespace fs = std::filesystem;

void printGains(const Gains& gains, const DeviceInfo& device) {
  Table table{"", ">Without fusion", ">With the Recipe", "Time"};
  const auto add = [&](const std::string& name, const std::optional<Gains::Pair>& pair) {
    if (pair)
      table.add({name, describe(pair->unfused), describe(pair->fused),
                 TimeChange::between(pair->unfused, pair->fused).verdict()});
  };
  add("Portable, on ONNX Runtime", gains.portable);
  add("Only on our back end" + (device.name.empty() ? "" : "," + onDevice(device.label())), gains.own);
  printHeading("Gains");
  table.print();
  if (!gains.portable) log(Level::Warning, "the portable gain was not measured: " + gains.whyNoPortable);
}

/// Whether `model` stands in for the workspace's own, which is still where it was.
bool isGuestIn(const WorkspaceState& stored, const fs::path& workspace, const fs::path& model) {
  for (const fs::path& own : {stored.model, workspace.parent_path() / stored.model.filename()}) {
    if (fs::is_regular_file(own)) return !fs::equivalent(own, model);
  }
  return false;
}

/// Adds the last run of `state` to a workspace of another export, and changes nothing else in it.
void addAsGuest(WorkspaceState& stored, const WorkspaceState& state) {
  RunLog guest{.runs = {state.log.runs.back()}};
  if (*state.outline != *stored.outline) guest.carryOver(Rematch(*state.outline, *stored.outline));
  stored.log.runs.push_back(guest.runs[0]);
}

/// Reads the file anew, as the window or another command may have written to it meanwhile. `state` becomes what it
/// holds, in the terms of the model that was measured.
void addToWorkspace(const fs::path& file, WorkspaceState& state, Run run) {
  const FolderLock lock(file);
  std::optional<WorkspaceState> stored;
  if (fs::exists(file)) {
    stored = readWorkspace(file);
    state = openWorkspace(file, state.model).state;
  }
  state.log.add(std::move(run));
  if (stored && isGuestIn(*stored, file, state.model)) {
    addAsGuest(*stored, state);
    writeWorkspace(*stored, file);
  } else {
    writeWorkspace(state, file);
  }
}

}  // namespace

std::vector<Flag> Recording::flags() {
  return {outputFlag("--report", "Writes a report: .html, .md, .csv or .json. It can be repeated."),
          outputFlag("--roofline", "Draws the clusters under the device's measured roof: .svg, .png or .pdf."),
          measureEachFlag,
          {"--compare-devices", "", "Also measures the CPU against Vulkan, cluster by cluster."},
          {"--check", "", "Compares the outputs with the original's, and exits 1 beyond the tolerance."},
          {"--no-gains", "", "Spares a report the race that measures what fusion gains."},
          {"--baseline", "FILE", "Compares with an earlier --json, a JSON report, or a workspace's baseline."},
          {"--max-regression", "PERCENT", "Exits 1 if the latency is more than this above the baseline's: 5%."},
          {"--note", "TEXT", "A note on this run, for the workspace and the report."}};
}

Recording::Recording(const Arguments& arguments, const Loaded& loaded) : m_arguments(&arguments), m_loaded(&loaded) {
  for (const std::string& file : arguments.list("--report")) requireReportFormat(file);
  if (arguments.has("--roofline")) requireDrawingFormat(arguments.text("--roofline"));
  if (arguments.has("--workspace")) requireFolderOf(arguments.text("--workspace"));
  if (arguments.workspace) {
    m_state = *arguments.workspace;
  } else {
    m_state = {.model = fs::absolute(loaded.file),
               .modelHash = hashOfPath(loaded.file),
               .recipe = arguments.recipe,
               .samples = loaded.choice};
    m_state.recipe.debugging = {};
  }
  m_state.outline = std::make_shared<const NodeOutline>(outlineOf(loaded.model));
  if (arguments.has("--baseline")) m_baseline.emplace(arguments.text("--baseline"), loaded.file, *m_state.outline);
  if (!arguments.has("--max-regression")) return;
  m_limit = regressionLimitFrom(arguments.text("--max-regression"));
  if (!m_baseline && !m_state.log.pinned())
    throw badInput("--max-regression needs --baseline, or a --workspace with a pinned run");
}

std::optional<double> Recording::checkOutputs(Worker& worker, const Job& job) const {
  if (!m_arguments->has("--check")) return std::nullopt;
  const Monitor monitor = terminalMonitor();
  const Check check = Reference(job, m_loaded->model).check(worker, worker.run(job, monitor).outputs, monitor);
  if (!check.error) throw badInput("--check: {}", check.remark);
  printLine();
  printLine(formatted("The error is {} (at most {}), against the original on {}.", formatNumber(*check.error),
                      job.recipe.tolerance, check.remark));
  return check.error;
}

Report Recording::record(Worker& worker, const Job& job, const Profile& profile) {
  constexpr std::size_t usualRows = 8;
  Recipe recipe = withNodesNamed(m_loaded->recipe, *m_state.outline);
  recipe.inputShapes = job.recipe.inputShapes;
  recipe.shaping.profiles = {};
  Run run =
      runOf(profile, std::move(recipe), job.inputs.empty() ? SampleChoice() : m_loaded->choice, m_state.modelHash);
  run.note = m_arguments->text("--note");
  run.error = checkOutputs(worker, job);

  const fs::path workspace = m_arguments->text("--workspace");
  if (workspace.empty()) {
    m_state.log.add(std::move(run));
  } else {
    addToWorkspace(workspace, m_state, std::move(run));
  }
  Report report{.file = m_loaded->file,
                .model = m_loaded->model,
                .outline = m_state.outline,
                .plan = profile.plan,
                .decisions = job.plan->decisions,
                .notes = m_state.notes};
  report.run = m_state.log.runs.back();
  report.baseline = m_baseline ? m_baseline->baselineFor(*report.run) : m_state.log.baselineFor(*report.run);
  if (report.baseline == report.run) report.baseline = nullptr;
  if (!workspace.empty()) {
    printLine();
    printLine(formatted("Kept as run {} in {}.", report.run->number, workspace.string()));
  }
  if (const double error = report.run->error.value_or(0); error > job.recipe.tolerance) {
    report.failure = formatted(
        "an output is off by {} from the original's, and {} is allowed; --tolerance sets that, and a model in 16 bits "
        "needs a wider one",
        formatNumber(error), job.recipe.tolerance);
  }
  if (m_arguments->has("--compare-devices")) {
    report.devices = compareDevices(worker, job, m_loaded->model, effortFrom(*m_arguments), terminalMonitor());
    printDevices(*report.devices, m_arguments->has("--all") ? report.devices->groups.size() : 2 * usualRows);
  }
  if (!report.baseline) return report;

  report.baselineName = m_baseline ? fs::path(m_arguments->text("--baseline")).filename().string()
                                   : formatted("run {}", report.baseline->number);
  const RunComparison comparison = compareRuns(report.baseline, report.run);
  printComparison("Against the baseline, " + report.baselineName, comparison,
                  m_arguments->has("--all") ? comparison.groups.size() : usualRows);
  if (m_limit && report.failure.empty())
    report.failure = regressionOf(*report.run, *report.baseline, *m_limit).value_or("");
  return report;
}

void Recording::addExplanation(Report& report, Worker& worker, const Job& job, const Profile& profile) const {
  const bool isAsked = m_arguments->has("--roofline") || givesAdvice(job);
  const bool isReported =
      whyNoExplanation(job).empty() && std::ranges::any_of(m_arguments->list("--report"), reportsGains);
  if (!isAsked && !isReported) return;
  report.explanation = explain(worker, job, m_loaded->model, profile, {}, terminalMonitor());
  if (isAsked) printExplanation(*report.explanation, report.run->recipe);
  if (!m_arguments->has("--roofline")) return;
  exportDrawing(rooflineChart(report.explanation->roofline, usualRooflineSize, Theme::light()).drawing,
                m_arguments->text("--roofline"));
  printLine();
  printLine("Wrote " + m_arguments->text("--roofline"));
}

void Recording::addMeasurements(Report& report, Worker& worker, const Job& job, const Profile& profile) const {
  addExplanation(report, worker, job, profile);
  const std::vector<std::string> files = m_arguments->list("--report");
  const Effort each = effortOfRacer(*m_arguments);
  if (m_arguments->has("--measure-each")) {
    report.ranking = rankPatterns(worker, job, m_loaded->model, each, terminalMonitor());
    printRanking(*report.ranking);
  }
  if (!m_arguments->has("--no-gains") && std::ranges::any_of(files, reportsGains)) {
    report.gains = measureGains(worker, job, m_loaded->model, each, terminalMonitor());
    printGains(*report.gains, report.run->deviceUse.device);
  }
  if (std::ranges::any_of(files, reportsGains))
    report.precisionCheck = checkPrecisions(worker, job, m_loaded->model, terminalMonitor());
}

void Recording::write(Report& report, Worker& worker, const Job& job, const Profile& profile) const {
  try {
    addMeasurements(report, worker, job, profile);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::LostLink) throw;
    report.failure = error.what();
  }
  const std::vector<std::string> files = m_arguments->list("--report");
  report.runs = m_state.log.runs;
  for (RunPtr& run : report.runs) {
    if (run->number == report.run->number) run = report.run;
  }
  if (!files.empty()) printLine();
  for (const std::string& file : files) {
    writeReport(report, file);
    printLine("Wrote " + file);
  }
}

}  // namespace fusescope::cli
