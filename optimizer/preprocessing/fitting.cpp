#include "optimizer/preprocessing/fitting.h"

#include <algorithm>
#include <ranges>

#include "model/near_names.h"
#include "optimizer/rewrite/rewrite.h"

namespace fusescope {
namespace {

/// Fills in what is left to the model, which takes `wanted` before any padding. Returns the size that results.
ImageSize fillInSizes(Preprocessing& steps, ImageSize wanted) {
  const auto fill = [&](ImageSize& size, std::string_view step) {
    if (!size.isGiven() && !wanted.isGiven()) throw badInput("its size is open, so '{}' needs one", step);
    if (!size.isGiven()) size = wanted;
    return size;
  };
  if (!steps.size.isGiven() && steps.crop) throw badInput("a crop needs the size of the image");
  ImageSize size = fill(steps.size, steps.format->name);
  if (steps.format->isYuv && (size.width % 2 != 0 || size.height % 2 != 0))
    throw badInput("the sides of an {} image are even, and not {}", steps.format->title, size.toString());
  if (auto& crop = steps.crop) {
    size = fill(crop->size, "crop");
    if (crop->left + size.width > steps.size.width || crop->top + size.height > steps.size.height) {
      throw badInput("a crop of {} at {},{} does not fit into {}", size.toString(), crop->left, crop->top,
                     steps.size.toString());
    }
  }
  if (steps.resize && fill(*steps.resize, "resize") == size) steps.resize.reset();
  return steps.resize.value_or(size);
}

void fitSizes(Preprocessing& steps, ImageSize wanted) {
  const Preprocessing::Padding padding = steps.padding.value_or(Preprocessing::Padding());
  const ImageSize margins{padding.left + padding.right, padding.top + padding.bottom};
  const ImageSize inner{wanted.width - margins.width, wanted.height - margins.height};
  if (wanted.isGiven() && std::min(inner.width, inner.height) < 1)
    throw badInput("the padding leaves nothing of {}", wanted.toString());
  const ImageSize size = fillInSizes(steps, wanted.isGiven() ? inner : ImageSize());
  if (wanted.isGiven() && size != inner) {
    throw badInput("the steps give {}, but it takes {}",
                   ImageSize{size.width + margins.width, size.height + margins.height}.toString(), wanted.toString());
  }
}

void requireChannels(const Preprocessing& steps, const ImageInput& input) {
  if (std::max(std::ssize(steps.mean), std::ssize(steps.deviation)) > input.channels)
    throw badInput("it has one channel, so it takes one mean and one std");
  if (isFloat(input.type)) return;
  if (!steps.mean.empty() || !steps.deviation.empty()) throw badInput("it takes bytes, which cannot be normalized");
  if (steps.padding && (steps.padding->value < 0 || steps.padding->value > 255))
    throw badInput("it takes bytes, so it cannot be padded with {}", steps.padding->value);
}

}  // namespace

std::optional<ImageInput> ImageInput::of(const Value& input) {
  const TensorType& type = input.type;
  const Shape shape = type.shape.value_or(Shape());
  const auto holdsColours = [](const Dim& size) { return size == Dim(1) || size == Dim(3); };
  if (shape.size() != 4 || (!isFloat(type.element) && type.element != ElementType::UInt8)) return {};
  const bool isLast = !holdsColours(shape[1]);
  if (isLast && !holdsColours(shape[3])) return {};
  const auto height = shape[isLast ? 1 : 2].number();
  const auto width = shape[isLast ? 2 : 3].number();
  return ImageInput{input.name, type.element,
                    shape[0],   *shape[isLast ? 3 : 1].number(),
                    isLast,     height && width ? ImageSize{*width, *height} : ImageSize()};
}

std::vector<Value> inputsBeforePreprocessing(const Model& source, Edits edits) {
  edits.preprocessing.clear();
  edits.training = false;
  const GraphPtr graph = applyEdits(source, edits).graph;
  return {std::from_range, graph->inputs | std::views::transform([&](ValueId id) { return graph->values[id]; })};
}

ImageInput imageInputNamed(const std::vector<Value>& inputs, const std::string& name) {
  const auto found = std::ranges::find(inputs, name, &Value::name);
  if (found == inputs.end()) {
    const std::vector<std::string_view> names(std::from_range, inputs | std::views::transform(&Value::name));
    const std::string hint = names.size() == 1 ? formatted("; its input is '{}'", names[0]) : suggestion(name, names);
    throw badInput("the model has no input '{}'{}", name, hint);
  }
  if (const auto image = ImageInput::of(*found)) return *image;
  throw badInput("input '{}' is {}, which is no batch of images of 1 or 3 channels", name, found->type.toString());
}

Preprocessing fittedTo(Preprocessing steps, const ImageInput& input) {
  try {
    fitSizes(steps, input.size);
    requireChannels(steps, input);
    return steps;
  } catch (const Error& error) {
    throw badInput("preprocessing input '{}': {}", input.name, error.what());
  }
}

void setPreprocessing(Recipe& recipe, const ImageInput& input, const Preprocessing& steps) {
  const Extents pixels = steps.format->extentsFor(fittedTo(steps, input).size);
  recipe.edits.preprocessing[input.name] = steps.toString();
  if (const auto bound = recipe.inputShapes.find(input.name); bound != recipe.inputShapes.end()) {
    bound->second.resize(1, 1);
    bound->second.append_range(pixels);
  }
  for (OpenShape& open : recipe.shaping.open) {
    if (open.input != input.name) continue;
    open.axes.resize(1);
    for (const std::int64_t size : pixels) open.axes.push_back({size, size});
  }
  std::erase_if(recipe.shaping.open,
                [](const OpenShape& open) { return std::ranges::none_of(open.axes, &SizeRange::isOpen); });
}

void removePreprocessing(Recipe& recipe, const std::string& input) {
  if (recipe.edits.preprocessing.erase(input) == 0) return;
  recipe.inputShapes.erase(input);
  std::erase_if(recipe.shaping.open, [&](const OpenShape& open) { return open.input == input; });
}

}  // namespace fusescope
