#include "optimizer/importers/image_operators.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "model/format/text_blocks.h"
#include "model/units.h"
#include "optimizer/importers/option_file.h"
#include "optimizer/input_options.h"
#include "optimizer/option_values.h"
#include "optimizer/preprocessing/fitting.h"

namespace fusescope::importing {
namespace {

using format::BlockField;
using format::TextBlock;

std::vector<BlockField> aippFields() {
  using enum BlockField::Type;
  std::vector<BlockField> fields{{"aipp_mode", Word, {"static", "dynamic"}},
                                 {"input_format", Word, {"yuv420sp_u8", "xrgb8888_u8", "rgb888_u8", "yuv400_u8"}},
                                 {"related_input_name", Text}};
  const auto add = [&](BlockField::Type type, std::string_view names) {
    for (const std::string_view name : spelling::partsOf(names, ' ')) fields.emplace_back(std::string(name), type);
  };
  add(Flag, "crop resize padding csc_switch rbuv_swap_switch ax_swap_switch single_line_mode support_rotation");
  add(Integer,
      "related_input_rank max_src_image_size src_image_size_w src_image_size_h load_start_pos_w load_start_pos_h "
      "crop_size_w crop_size_h resize_output_w resize_output_h left_padding_size right_padding_size top_padding_size "
      "bottom_padding_size");
  add(Real, "padding_value cpadding_value");
  for (int i = 0; i < 4; ++i) {
    add(Real, formatted("mean_chn_{0} min_chn_{0} var_reci_chn_{0}", i));
    if (i < 3) add(Integer, formatted("matrix_r{0}c0 matrix_r{0}c1 matrix_r{0}c2 input_bias_{0} output_bias_{0}", i));
  }
  return fields;
}

class AippBlock {
 public:
  explicit AippBlock(const TextBlock& block) : m_block(block) {}

  [[nodiscard]] bool has(std::string_view field) const { return m_block.entries.contains(field); }
  [[nodiscard]] bool isOn(std::string_view field) const { return real(field, 0, 1) != 0; }

  [[nodiscard]] const std::string& word(std::string_view field) const {
    if (!has(field)) throw badInput("line {}: this aipp_op has no {}", m_block.line, field);
    return m_block.entries.find(field)->second.text;
  }

  [[nodiscard]] double real(std::string_view field, double least, double most, double otherwise = 0) const {
    if (!has(field)) return otherwise;
    const TextBlock::Entry& entry = m_block.entries.find(field)->second;
    if (entry.number >= least && entry.number <= most) return entry.number;
    throw badInput("line {}: {} is {}, and not from {} to {}", entry.line, field, entry.number, least, most);
  }

  [[nodiscard]] std::int64_t pixels(std::string_view field) const { return std::llround(real(field, 0, 16384)); }

  [[nodiscard]] ImageSize size(std::string_view stem) const {
    const ImageSize size{pixels(formatted("{}_w", stem)), pixels(formatted("{}_h", stem))};
    if ((size.width == 0) != (size.height == 0))
      throw badInput("line {0}: this aipp_op has only one of {1}_w and {1}_h", m_block.line, stem);
    return size;
  }

  /// What `work` throws gains the line on which the block starts.
  template <class Work>
  auto blamed(Work work) const {  // NOLINT(modernize-use-nodiscard): some work has no result
    try {
      return work();
    } catch (const Error& error) {
      throw badInput("line {}: {}", m_block.line, error.what());
    }
  }

 private:
  const TextBlock& m_block;
};

/// Without a matrix after it, a swap of red and blue is for the model's sake; with one, for the source's.
void readAippFormat(const AippBlock& block, Preprocessing& steps) {
  const std::string& given = block.word("input_format");
  const bool swaps = block.isOn("rbuv_swap_switch");
  const bool converts = block.isOn("csc_switch");
  std::string name = swaps && converts ? "bgr" : "rgb";
  if (given == "xrgb8888_u8") name = block.isOn("ax_swap_switch") ? name + 'a' : 'a' + name;
  if (given == "yuv420sp_u8") name = swaps ? "nv21" : "nv12";
  if (given == "yuv400_u8") name = "grey";
  steps.format = &*std::ranges::find(pixelFormats(), name, &PixelFormat::name);
  if (!converts) steps.colour = steps.format->isYuv ? "yuv" : swaps ? "bgr" : "rgb";
}

/// A YUV source has its biases taken off first, and any other has them added last.
Preprocessing::Matrix aippMatrixOf(const AippBlock& block, const PixelFormat& format) {
  constexpr std::array<double, 9> usualFromYuv{298, 516, 0, 298, -100, -208, 298, 0, 409};
  constexpr std::array<double, 9> usualToYuv{66, 129, 25, -38, -74, 112, 112, -94, -18};
  const auto bias = [&](std::string_view side, int channel) {
    return std::llround(block.real(formatted("{}_bias_{}", side, channel), 0, 255, channel == 0 ? 16 : 128));
  };
  Preprocessing::Matrix matrix{};
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      const double usual = (format.isYuv ? usualFromYuv : usualToYuv)[(3 * row) + column];
      matrix[row][column] = std::llround(block.real(formatted("matrix_r{}c{}", row, column), -32768, 32767, usual));
      if (format.isYuv) matrix[row][3] -= matrix[row][column] * bias("input", column);
    }
    if (!format.isYuv) matrix[row][3] = 256 * bias("output", row);
  }
  return matrix;
}

void readAippNormalization(const AippBlock& block, std::int64_t channels, Preprocessing& steps) {
  constexpr double largestHalf = 65504;
  for (int channel = 0; channel < channels; ++channel) {
    steps.mean.push_back(static_cast<float>(block.real(formatted("mean_chn_{}", channel), 0, 255) +
                                            block.real(formatted("min_chn_{}", channel), 0, 255)));
    steps.deviation.push_back(
        static_cast<float>(1 / block.real(formatted("var_reci_chn_{}", channel), -largestHalf, largestHalf, 1)));
  }
  if (std::ranges::count(steps.mean, 0) == channels) steps.mean.clear();
  if (std::ranges::count(steps.deviation, 1) == channels) steps.deviation.clear();
}

Preprocessing aippStepsOf(const AippBlock& block, const ImageInput& input) {
  Preprocessing steps{.size = block.size("src_image_size")};
  readAippFormat(block, steps);
  if (block.isOn("crop"))
    steps.crop = {block.pixels("load_start_pos_w"), block.pixels("load_start_pos_h"), block.size("crop_size")};
  if (block.isOn("resize")) steps.resize = block.size("resize_output");
  if (block.isOn("csc_switch") && steps.format->name != "grey") steps.matrix = aippMatrixOf(block, *steps.format);
  if (isFloat(input.type)) readAippNormalization(block, input.channels, steps);
  if (block.isOn("padding")) {
    steps.padding = {block.pixels("left_padding_size"), block.pixels("top_padding_size"),
                     block.pixels("right_padding_size"), block.pixels("bottom_padding_size"),
                     static_cast<float>(block.real("padding_value", -65504, 65535))};
  }
  return steps;
}

ImageInput aippInputOf(const AippBlock& block, const std::vector<Value>& inputs) {
  const std::int64_t place = block.pixels("related_input_rank");
  return block.blamed([&] {
    if (block.has("related_input_name")) return imageInputNamed(inputs, block.word("related_input_name"));
    if (place < std::ssize(inputs)) return imageInputNamed(inputs, inputs[place].name);
    throw badInput("related_input_rank is {}, but the model has {}", place, counted(std::ssize(inputs), "input"));
  });
}

/// ATC's `input_shape` is that of the model's own input, and so settles sides that it leaves open.
ImageSize sizeInRecipe(const Recipe& recipe, const ImageInput& input) {
  Extents sizes = recipe.inputShapes.contains(input.name) ? recipe.inputShapes.at(input.name) : Extents();
  const auto open = std::ranges::find(recipe.shaping.open, input.name, &OpenShape::input);
  if (sizes.empty() && open != recipe.shaping.open.end()) {
    for (const SizeRange& axis : open->axes) sizes.push_back(axis.isOpen() ? 0 : axis.least);
  }
  const std::size_t down = input.hasChannelsLast ? 1 : 2;
  return sizes.size() == 4 && sizes[down] > 0 ? ImageSize{sizes[down + 1], sizes[down]} : ImageSize();
}

void insertAippBlock(const Import& import, const AippBlock& block, ImageInput input) {
  const bool isOpen = !input.size.isGiven();
  if (isOpen) input.size = sizeInRecipe(import.recipe, input);
  Preprocessing steps;
  if (block.word("aipp_mode") == "static") {
    steps = aippStepsOf(block, input);
  } else {
    import.warn(
        "'{}' is in dynamic mode and has no steps, so input '{}' takes RGB bytes as they are: give the steps with "
        "--preprocess",
        import.value, input.name);
  }
  for (const std::string_view field : {"single_line_mode", "support_rotation"}) {
    if (block.isOn(field)) import.warn("'{}' in '{}' is reserved, and is ignored", field, import.value);
  }
  block.blamed([&] { setPreprocessing(import.recipe, input, isOpen ? fittedTo(steps, input) : steps); });
}

}  // namespace

void insertImageOperators(const Import& import) {
  const std::vector<Value> inputs = inputsBeforePreprocessing(import.model(), import.recipe.edits);
  readText(import.file(), [&](std::string_view text) {
    const std::vector<TextBlock> blocks = format::parseTextBlocks(text, "aipp_op", aippFields());
    if (blocks.empty()) throw badInput("it has no aipp_op");
    for (std::set<std::string> taken; const TextBlock& each : blocks) {
      const AippBlock block(each);
      const ImageInput input = aippInputOf(block, inputs);
      if (!taken.insert(input.name).second)
        throw badInput("line {}: there is an aipp_op for input '{}' already", each.line, input.name);
      insertAippBlock(import, block, input);
    }
  });
}

}  // namespace fusescope::importing
