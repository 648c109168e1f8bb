#include "app/cli/console.h"
#include "app/cli/reports.h"
#include "app/cli/run_report.h"
#include "model/system/folder_lock.h"
#include "model/units.h"
#include "optimizer/option_values.h"
#include "profiler/runs/restoring.h"

namespace fusescope::cli {
namespace {

/// "3", "#3" or "last"
RunPtr runNamed(const RunLog& log, std::string_view text, std::string_view flag) {
  try {
    text = spelling::trimmed(text);
    if (spelling::normalized(text) == "last" && !log.runs.empty()) return log.runs.back();
    return log.at(static_cast<int>(spelling::integerFrom(text.substr(text.starts_with('#') ? 1 : 0), 0, INT32_MAX)));
  } catch (const Error& error) {
    throw badInput("{}: {}", flag, error.what());
  }
}

void restore(WorkspaceState& state, const Run& run) {
  std::vector<std::string> remarks;
  state.recipe = recipeForExport(run, state.modelHash, *state.outline, remarks);
  state.samples = run.samples;
  for (const std::string& remark : remarks) log(Level::Warning, remark);
}

/// Returns whether there is anything to write.
bool change(WorkspaceState& state, const Arguments& arguments) {
  const auto runOfFlag = [&](std::string_view flag) { return runNamed(state.log, arguments.text(flag), flag); };
  if (arguments.has("--run") && !arguments.has("--note"))
    throw badInput("--run says which run --note is for; give both");
  if (arguments.has("--unpin")) state.log.unpin();
  if (arguments.has("--pin")) state.log.pin(runOfFlag("--pin")->number);
  if (arguments.has("--restore")) restore(state, *runOfFlag("--restore"));
  if (arguments.has("--set-notes")) state.notes = arguments.text("--set-notes");
  if (arguments.has("--run")) {
    Run run = *runOfFlag("--run");
    run.note = arguments.text("--note");
    state.log.replace(std::move(run));
  } else {
    for (const std::string& line : arguments.list("--note"))
      state.notes += (state.notes.empty() || state.notes.ends_with('\n') ? "" : "\n") + line;
  }
  for (const std::string& name : arguments.list("--remove"))
    state.log.remove(runNamed(state.log, name, "--remove")->number);
  return std::ranges::any_of(std::array{"--pin", "--unpin", "--restore", "--set-notes", "--note", "--remove"},
                             [&](const char* flag) { return arguments.has(flag); });
}

void printRuns(const WorkspaceState& state) {
  Table table{">#", "Measured", ">Latency", "Against the baseline", ">Peak memory", "On", "Shapes", "Choices", "Notes"};
  for (const RunPtr& run : state.log.runs) {
    const RunPtr baseline = state.log.baselineFor(*run);
    std::string verdict;
    if (baseline == run) {
      verdict = state.log.pinned() ? "pinned" : "the first";
    } else if (baseline && (state.log.pinned() || !run->machine.isForeign())) {
      verdict =
          formatted("{} (run {})", TimeChange::between(baseline->latency, run->latency).verdict(), baseline->number);
    }
    std::vector<std::string> labels = labelsOf(*run, state.modelHash);
    if (!run->note.empty()) labels.push_back(run->note);
    table.add({std::to_string(run->number), run->time, describe(run->latency), verdict,
               run->activationBytes ? formatBytes(static_cast<double>(*run->activationBytes)) : "", run->device(),
               elided(run->shapes(), 32), elided(describeChoices(*run), 48), joined(labels, "; ", std::identity())});
  }
  printHeading(formatted("{}  {}", state.model.filename().string(), counted(std::ssize(state.log.runs), "run")));
  if (!state.log.runs.empty()) table.print();
  if (state.notes.empty()) return;
  printHeading("Notes");
  for (const auto line : std::views::split(state.notes, '\n')) printLine("  " + std::string(std::string_view(line)));
}

Json compare(const RunLog& log, const Arguments& arguments) {
  constexpr std::size_t usualRows = 15;
  const std::string names = arguments.text("--compare");
  const std::size_t comma = names.find(',');
  const RunPtr after = runNamed(log, names.substr(comma + 1), "--compare");
  const RunPtr before =
      comma == std::string::npos ? log.baselineFor(*after) : runNamed(log, names.substr(0, comma), "--compare");
  if (!before)
    throw badInput("--compare: run {} has no baseline on this machine; pin one, or name two runs", after->number);
  const RunComparison comparison = compareRuns(before, after);
  printComparison(formatted("Run {} against run {}", after->number, before->number), comparison,
                  arguments.has("--all") ? comparison.groups.size() : usualRows);
  Json result{{"before", before->number}, {"after", after->number}};
  result.update(jsonOf(comparison));
  return result;
}

Json workOnRuns(const Arguments& arguments) {
  const std::filesystem::path file = arguments.text("WORKSPACE");
  std::optional<FolderLock> lock(std::in_place, file);
  WorkspaceState state = readWorkspace(file);
  // A Recipe is restored for the model as it is now, which may have been exported again.
  if (arguments.has("--restore") && std::filesystem::is_regular_file(state.model)) state = openWorkspace(file).state;
  const bool isChanged = change(state, arguments);
  if (!isChanged) lock.reset();
  const RunPtr pinned = state.log.pinned();
  Json result{{"model", state.model.string()},
              {"recipe", jsonOf(state.recipe)},
              {"notes", state.notes},
              {"pinned", pinned ? Json(pinned->number) : Json()},
              {"runs", Json::array()}};
  for (const RunPtr& run : state.log.runs)
    result["runs"].emplace_back(jsonOf(*run, state.outline.get()))["foreign"] = run->machine.isForeign();
  if (arguments.has("--compare")) {
    result["comparison"] = compare(state.log, arguments);
  } else {
    printRuns(state);
  }
  if (isChanged) writeWorkspace(state, file);
  if (arguments.has("--restore")) printHeading("The workspace now has that run's Recipe and samples.");
  return result;
}

}  // namespace

Command runsCommand() {
  return {"runs",
          "Lists, pins, restores and compares the runs in a workspace, and takes notes.",
          {{"WORKSPACE", "", "A file that the window or `profile --workspace` wrote.", true},
           {"--pin", "RUN", "Makes this run the baseline on this machine. RUN is a number, or `last`."},
           {"--unpin", "", "Goes back to the first run with the same shapes as the baseline."},
           {"--restore", "RUN", "Makes this run's Recipe and samples the workspace's."},
           {"--compare", "[BEFORE,]AFTER", "Compares two runs, or one with its baseline, cluster by cluster."},
           {"--all", "", "Lists every cluster in a comparison, and not only those that changed most."},
           {"--note", "TEXT", "Adds a line to the notes or, with --run, sets that run's note."},
           {"--run", "RUN", "The run that --note is for."},
           {"--set-notes", "TEXT", "Replaces the notes."},
           {"--remove", "RUN", "Removes this run. It can be repeated."},
           jsonFlag},
          workOnRuns,
          false};
}

}  // namespace fusescope::cli
