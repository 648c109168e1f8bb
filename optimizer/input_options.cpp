// The options that say what a model is fed: shapes, and how pictures are read.

#include "optimizer/input_options.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/error.h"
#include "optimizer/option_values.h"
#include "optimizer/preprocessing/steps.h"

namespace fusescope {
namespace {

using spelling::Items;
using spelling::partsOf;

std::int64_t axisSizeFrom(std::string_view text) {
  return spelling::integerFrom(text, 0, std::numeric_limits<int>::max());
}

SizeRange rangeFrom(std::string_view text) {
  if (text == "-1" || text == "?") return {};
  const std::size_t tilde = text.find('~');
  const std::int64_t least = axisSizeFrom(text.substr(0, tilde));
  if (tilde == std::string_view::npos) return {least, least};
  const std::string_view end = spelling::trimmed(text.substr(tilde + 1));
  const SizeRange range{least, end == "-1" ? SizeRange::unbounded : axisSizeFrom(end)};
  if (range.most < range.least) throw badInput("the range '{}' ends before it starts", text);
  return range;
}

/// "pixels:1,3,224,224", "pixels:[1~8, 3, -1, -1]" or "pixels:1x3x224x224"; no sizes for a scalar.
OpenShape inputShapeFrom(std::string_view item) {
  constexpr double mostElements = 1e15;
  const std::size_t colon = item.rfind(':');  // names may hold colons
  if (colon == std::string_view::npos) throw badInput("'{}' is not an input's name, a colon and its sizes", item);
  OpenShape shape{std::string(spelling::trimmed(item.substr(0, colon)))};
  const std::string_view sizes = item.substr(colon + 1);
  if (sizes.contains(",,")) throw badInput("a size is missing in '{}'", item);
  double elements = 1;
  for (const std::string_view size : partsOf(sizes, sizes.contains(',') ? ',' : 'x')) {
    elements *= static_cast<double>(std::max<std::int64_t>(shape.axes.emplace_back(rangeFrom(size)).least, 1));
  }
  if (elements > mostElements) throw badInput("a tensor of {} would not fit in any memory", sizes);
  return shape;
}

void setInputShapes(Recipe& recipe, const Items& items) {
  std::map<std::string, Extents> bound;
  std::vector<OpenShape> open;
  for (const std::string& item : items) {
    OpenShape shape = inputShapeFrom(item);
    if (std::ranges::any_of(shape.axes, &SizeRange::isOpen)) {
      std::erase_if(open, [&](const OpenShape& earlier) { return earlier.input == shape.input; });
      open.push_back(std::move(shape));
      continue;
    }
    Extents& extents = bound[shape.input] = {};
    for (const SizeRange& axis : shape.axes) extents.push_back(axis.least);
  }
  recipe.inputShapes = std::move(bound);
  recipe.shaping.open = std::move(open);
}

Items inputShapeItems(const Recipe& recipe) {
  Items items;
  for (const auto& [input, axes] : recipe.shaping.open) {
    items.push_back(input + ":" + joined(axes, ",", [](const SizeRange& axis) { return toString(axis); }));
  }
  for (const auto& [input, extents] : recipe.inputShapes) {
    items.push_back(input + ":" + joined(extents, ",", [](std::int64_t size) { return std::to_string(size); }));
  }
  return items;
}

ShapeProfile shapeProfileFrom(std::string_view item) {
  ShapeProfile profile;
  for (const std::string_view part : partsOf(item, ',')) {
    const std::size_t equals = part.rfind('=');
    const bool isNamed = equals != std::string_view::npos;
    profile.emplace_back(spelling::trimmed(part.substr(0, isNamed ? equals : 0)),
                         axisSizeFrom(part.substr(isNamed ? equals + 1 : 0)));
    if (profile.back().first.empty() != profile.front().first.empty()) {
      throw badInput("'{}' names some of its dimensions, and not others", item);
    }
  }
  if (profile.empty()) throw badInput("'{}' gives no size", item);
  return profile;
}

void setShapeProfiles(Recipe& recipe, const Items& items) {
  if (items.size() > mostShapeProfiles) throw badInput("there can be at most {} profiles", mostShapeProfiles);
  std::vector<ShapeProfile> profiles;
  profiles.reserve(items.size());
  for (const std::string& item : items) profiles.push_back(shapeProfileFrom(item));
  recipe.shaping.profiles = std::move(profiles);
}

Items shapeProfileItems(const Recipe& recipe) {
  Items items;
  items.reserve(recipe.shaping.profiles.size());
  for (const ShapeProfile& profile : recipe.shaping.profiles) items.push_back(toString(profile));
  return items;
}

void setFixing(Recipe& recipe, const Items& items) {
  Items words;
  for (const std::string& item : items) {
    const std::string& word = words.emplace_back(spelling::normalized(item));
    if (word == "open" || word == "fixed") continue;
    if (word.find_first_not_of("0123456789") != std::string::npos) {
      throw badInput("'{}' is not open, fixed or a size", item);
    }
    axisSizeFrom(word);
  }
  recipe.shaping.fixing = std::move(words);
}

void setPreprocessingSteps(Recipe& recipe, const Items& items) {
  std::map<std::string, std::string> steps;
  for (const auto& [input, text] : spelling::pairsFrom(items))
    steps[std::string(spelling::trimmed(input))] = Preprocessing::from(text).toString();
  recipe.edits.preprocessing = std::move(steps);
}

template <std::vector<double> ImageReading::* Field>
Option channelValues(std::string_view name, std::string_view help) {
  const auto get = [](const Recipe& r) {
    Items items;
    for (const double value : r.images.*Field) items.push_back(formatted("{}", value));
    return items;
  };
  const auto set = [](Recipe& r, const Items& items) {
    std::vector<double> values;
    for (const std::string& item : items) {
      const double value = values.emplace_back(wholeTextAs<double>(item).value_or(NAN));
      if (!std::isfinite(value)) throw badInput("'{}' is not a number", item);
      if (Field == &ImageReading::deviation && value == 0) throw badInput("a deviation cannot be 0");
    }
    r.images.*Field = std::move(values);
  };
  return {.name = name,
          .group = "Pictures",
          .type = Option::Type::List,
          .placeholder = "R,G,B",
          .help = help,
          .get = get,
          .set = set};
}

template <std::string ImageReading::* Field>
Option pictureChoice(std::string_view name, std::string_view help, const std::vector<std::string_view>& choices) {
  return {.name = name,
          .group = "Pictures",
          .placeholder = "HOW",
          .help = help,
          .choices = choices,
          .get = [](const Recipe& r) { return Items{r.images.*Field}; },
          .set = [](Recipe& r, const Items& items) { r.images.*Field = items[0]; }};
}

}  // namespace

std::string toString(const SizeRange& range) {
  if (!range.isOpen()) return std::to_string(range.least);
  if (range == SizeRange{}) return "-1";
  return formatted("{}~{}", range.least, range.most == SizeRange::unbounded ? -1 : range.most);
}

std::string toString(const ShapeProfile& profile) {
  return joined(profile, ",", [](const auto& size) {
    return formatted("{}{}{}", size.first, size.first.empty() ? "" : "=", size.second);
  });
}

std::vector<Option> inputOptions() {
  return {
      {.name = "input-shape",
       .group = "Shapes",
       .type = Option::Type::List,
       .placeholder = "NAME:1,3,224,224;...",
       .help = "The inputs' sizes. A number binds the run and never the export; -1 frees an axis, and 1~8 bounds it.",
       .separator = ';',
       .get = inputShapeItems,
       .set = setInputShapes},
      {.name = "shape-profiles",
       .group = "Shapes",
       .type = Option::Type::List,
       .placeholder = "DIM=SIZE,...;...",
       .help = "Sets of sizes for the open dimensions. Each is planned and measured, and a plain run takes the first.",
       .separator = ';',
       .get = shapeProfileItems,
       .set = setShapeProfiles},
      {.name = "input-format",
       .group = "Shapes",
       .placeholder = "AXES",
       .help = "Which axes of an image are its channels, height and width; nd says that no input is an image.",
       .choices = {"auto", "nchw", "nhwc", "ncdhw", "ndhwc", "nd"},
       .get = [](const Recipe& r) { return Items{r.shaping.format}; },
       .set = [](Recipe& r, const Items& items) { r.shaping.format = items[0]; }},
      {.name = "fix-dims",
       .group = "Shapes",
       .type = Option::Type::List,
       .placeholder = "open,fixed,8,...",
       .help = "Leaves each open dimension in turn open, or fixes it at the run's size or another, in an export too.",
       .get = [](const Recipe& r) { return r.shaping.fixing; },
       .set = setFixing},
      pictureChoice<&ImageReading::resize>(
          "image-resize", "How a picture gets the input's size: stretched, cropped to its centre, padded, or not.",
          {"stretch", "crop", "pad", "none"}),
      pictureChoice<&ImageReading::normalize>(
          "image-normalize", "What a pixel becomes: 0 to 1, -1 to 1, ImageNet's or CLIP's standard score, or 0 to 255.",
          {"unit", "signed", "imagenet", "clip", "none"}),
      channelValues<&ImageReading::mean>("image-mean", "Replaces the mean that image-normalize subtracts."),
      channelValues<&ImageReading::deviation>("image-std", "Replaces the deviation that image-normalize divides by."),
      pictureChoice<&ImageReading::channels>("image-channels", "The order of the colours that the input takes.",
                                             {"rgb", "bgr"}),
      {.name = "preprocess",
       .group = "Pictures",
       .type = Option::Type::List,
       .placeholder = "INPUT=STEPS;...",
       .help = "Has an input take an image's bytes, in an export too: x=nv12:640x480 resize mean:128 std:64.",
       .separator = ';',
       .get = [](const Recipe& r) { return spelling::itemsOf(r.edits.preprocessing); },
       .set = setPreprocessingSteps},
  };
}

}  // namespace fusescope
