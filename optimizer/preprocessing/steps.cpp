#include "optimizer/preprocessing/steps.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "model/error.h"
#include "model/near_names.h"
#include "optimizer/option_values.h"

namespace fusescope {
namespace {

constexpr std::int64_t longestImageSide = 16384;

using Operands = std::vector<std::string_view>;

ImageSize imageSizeFrom(std::string_view text) {
  if (text.empty()) return {};
  const Operands sides = spelling::partsOf(text, 'x');
  if (sides.size() != 2) throw badInput("'{}' is not a size such as 640x480", text);
  return {spelling::integerFrom(sides[0], 1, longestImageSide), spelling::integerFrom(sides[1], 1, longestImageSide)};
}

std::int64_t distanceFrom(std::string_view text) { return spelling::integerFrom(text, 0, longestImageSide); }

float levelFrom(std::string_view text, bool mayBeInfinite = false) {
  const float value = wholeTextAs<float>(text).value_or(NAN);
  if (std::isnan(value) || (std::isinf(value) && !mayBeInfinite)) throw badInput("'{}' is not a number", text);
  return value;
}

void readMatrix(Preprocessing& steps, const Operands& numbers) {
  constexpr std::int64_t largest = 1 << 26;
  Preprocessing::Matrix& matrix = steps.matrix.emplace();
  for (auto&& [entry, text] : std::views::zip(matrix | std::views::join, numbers))
    entry = spelling::integerFrom(text, -largest, largest);
}

struct StepSyntax {
  std::string_view name;
  std::string_view operands;
  std::vector<std::size_t> counts;
  void (*read)(Preprocessing& steps, const Operands& operands) = nullptr;
};

const std::vector<StepSyntax>& stepSyntaxes() {
  static const std::vector<StepSyntax> all{
      {"crop",
       "LEFT,TOP[,WxH]",
       {2, 3},
       [](Preprocessing& steps, const Operands& o) {
         steps.crop = {distanceFrom(o[0]), distanceFrom(o[1]), imageSizeFrom(o.size() > 2 ? o[2] : "")};
       }},
      {"resize",
       "[WxH]",
       {0, 1},
       [](Preprocessing& steps, const Operands& o) { steps.resize = imageSizeFrom(o.empty() ? "" : o[0]); }},
      {"colour",
       "one name",
       {1},
       [](Preprocessing& steps, const Operands& o) { steps.colour = spelling::choiceFrom(o[0], colourNames()); }},
      {"matrix", "three rows of three weights and an offset", {12}, readMatrix},
      {"mean",
       "one number, or three",
       {1, 3},
       [](Preprocessing& steps, const Operands& o) {
         for (const std::string_view text : o) steps.mean.push_back(levelFrom(text));
       }},
      {"std",
       "one number, or three",
       {1, 3},
       [](Preprocessing& steps, const Operands& o) {
         for (const std::string_view text : o) steps.deviation.push_back(levelFrom(text, true));
         if (std::ranges::contains(steps.deviation, 0)) throw badInput("it cannot be 0");
       }},
      {"pad",
       "LEFT,TOP,RIGHT,BOTTOM[,VALUE]",
       {4, 5},
       [](Preprocessing& steps, const Operands& o) {
         steps.padding = {distanceFrom(o[0]), distanceFrom(o[1]), distanceFrom(o[2]), distanceFrom(o[3]),
                          o.size() > 4 ? levelFrom(o[4]) : 0};
       }},
  };
  return all;
}

void readStep(Preprocessing& steps, std::string_view name, std::string_view text) {
  const auto syntax = std::ranges::find(stepSyntaxes(), name, &StepSyntax::name);
  if (syntax == stepSyntaxes().end()) {
    const std::vector names(std::from_range, stepSyntaxes() | std::views::transform(&StepSyntax::name));
    throw badInput("it is none of {}{}", joined(names, ", ", std::identity()), suggestion(name, names));
  }
  const Operands operands = spelling::partsOf(text, ',');
  if (!std::ranges::contains(syntax->counts, operands.size())) throw badInput("it takes {}", syntax->operands);
  syntax->read(steps, operands);
}

void readSource(Preprocessing& steps, std::string_view name, std::string_view text) {
  const auto format = std::ranges::find(pixelFormats(), name, &PixelFormat::name);
  if (format == pixelFormats().end()) {
    throw badInput("the first step is the image's format: one of {}",
                   joined(pixelFormats(), ", ", [](const PixelFormat& each) { return each.name; }));
  }
  steps.format = &*format;
  steps.size = imageSizeFrom(text);
}

/// In lower case, with one blank between steps and none within one.
std::string tidiedSteps(std::string_view text) {
  std::string tidy;
  for (const char letter : text) {
    const bool isBlank = std::isspace(static_cast<unsigned char>(letter)) != 0;
    if (isBlank && (tidy.empty() || std::string_view(" ,:").contains(tidy.back()))) continue;
    if ((letter == ',' || letter == ':') && tidy.ends_with(' ')) tidy.pop_back();
    tidy += isBlank ? ' ' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return tidy;
}

}  // namespace

std::string ImageSize::toString() const { return formatted("{}x{}", width, height); }

Extents PixelFormat::extentsFor(ImageSize size) const {
  return {isYuv ? size.height * 3 / 2 : size.height, size.width, bytes};
}

std::span<const PixelFormat> pixelFormats() {
  static constexpr auto all = std::to_array<PixelFormat>({{"rgb", "RGB", 3, {0, 1, 2}},
                                                          {"bgr", "BGR", 3, {2, 1, 0}},
                                                          {"rgba", "RGBA", 4, {0, 1, 2}},
                                                          {"bgra", "BGRA", 4, {2, 1, 0}},
                                                          {"argb", "ARGB", 4, {1, 2, 3}},
                                                          {"abgr", "ABGR", 4, {3, 2, 1}},
                                                          {"nv12", "NV12", 1, {0, 0, 1}, true},
                                                          {"nv21", "NV21", 1, {0, 1, 0}, true},
                                                          {"grey", "Grey", 1, {0, 0, 0}}});
  return all;
}

std::span<const std::string_view> colourNames() {
  static constexpr auto names = std::to_array<std::string_view>({"rgb", "bgr", "grey", "yuv"});
  return names;
}

Preprocessing Preprocessing::from(std::string_view text) {
  const std::string tidy = tidiedSteps(text);
  Preprocessing steps;
  std::set<std::string_view> seen;
  for (const std::string_view step : spelling::partsOf(tidy, ' ')) {
    const std::string_view name = step.substr(0, step.find(':'));
    try {
      if (!seen.insert(name).second) throw badInput("it is there twice");
      (seen.size() == 1 ? readSource : readStep)(steps, name, step.substr(std::min(name.size() + 1, step.size())));
    } catch (const Error& error) {
      throw badInput("'{}': {}", step, error.what());
    }
  }
  if (seen.empty()) throw badInput("there are no steps");
  if (seen.contains("colour") && steps.matrix) throw badInput("give either a colour or a matrix");
  if (steps.colour == "yuv" && !steps.format->isYuv) throw badInput("only a YUV image can be left as YUV");
  return steps;
}

std::string Preprocessing::toString() const {
  const auto list = [](const auto& numbers) { return joined(numbers, ",", [](auto n) { return formatted("{}", n); }); };
  const auto after = [](char separator, ImageSize given) {
    return given.isGiven() ? separator + given.toString() : std::string();
  };
  std::string text = std::string(format->name) + after(':', size);
  if (crop) text += formatted(" crop:{},{}{}", crop->left, crop->top, after(',', crop->size));
  if (resize) text += " resize" + after(':', *resize);
  if (matrix) text += " matrix:" + joined(*matrix, ",", list);
  if (!matrix && colour != "rgb") text += " colour:" + colour;
  if (!mean.empty()) text += " mean:" + list(mean);
  if (!deviation.empty()) text += " std:" + list(deviation);
  if (padding) text += " pad:" + list(std::array{padding->left, padding->top, padding->right, padding->bottom});
  if (padding && padding->value != 0) text += formatted(",{}", padding->value);
  return text;
}

}  // namespace fusescope
