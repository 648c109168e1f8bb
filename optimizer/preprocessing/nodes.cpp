// The image is turned into planes of floats, channels first, and everything else is done to those. All of it but a
// resize is element-wise or a view, so the first layer can read the bytes themselves.

#include "optimizer/preprocessing/nodes.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "model/format/versions.h"
#include "model/inference.h"
#include "model/interface_edits.h"
#include "optimizer/preprocessing/colours.h"
#include "optimizer/preprocessing/fitting.h"
#include "optimizer/preprocessing/node_writer.h"
#include "optimizer/rewrite/opset.h"

namespace fusescope {
namespace {

constexpr int firstOpsetThatBroadcasts = 7;
constexpr int firstOpsetThatResizes = 11;

/// The least factor that makes `to` of `from`, as a Resize rounds its size down.
float resizingFactor(std::int64_t from, std::int64_t to) {
  const auto factor = static_cast<float>(static_cast<double>(to) / static_cast<double>(from));
  const bool isShort = static_cast<double>(factor) * static_cast<double>(from) < static_cast<double>(to);
  return isShort ? std::nextafter(factor, INFINITY) : factor;
}

class StepWriter {
 public:
  StepWriter(NodeWriter& nodes, Preprocessing steps, ImageInput input)
      : m_nodes(nodes), m_steps(std::move(steps)), m_input(std::move(input)) {}

  ValueId write(ValueId bytes) {
    const auto matrix = colourMatrixOf(m_steps, m_input.channels);
    const ValueId planes = m_nodes.add("Transpose", {bytes}, {{"perm", Extents{0, 3, 1, 2}}});
    ValueId x = matrix ? mixed(planes, *matrix) : framed(reordered(planes));
    if (!m_steps.mean.empty()) x = m_nodes.add("Sub", {x, m_nodes.channelValues(m_steps.mean)});
    if (!m_steps.deviation.empty()) {
      std::vector<float> factors = m_steps.deviation;
      for (float& factor : factors) factor = 1 / factor;
      x = m_nodes.add("Mul", {x, m_nodes.channelValues(factors)});
    }
    if (const auto& p = m_steps.padding)
      x = m_nodes.pad(x, {0, 0, p->top, p->left, 0, 0, p->bottom, p->right}, p->value);
    if (m_steps.resize && !isFloat(m_input.type)) x = m_nodes.add("Round", {x});
    if (m_input.type != ElementType::Float32) x = m_nodes.cast(x, m_input.type);
    if (m_input.hasChannelsLast) x = m_nodes.add("Transpose", {x}, {{"perm", Extents{0, 2, 3, 1}}});
    return x;
  }

 private:
  /// Where the model's channels are the image's own.
  ValueId reordered(ValueId planes) {
    const PixelFormat& format = *m_steps.format;
    if (format.bytes == 1)
      return m_input.channels == 1 ? planes : m_nodes.add("Tile", {planes, m_nodes.integers({1, 3, 1, 1})});
    const std::int64_t first = std::ranges::min(format.places);
    if (format.bytes > 3) planes = m_nodes.slice(planes, {1}, {first}, {first + 3});
    const bool isReversed = (format.places[0] != first) != (m_steps.colour == "bgr");
    return isReversed ? m_nodes.reversedChannels(planes) : planes;
  }

  /// Red, green or blue; or Y, U or V, with each sample of chroma repeated for its 2×2 pixels.
  ValueId plane(ValueId planes, std::size_t channel) {
    const std::int64_t place = m_steps.format->places[channel];
    const auto [width, height] = m_steps.size;
    if (!m_steps.format->isYuv) return m_nodes.slice(planes, {1}, {place}, {place + 1});
    if (channel == 0) return m_nodes.slice(planes, {2}, {0}, {height});
    ValueId x = m_nodes.slice(planes, {2}, {height}, {height * 3 / 2});
    x = m_nodes.add("Reshape", {x, m_nodes.integers({0, height / 2, 1, width / 2, 2})});
    x = m_nodes.add("Tile", {m_nodes.slice(x, {4}, {place}, {place + 1}), m_nodes.integers({1, 1, 2, 1, 2})});
    return m_nodes.add("Reshape", {x, m_nodes.integers({0, 1, height, width})});
  }

  /// Cropped, as floats, and resized.
  ValueId framed(ValueId x) {
    const auto& crop = m_steps.crop;
    const ImageSize size = crop ? crop->size : m_steps.size;
    if (crop) x = m_nodes.slice(x, {2, 3}, {crop->top, crop->left}, {crop->top + size.height, crop->left + size.width});
    x = m_nodes.cast(x, ElementType::Float32);
    if (!m_steps.resize) return x;
    return m_nodes.resize(x, resizingFactor(size.height, m_steps.resize->height),
                          resizingFactor(size.width, m_steps.resize->width));
  }

  /// 256ths of bytes are exact as floats, so this is the integer arithmetic that it stands for.
  ValueId mixed(ValueId planes, const Preprocessing::Matrix& matrix) {
    const auto column = [&](std::size_t place) {
      std::vector<float> entries;
      for (const auto& row : matrix | std::views::take(m_input.channels))
        entries.push_back(static_cast<float>(row[place]) / 256);
      return entries;
    };
    ValueId sum = m_nodes.channelValues(column(3));
    for (std::size_t channel = 0; channel < 3; ++channel) {
      const std::vector<float> weights = column(channel);
      if (channel > 0 && std::ranges::count(weights, 0) == std::ssize(weights)) continue;
      const ValueId term = m_nodes.add("Mul", {framed(plane(planes, channel)), m_nodes.channelValues(weights)});
      sum = m_nodes.add("Add", {term, sum});
    }
    // After a resize the sums are not exact, and rounding them down would make runtimes differ by whole levels.
    return m_nodes.clip(m_steps.resize ? sum : m_nodes.add("Floor", {sum}), 0, 255);
  }

  NodeWriter& m_nodes;
  Preprocessing m_steps;
  ImageInput m_input;
};

Model withOpsetFor(Model model, const Preprocessing& steps) {
  constexpr int raisedOpset = 13;
  if (model.opset() < firstOpsetThatBroadcasts)
    throw badInput("preprocessing needs opset {}, and the model has {}", firstOpsetThatBroadcasts, model.opset());
  format::allowUnlistedWeights(model);
  if (!steps.resize || model.opset() >= firstOpsetThatResizes) return model;
  if (const auto obstacle = rewriting::obstacleToOpset(model, raisedOpset))
    throw badInput("the image cannot be resized: {}", *obstacle);
  model = rewriting::atOpset(model, raisedOpset);
  model.irVersion = std::max(model.irVersion, format::lowestIrVersion(model));
  return model;
}

Model withStepsAhead(Model model, const ImageInput& input, const Preprocessing& steps) {
  // What the nodes and their bodies know moves to another name, and the bytes get the old one.
  model = withOpsetFor(std::move(model), steps);
  const std::string innerName = rewriting::Names(*model.graph).forValue(input.name + "_preprocessed");
  model = renameInterface(model, {{input.name, innerName}});
  Graph graph = *model.graph;
  ValueId& slot = *std::ranges::find(graph.inputs, innerName, [&](ValueId id) { return graph.values[id].name; });
  const ValueId inner = std::exchange(slot, static_cast<ValueId>(graph.values.size()));
  TensorType type{ElementType::UInt8, Shape{input.batch}};
  type.shape->append_range(steps.format->extentsFor(steps.size));
  graph.values[inner].declared.reset();
  graph.values.push_back({.name = input.name, .type = type, .declared = type});

  NodeWriter nodes(graph, model.opset(), inner);
  nodes.finish(StepWriter(nodes, steps, input).write(slot));
  model.graph = std::make_shared<const Graph>(std::move(graph));
  return inferTypes(std::move(model));
}

}  // namespace

Model withPreprocessing(const Model& model, const std::map<std::string, std::string>& stepsByInput) {
  const std::vector<Value> inputs = inputsBeforePreprocessing(model, {});
  Model result = model;
  for (const auto& [name, text] : stepsByInput) {
    const ImageInput input = imageInputNamed(inputs, name);
    result = withStepsAhead(std::move(result), input, fittedTo(Preprocessing::from(text), input));
  }
  return result;
}

}  // namespace fusescope
