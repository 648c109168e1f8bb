#include "ui/document/open_dimensions.h"

#include <map>

namespace fusescope::ui {

std::int64_t OpenDimension::sizeIn(const InputShapes& shapes) const {
  const auto& [input, axis] = axes.front();
  const auto found = shapes.find(input);
  return found != shapes.end() && axis < found->second.size() ? found->second[axis] : 0;
}

void OpenDimension::setSize(InputShapes& shapes, std::int64_t size) const {
  for (const auto& [input, axis] : axes) {
    if (const auto found = shapes.find(input); found != shapes.end() && axis < found->second.size())
      found->second[axis] = size;
  }
}

std::vector<OpenDimension> openDimensionsOf(const Model& model) {
  std::vector<OpenDimension> dimensions;
  std::map<std::string, std::size_t> places;
  for (const ValueId id : model.graph->inputs) {
    const Value& input = model.graph->values[id];
    const Shape shape = input.type.shape.value_or(Shape());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis].number()) continue;
      const std::string name = shape[axis].isKnown() ? shape[axis].toString() : formatted("{}:{}", input.name, axis);
      const auto [place, isNew] = places.emplace(name, dimensions.size());
      if (isNew) dimensions.push_back({name});
      dimensions[place->second].axes.emplace_back(input.name, axis);
    }
  }
  return dimensions;
}

}  // namespace fusescope::ui
