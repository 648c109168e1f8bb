#include "profiler/accuracy/calibration.h"

#include <algorithm>
#include <ranges>

#include "optimizer/node_choices.h"
#include "optimizer/precision/channel_means.h"
#include "optimizer/precision/retyping.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/accuracy/range_finder.h"
#include "profiler/accuracy/reals.h"
#include "profiler/accuracy/windows.h"

namespace fusescope {
namespace {

/// What is learned of one tensor from the samples.
struct Observer {
  RangeFinder finder;
  std::optional<int> channelAxis;  ///< if the means of its channels are wanted
  ChannelMeans means;

  void add(const Tensor& tensor) {
    std::vector<double> values = Reals(tensor).values;
    if (channelAxis) means.add(std::vector<float>(values.begin(), values.end()), tensor.extents(), *channelAxis);
    finder.add(std::move(values));
  }

  [[nodiscard]] ValueRange range(const Calibration& calibration) const {
    ValueRange found = finder.range(calibration);
    found.means = means.letters();
    return found;
  }
};

}  // namespace

bool mayNeedCalibration(const Recipe& recipe) {
  const Layered& types = recipe.precisions.types;
  return recipe.precisions.scales != "dynamic" &&
         (types.all == "int8" || std::ranges::contains(types.byType | std::views::values, "int8") ||
          std::ranges::contains(types.byNode | std::views::keys, "int8"));
}

Recipe calibrateMissing(Worker& worker, const Model& original, Recipe recipe, const SampleSet& samples,
                        const Monitor& monitor) {
  if (!mayNeedCalibration(recipe)) return recipe;
  const Model base = rewriteForExport(original, withoutPrecision(recipe), monitor.stop).model;
  return calibrateMissing(worker, original, base, std::move(recipe), samples, usualWindowBytes, monitor);
}

Recipe calibrateMissing(Worker& worker, const Model& original, const Model& base, Recipe recipe,
                        const SampleSet& samples, std::int64_t windowBytes, const Monitor& monitor) {
  if (!mayNeedCalibration(recipe)) return recipe;
  Calibration& calibration = recipe.precisions.calibration;
  const Retyped retyped = retype(base, original, withNodesLocated(recipe, original));
  std::vector<std::string> missing = retyped.rangesWanted;
  std::erase_if(missing, [&](const std::string& tensor) { return calibration.ranges.contains(tensor); });
  if (missing.empty()) return recipe;

  const SampleSet used = calibration.sources.empty() ? samples.orGenerated(base, recipe)
                                                     : SampleSet::inFiles(calibration.sources, base, recipe);
  const int real = used.isGenerated() ? 0 : static_cast<int>(used.size());
  calibration.samples = calibration.ranges.empty() ? real : std::min(calibration.samples, real);

  const Fetch fetch = fetchingFrom(worker, widened(base), referenceRecipeOf(recipe), used, monitor.stop);
  std::vector<Observer> observers(missing.size(), {RangeFinder(recipe.target == "tensorrt")});
  for (const auto& [tensor, observer] : std::views::zip(missing, observers)) {
    if (retyped.channelAxes.contains(tensor)) observer.channelAxis = retyped.channelAxes.at(tensor);
  }
  visitWindows(windowsOver(missing, base, used.at(0), windowBytes), used.size(), "Calibrating", monitor,
               [&](const TensorWindow& window, std::size_t sample) {
                 std::size_t place = window.first;
                 for (const Tensor& tensor : fetch(window.of(missing), sample)) observers[place++].add(tensor);
               });
  for (const auto& [tensor, observer] : std::views::zip(missing, observers))
    calibration.ranges[tensor] = observer.range(calibration);
  return recipe;
}

std::optional<std::string> calibrationWarning(const Recipe& recipe) {
  const Calibration& calibration = recipe.precisions.calibration;
  if (!mayNeedCalibration(recipe) || calibration.ranges.empty() || calibration.samples > 0) return std::nullopt;
  return "the int8 ranges come from generated inputs, not from real samples, so real results may be badly wrong: give "
         "samples with --calibration-inputs, or with --inputs if the recipe has no ranges yet";
}

}  // namespace fusescope
