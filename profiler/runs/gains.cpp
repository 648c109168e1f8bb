#include "profiler/runs/gains.h"

#include "optimizer/precision/retyping.h"

namespace fusescope {
namespace {

Recipe unfused(Recipe recipe) {
  recipe.fusionOff = {"all"};
  recipe.fusionOn = {};
  recipe.fusionOffAt = {};
  recipe.boundaries = {};
  recipe.opset = 0;
  recipe.target = Recipe().target;
  return recipe;
}

Recipe onOnnxRuntime(Recipe recipe) {
  recipe.running = {.backend = "onnxruntime",
                    .providers = recipe.running.providers,
                    .customOps = recipe.running.customOps,
                    .remote = recipe.running.remote};
  return recipe;
}

/// `own` is empty, or two Jobs for our back end.
Gains raceForGains(Worker& worker, const Job& job, const Model& model, const std::vector<Job>& own,
                   const Effort& effort, const Monitor& monitor) {
  Gains gains;
  std::vector<Timing> timings;
  try {
    std::vector<Job> all = own;
    for (const Recipe& recipe : {withoutPrecision(unfused(job.recipe)), job.recipe})
      all.push_back(makeJob(job.file, model, onOnnxRuntime(recipe), job.inputs, monitor.stop));
    timings = worker.race(all, effort, monitor);
    gains.portable = {timings.at(own.size()), timings.at(own.size() + 1)};
  } catch (const Error& error) {
    if (error.isInterruption()) throw;
    gains.whyNoPortable = error.what();
    timings = worker.race(own, effort, monitor);
  }
  if (!own.empty()) gains.own = {timings.at(0), timings.at(1)};
  return gains;
}

}  // namespace

Gains measureGains(Worker& worker, const Job& job, const Model& model, const Effort& effort, const Monitor& monitor) {
  if (job.recipe.running.backend == "onnxruntime") return measurePortableGain(worker, job, model, effort, monitor);
  const std::vector own{makeJob(job.file, model, unfused(job.recipe), job.inputs, monitor.stop), job};
  return raceForGains(worker, job, model, own, effort, monitor);
}

Gains measurePortableGain(Worker& worker, const Job& job, const Model& model, const Effort& effort,
                          const Monitor& monitor) {
  return raceForGains(worker, job, model, {}, effort, monitor);
}

}  // namespace fusescope
