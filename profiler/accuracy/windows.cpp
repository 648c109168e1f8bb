#include "profiler/accuracy/windows.h"

#include <algorithm>

#include "model/inference.h"
#include "profiler/accuracy/strict_run.h"
#include "profiler/inputs.h"

namespace fusescope {

Fetch fetchingFrom(Worker& worker, Model model, Recipe recipe, const SampleSet& samples, std::stop_token stop) {
  return [&worker, &samples, model = std::move(model), recipe = std::move(recipe), stop = std::move(stop),
          last = std::vector<std::string>(),
          run = std::shared_ptr<StrictRun>()](std::span<const std::string> tensors, std::size_t sample) mutable {
    if (tensors.empty()) return std::vector<Tensor>();
    if (!run || !std::ranges::equal(tensors, last)) {
      run.reset();  // and with it its file, before the next is written
      run = std::make_shared<StrictRun>(worker, model, recipe, tensors);
      last.assign_range(tensors);
    }
    return run->run(samples.at(sample), stop);
  };
}

Recipe referenceRecipeOf(const Recipe& recipe) {
  return {.threads = recipe.threads,
          .running = {.noFallback = recipe.running.noFallback, .customOps = recipe.running.customOps}};
}

std::vector<TensorWindow> windowsOver(std::span<const std::string> tensors, const Model& model,
                                      std::span<const Tensor> inputs, std::int64_t mostBytes) {
  const Model specialized = specialize(model, resolveShapes(model, {}, inputs));
  std::map<std::string_view, std::int64_t> known;
  std::int64_t largest = 0;
  for (const Value& value : specialized.graph->values) {
    const std::optional<Extents> extents = value.type.extents();
    if (!extents || value.weight) continue;
    known[value.name] = byteSize(ElementType::Float32, elementCount(*extents));
    largest = std::max(largest, known[value.name]);
  }

  std::vector<TensorWindow> windows;
  std::int64_t taken = 0;
  for (std::size_t place = 0; place < tensors.size(); ++place) {
    const std::int64_t bytes = known.contains(tensors[place]) ? known.at(tensors[place]) : largest;
    if (windows.empty() || taken + bytes > mostBytes) {
      windows.push_back({.first = place});
      taken = 0;
    }
    ++windows.back().count;
    taken += bytes;
  }
  return windows;
}

void visitWindows(std::span<const TensorWindow> windows, std::size_t samples, const std::string& stage,
                  const Monitor& monitor, const std::function<void(const TensorWindow&, std::size_t sample)>& visit) {
  for (std::size_t done = 0; const TensorWindow& window : windows) {
    for (std::size_t sample = 0; sample < samples; ++sample) {
      throwIfCancelled(monitor.stop);
      monitor.report({stage, done++, windows.size() * samples});
      visit(window, sample);
    }
  }
}

}  // namespace fusescope
