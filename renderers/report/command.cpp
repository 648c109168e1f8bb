// The command that measures a report's run again.

#include "optimizer/native_code.h"
#include "optimizer/options.h"
#include "profiler/runs/workspace.h"
#include "profiler/shell.h"
#include "renderers/report/report.h"

namespace fusescope {
namespace {

namespace fs = std::filesystem;

/// From the working folder if it lies in there, so that the command suits another checkout too.
std::string shortPath(const fs::path& path) {
  const fs::path whole = fs::absolute(path).lexically_normal();
  const std::string relative = whole.lexically_proximate(fs::current_path()).string();
  if (relative.starts_with("..")) return whole.string();
  return relative.starts_with('-') ? "./" + relative : relative;
}

}  // namespace

std::string commandFor(const Report& report) {
  const Run& run = *report.run;
  std::string command = "fusescope profile " + forShell(shortPath(report.file));
  for (const std::string& source : run.samples.sources) {
    const auto [input, path] = splitSource(source);
    command += " --inputs " + forShell(input + shortPath(path));
  }
  if (run.samples.current > 0) command += formatted(" --sample {}", run.samples.current + 1);
  Recipe recipe = run.recipe;
  recipe.threads = run.threads;
  Recipe stated;
  // These would fill pages, and the report offers this file.
  if (!recipe.precisions.calibration.ranges.empty() || !recipe.tuning.choices.empty()) {
    command += " --recipe " + forShell(report.file.stem().string() + ".recipe.json");
    stated = withoutNativeCode(run.recipe);
  }
  for (const OptionChange& change : changesBetween(stated, recipe)) {
    command += " --" + change.name;
    const bool isFlag = findOption(change.name)->type == Option::Type::Flag;
    if (isFlag && change.after == "true") continue;
    command += (isFlag || change.after.starts_with('-') ? "=" : " ") + forShell(change.after);
  }
  return command + formatted(" --runs {}", run.latency.runs);
}

}  // namespace fusescope
