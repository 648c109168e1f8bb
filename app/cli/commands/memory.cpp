#include "app/cli/console.h"
#include "app/cli/loading.h"
#include "app/cli/memory_report.h"
#include "app/cli/reports.h"
#include "profiler/memory/budget.h"
#include "profiler/memory/memory_json.h"
#include "renderers/charts/memory_chart.h"
#include "renderers/charts/tradeoff_chart.h"

namespace fusescope::cli {
namespace {

void writePicture(const Drawing& drawing, const std::string& file) {
  exportDrawing(drawing, file);
  printLine();
  printLine("Wrote " + file);
}

Json explainMemory(const Arguments& arguments) {
  constexpr std::size_t usualRows = 10;
  for (const char* flag : {"--output", "--chart"}) {
    if (arguments.has(flag)) requireDrawingFormat(arguments.text(flag));
  }
  const Effort each = effortOfRacer(arguments);
  Loaded loaded = load(arguments);
  loaded.suggestMissingShapes();
  const Job job = planned(loaded, loaded.firstSample());
  const MemoryMap& map = memoryMapOf(*job.plan);
  const bool fits = map.shortfall.empty();

  Worker worker;
  MemoryTaken taken;
  if (fits && arguments.has("--measure")) taken = MemoryTaken::of(worker.profile(job, {.runs = 3}, terminalMonitor()));
  printHeading(formatted("{}  {}", loaded.file.string(), describe(job.recipe.inputShapes)));
  printMemory(*job.plan, taken, arguments.has("--all") ? map.blocks.size() : usualRows);
  Json result{{"model", loaded.file.string()},
              {"input_shapes", job.recipe.inputShapes},
              {"threads", job.plan->target.threads},
              {"memory", jsonOfMemory(*job.plan, taken)}};
  if (arguments.has("--all")) {
    for (const MemoryMap::Block& block : map.blocks) result["blocks"].push_back(jsonOf(block));
  }
  if (arguments.has("--output")) writePicture(memoryDrawing(*job.plan, Theme::light()), arguments.text("--output"));

  if (fits && arguments.has("--costs")) {
    const SwitchCosts costs = measureSwitchCosts(worker, job, loaded.model, each, terminalMonitor());
    printSwitchCosts(costs);
    result["costs"] = jsonOf(costs);
  }
  if (arguments.has("--tradeoff") || arguments.has("--chart")) {
    const Tradeoff tradeoff = measureTradeoff(worker, job, loaded.model, each, terminalMonitor());
    printTradeoff(tradeoff);
    result["tradeoff"] = jsonOf(tradeoff);
    if (arguments.has("--chart"))
      writePicture(tradeoffChart(tradeoff, usualTradeoffSize, Theme::light()).drawing, arguments.text("--chart"));
  }
  if (!fits) result["failure"] = map.shortfall;
  return result;
}

}  // namespace

Command memoryCommand() {
  return {"memory",
          "Shows what makes the peak, and whether the model fits into a memory budget.",
          {modelFlag,
           outputFlag("-o,--output", "Draws the memory map: .svg, .png or .pdf."),
           {"--all", "", "Lists all that is alive at the peak, and in the JSON every block."},
           {"--measure", "", "Runs the model, to say how much memory the worker really takes."},
           {"--costs", "", "Flips each memory switch, and measures what it does to the peak and to the latency."},
           {"--tradeoff", "", "Measures the latency under ever smaller budgets, down to the least that fits."},
           outputFlag("--chart", "Draws that trade-off: .svg, .png or .pdf."),
           runsFlag},
          explainMemory};
}

}  // namespace fusescope::cli
