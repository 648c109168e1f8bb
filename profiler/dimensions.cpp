#include "profiler/dimensions.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "model/near_names.h"
#include "model/units.h"
#include "optimizer/input_options.h"
#include "profiler/inputs/usual_sizes.h"
#include "profiler/value_names.h"

namespace fusescope {
namespace {

/// Whether "input:axis" or "*:H" speaks of this axis.
bool speaksOf(std::string_view key, const Value& input, std::size_t axis, std::string_view format) {
  const std::size_t colon = key.rfind(':');
  if (colon == std::string_view::npos) return false;
  const std::string_view name = key.substr(0, colon);
  const std::string_view place = key.substr(colon + 1);
  if (name != "*" && name != input.name) return false;
  if (place.size() != 1 || !std::isalpha(static_cast<unsigned char>(place[0]))) return place == std::to_string(axis);
  const char letter = static_cast<char>(std::toupper(static_cast<unsigned char>(place[0])));
  if (letter == 'N') return axis == 0;
  // Only a tensor of four axes or more is taken for an image without being named.
  const Shape shape = input.type.shape.value_or(Shape());
  return (name != "*" || shape.size() >= 4) && imageAxesOf(shape, format).find(letter) == axis;
}

/// "input:axis" for each axis that `input-shape` leaves open, as it was written; else the model's open dimensions.
std::vector<std::string> keysByPlace(const Shaping& shaping, const std::vector<OpenDimension>& dimensions) {
  std::vector<std::string> keys;
  for (const auto& [input, axes] : shaping.open) {
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (axes[axis].isOpen()) keys.push_back(formatted("{}:{}", input, axis));
    }
  }
  if (!shaping.open.empty()) return keys;
  for (const OpenDimension& dimension : dimensions) keys.push_back(dimension.name);
  return keys;
}

Error noSuchDimension(const std::string& key, const std::vector<OpenDimension>& dimensions) {
  if (dimensions.empty()) {
    return badInput("shape-profiles: the model has no open dimension; free one with -1 in --input-shape");
  }
  std::vector<std::string_view> names;
  names.reserve(dimensions.size());
  for (const OpenDimension& dimension : dimensions) names.emplace_back(dimension.name);
  const std::string what = key == "*:N"                   ? "batch"
                           : key == "*:H" || key == "*:W" ? "image size"
                                                          : formatted("dimension '{}'", key);
  return badInput("shape-profiles: the model has no open {}, only {}{}", what,
                  joined(names, ", ", [](std::string_view name) { return formatted("'{}'", name); }),
                  suggestion(key, names));
}

}  // namespace

std::int64_t OpenDimension::sizeIn(const InputShapes& shapes) const {
  const auto& [input, axis] = axes.front();
  const auto found = shapes.find(input);
  return found != shapes.end() && axis < found->second.size() ? found->second[axis] : 0;
}

std::string OpenDimension::key() const {
  return name.find_first_of(",;[") == std::string::npos ? name : formatted("{}:{}", axes[0].first, axes[0].second);
}

std::vector<OpenDimension> openDimensionsOf(const Model& model, const Shaping& shaping) {
  std::vector<OpenDimension> dimensions;
  std::map<std::string, std::size_t> places;
  for (const ValueId id : model.graph->inputs) {
    const Value& input = model.graph->values[id];
    const auto open = std::ranges::find(shaping.open, input.name, &OpenShape::input);
    const std::vector<SizeRange> ranges = open == shaping.open.end() ? std::vector<SizeRange>() : open->axes;
    const Shape shape = input.type.shape.value_or(Shape(ranges.size()));
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis].number()) continue;
      const auto [place, isNew] = places.emplace(dimensionName(input, axis), dimensions.size());
      OpenDimension& dimension = isNew ? dimensions.emplace_back(place->first) : dimensions[place->second];
      dimension.axes.emplace_back(input.name, axis);
      if (ranges.size() != shape.size()) continue;
      // Ranges that have no size in common are left for binding to refuse.
      dimension.range.least = std::max(dimension.range.least, ranges[axis].least);
      dimension.range.most = std::max(dimension.range.least, std::min(dimension.range.most, ranges[axis].most));
    }
  }
  return dimensions;
}

std::vector<OpenDimension> independentDimensionsOf(const Model& model, const Shaping& shaping) {
  const UsualSizes usual(model, shaping);
  std::vector<OpenDimension> dimensions = usual.dimensions();
  std::erase_if(dimensions, [&](const OpenDimension& dimension) { return usual.isDerived(dimension); });
  return dimensions;
}

ShapeProfile namedProfile(const Model& model, const Shaping& shaping, const ShapeProfile& profile) {
  const std::vector<OpenDimension> dimensions = openDimensionsOf(model, shaping);
  const std::vector<std::string> byPlace = keysByPlace(shaping, dimensions);
  if (!profile.empty() && profile[0].first.empty() && profile.size() != byPlace.size()) {
    throw badInput("shape-profiles: '{}' has {}, for {} ({})", toString(profile), counted(std::ssize(profile), "size"),
                   counted(std::ssize(byPlace), "open dimension"), joined(byPlace, ", ", std::identity()));
  }
  ShapeProfile named;
  for (std::size_t place = 0; place < profile.size(); ++place) {
    const auto& [given, size] = profile[place];
    const std::string& key = given.empty() ? byPlace.at(place) : given;
    const auto isMeant = [&](const auto& axis) {
      return speaksOf(key, *inputNamed(*model.graph, axis.first), axis.second, shaping.format);
    };
    bool isFound = false;
    for (const OpenDimension& dimension : dimensions) {
      if (dimension.name != key && std::ranges::none_of(dimension.axes, isMeant)) continue;
      isFound = true;
      const auto earlier = std::ranges::find(named, dimension.name, &ShapeProfile::value_type::first);
      if (earlier == named.end()) {
        named.emplace_back(dimension.name, size);
      } else if (earlier->second != size) {
        throw badInput("shape-profiles: '{}' makes '{}' both {} and {}", toString(profile), dimension.name,
                       earlier->second, size);
      }
    }
    if (!isFound) throw noSuchDimension(key, dimensions);
  }
  return named;
}

std::string labelOf(const ShapeProfile& sizes) {
  return joined(sizes, ", ", [](const auto& size) { return formatted("{}={}", size.first, size.second); });
}

std::string imageAxesOf(const Shape& shape, std::string_view format) {
  const std::size_t rank = shape.size();
  if (format == "nd" || rank < 2 || rank > 5) return {};
  if (rank == 2) return "HW";
  const auto holdsColours = [](const Dim& size) { return size == Dim(1) || size == Dim(3) || size == Dim(4); };
  const Dim& first = shape[rank == 3 ? 0 : 1];
  const bool looksLast = holdsColours(shape.back()) && !holdsColours(first) &&
                         (shape.back() == Dim(3) || first == shape[rank - 2] || !first.number());
  const bool channelsLast = format == "auto" ? looksLast : format.ends_with('c');
  if (rank == 3) return channelsLast ? "HWC" : "CHW";
  if (rank == 4) return channelsLast ? "NHWC" : "NCHW";
  return channelsLast ? "NDHWC" : "NCDHW";
}

}  // namespace fusescope
