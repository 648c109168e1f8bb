#include "profiler/worker/library_compiler.h"

#include "backends/cpu/shipping/library_parts.h"
#include "model/onnx_file.h"
#include "optimizer/rewrite/weight_cache.h"
#include "optimizer/shipping.h"

namespace fusescope {

void compileLibrary(const protocol::Request& request, const CompileOptions& options) {
  const protocol::Task& first = request.tasks[0];
  const Model model = readModel(first.file);
  WeightCache weights;
  std::vector<PlanPtr> plans;
  for (const protocol::Task& task : request.tasks) {
    plans.push_back(makePlan(model, task.recipe, shippingTargetOf(task.recipe), {}, &weights));
    task.requirePlan(*plans.back());
  }
  cpu::writeLibraryParts(plans, first.recipe.shipping, options, request.libraryName, request.libraryFolder);
}

}  // namespace fusescope
