#include "profiler/settling.h"

#include <algorithm>
#include <map>

#include "model/units.h"
#include "optimizer/renames.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/dimensions.h"
#include "profiler/value_names.h"

namespace fusescope {
namespace {

/// Axes of the same place and size get one name, as the graph most likely needs them to stay equal.
void freeOpenAxes(const Model& edited, Recipe& recipe) {
  std::map<std::pair<std::size_t, std::int64_t>, std::string> names;
  for (const auto& [name, axes] : recipe.shaping.open) {
    const Value* input = inputNamed(*edited.graph, name);
    if (!input || !input->type.shape || input->type.shape->size() != axes.size()) continue;  // binding says so
    const std::string letters = axes.size() >= 4 ? imageAxesOf(*input->type.shape, recipe.shaping.format) : "";
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const std::optional<std::int64_t> size = (*input->type.shape)[axis].number();
      if (!size || !axes[axis].isOpen()) continue;
      const char letter = letters.empty() ? ' ' : letters[axis];
      std::string usual = axis == 0 ? "batch" : letter == 'H' ? "height" : letter == 'W' ? "width" : "";
      if (usual.empty() || std::ranges::contains(names | std::views::values, usual))
        usual = formatted("{}_{}", name, axis);
      recipe.edits.dimensions[formatted("{}:{}", nameBeforeRenames(recipe.edits, name), axis)] =
          names.try_emplace({axis, *size}, usual).first->second;
    }
  }
}

void fixDimensions(const Model& edited, Recipe& recipe, std::span<const Tensor> sample) {
  const std::vector<std::string> fixing = std::exchange(recipe.shaping.fixing, {});
  const std::vector<OpenDimension> dimensions = openDimensionsOf(edited, recipe.shaping);
  if (fixing.size() != dimensions.size()) {
    throw badInput("fix-dims: it has {}, but the model has {}{}{}", counted(std::ssize(fixing), "item"),
                   counted(std::ssize(dimensions), "open dimension"), dimensions.empty() ? "" : ": ",
                   joined(dimensions, ", ", [](const OpenDimension& dimension) { return dimension.name; }));
  }
  const InputShapes run = sample.empty() ? suggestShapes(edited, recipe.inputShapes, recipe.shaping)
                                         : resolveShapes(edited, {}, sample, recipe.shaping);
  for (std::size_t place = 0; place < fixing.size(); ++place) {
    if (fixing[place] == "open") continue;
    const std::int64_t size = fixing[place] == "fixed" ? dimensions[place].sizeIn(run) : std::stoll(fixing[place]);
    for (const auto& [input, axis] : dimensions[place].axes) {
      recipe.edits.dimensions[formatted("{}:{}", nameBeforeRenames(recipe.edits, input), axis)] = std::to_string(size);
      if (recipe.inputShapes.contains(input)) recipe.inputShapes[input].at(axis) = size;
      for (OpenShape& open : recipe.shaping.open) {
        if (open.input == input) open.axes.at(axis) = {size, size};
      }
    }
  }
}

}  // namespace

Recipe settleShapes(const Model& source, Recipe recipe, std::span<const Tensor> sample) {
  if (!recipe.shaping.open.empty()) freeOpenAxes(applyEdits(source, recipe.edits), recipe);
  if (!recipe.shaping.fixing.empty()) fixDimensions(applyEdits(source, recipe.edits), recipe, sample);
  return recipe;
}

}  // namespace fusescope
