#include "renderers/dumps.h"

#include "model/system/files.h"
#include "optimizer/rewrite/rewrite.h"
#include "optimizer/stepped_plan.h"
#include "profiler/memory/figures.h"
#include "renderers/charts/memory_chart.h"
#include "renderers/export.h"

namespace fusescope {
namespace {

/// Makes the folder if need be.
std::filesystem::path fileInDebugFolder(const Recipe& recipe, const std::string& name) {
  const std::filesystem::path folder = recipe.debugging.folder;
  makeFolder(folder);
  return folder / name;
}

void dumpViewIfAsked(const Recipe& recipe, const std::string& view, const std::function<DiagramPtr()>& draw) {
  if (!recipe.debugging.dumps.contains(view)) return;
  const DiagramPtr diagram = draw();
  Folds folds = Folds::allOpen(*diagram);
  for (ItemId item = 0; item < std::ssize(diagram->items) && view != "dfp-details"; ++item) {
    if (diagram->items[item].kind == Diagram::Kind::Cluster) folds.setOpen(*diagram, item, false);
  }
  exportPicture({diagram, folds}, fileInDebugFolder(recipe, view + ".svg"));
}

}  // namespace

void dumpModelViews(const Model& original, const Recipe& recipe) {
  dumpViewIfAsked(recipe, "original", [&] { return diagramOf(original); });
  dumpViewIfAsked(recipe, "optimized", [&] { return diagramOf(rewrite(original, recipe).model, original); });
}

void dumpPlanViews(const Plan& plan, const Model& original, const Recipe& recipe) {
  for (const char* view : {"dfp", "dfp-details"})
    dumpViewIfAsked(recipe, view, [&] { return diagramOf(plan, original); });
  if (recipe.debugging.dumps.contains("schedule")) {
    writeFile(fileInDebugFolder(recipe, "schedule.txt"), schedulesOf(plan));
  }
  if (!recipe.debugging.dumps.contains("memory")) return;
  writeFile(fileInDebugFolder(recipe, "memory.txt"), estimateAsText(plan));
  if (plan.memory) exportDrawing(memoryDrawing(plan, Theme::light()), fileInDebugFolder(recipe, "memory.svg"));
}

}  // namespace fusescope
