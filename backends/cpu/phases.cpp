#include "backends/cpu/phases.h"

#include <algorithm>

#include "optimizer/dfp/bands.h"

namespace fusescope::cpu {
namespace {

void addPatches(const PatchRun& run, std::vector<Phase>& phases) {
  for (const PatchRun::Patch& patch : run.patches) {
    if (std::ranges::any_of(patch.slides, [](const PatchRun::Slide& slide) { return slide.keptBytes > 0; }))
      phases.push_back({Phase::Kind::Slides, run.firstKernel, 0, std::ssize(patch.slides), &run, &patch});
    for (int kernel = run.firstKernel; const kernel::Interval tasks : patch.tasks) {
      if (tasks.size() > 0) phases.push_back({Phase::Kind::Tasks, kernel, tasks.first, tasks.size(), &run, &patch});
      ++kernel;
    }
  }
}

}  // namespace

Phases::Phases(const Schedule& schedule) {
  for (const KernelSpan span : schedule.spans()) {
    before.resize(span.last + 1, all.size());
    const Kernel& launch = schedule.kernels[span.first];
    if (const Pipeline* pipeline = schedule.pipelineOf(span.first)) {
      all.push_back({.kind = Phase::Kind::Strips, .kernel = span.last, .tasks = std::ssize(pipeline->strips)});
    } else if (const PatchRun* run = schedule.patchRunOf(span.first)) {
      addPatches(*run, all);
    } else {
      all.push_back({.kernel = span.first, .tasks = dfp::hasTasks(launch) ? launch.tasks : 0});
    }
  }
  before.push_back(all.size());
}

}  // namespace fusescope::cpu
