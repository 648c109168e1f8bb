#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "profiler/accuracy/sample_set.h"
#include "profiler/worker.h"

// A model's inner tensors do not fit into memory together, so they are fetched a window of them at a time. All samples
// go through one window before the next, as each window is compiled anew.

namespace fusescope {

/// Gives these tensors of one sample's run.
using Fetch = std::function<std::vector<Tensor>(std::span<const std::string> tensors, std::size_t sample)>;

/// From strict runs of the model. The worker and the samples must outlive it.
Fetch fetchingFrom(Worker& worker, Model model, Recipe recipe, const SampleSet& samples, std::stop_token stop);

/// The Recipe of a run that others are held against: on the CPU, with exact functions and wide sums.
Recipe referenceRecipeOf(const Recipe& recipe);

/// A stretch of a list of tensors.
struct TensorWindow {
  std::size_t first = 0;
  std::size_t count = 0;

  [[nodiscard]] auto of(auto& list) const { return std::span(list).subspan(first, count); }
};

/// Each has at most `mostBytes` as float32 in a run on `inputs`, or else one tensor. One whose shape depends on the
/// data counts as the largest of the others.
std::vector<TensorWindow> windowsOver(std::span<const std::string> tensors, const Model& model,
                                      std::span<const Tensor> inputs, std::int64_t mostBytes);

/// Calls `visit` for each sample of each window in turn, and reports that as the progress of `stage`.
void visitWindows(std::span<const TensorWindow> windows, std::size_t samples, const std::string& stage,
                  const Monitor& monitor, const std::function<void(const TensorWindow&, std::size_t sample)>& visit);

}  // namespace fusescope
