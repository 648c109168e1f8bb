#include "profiler/runs/gains.h"

namespace fusescope {
namespace {

Recipe unfused(Recipe recipe) {
  recipe.fusionOff = {"all"};
  recipe.fusionOn = {};
  recipe.fusionOffAt = {};
  recipe.boundaries = {};
  recipe.opset = 0;
  return recipe;
}

Recipe onOnnxRuntime(Recipe recipe) {
  recipe.running = {
      .backend = "onnxruntime", .providers = recipe.running.providers, .customOps = recipe.running.customOps};
  return recipe;
}

}  // namespace

Gains measureGains(Worker& worker, const Job& job, const Model& model, const Effort& effort, const Monitor& monitor) {
  const auto jobFor = [&](Recipe recipe) {
    return makeJob(job.file, model, std::move(recipe), job.inputs, monitor.stop);
  };
  std::vector<Job> own;
  if (job.recipe.running.backend != "onnxruntime") own = {jobFor(unfused(job.recipe)), job};

  Gains gains;
  std::vector<Timing> timings;
  try {
    std::vector<Job> all = own;
    all.push_back(jobFor(onOnnxRuntime(unfused(job.recipe))));
    all.push_back(jobFor(onOnnxRuntime(job.recipe)));
    timings = worker.race(all, effort, monitor);
    gains.portable = {timings.at(own.size()), timings.at(own.size() + 1)};
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::Cancelled) throw;
    gains.whyNoPortable = error.what();
    if (!own.empty()) timings = worker.race(own, effort, monitor);
  }
  if (!own.empty()) gains.own = {timings.at(0), timings.at(1)};
  return gains;
}

}  // namespace fusescope
