#include "profiler/inputs/usual_sizes.h"

#include <cmath>
#include <ranges>

#include "model/weight_axes.h"
#include "optimizer/option_values.h"
#include "profiler/inputs/names.h"

namespace fusescope {
namespace {

constexpr std::int64_t usualSequence = 128;
constexpr std::int64_t usualPast = 32;
constexpr std::int64_t usualSide = 224;
constexpr std::int64_t usualVolumeSide = 64;

/// Exporters name dimensions "past_sequence_length + 1" or "2*batch". Absent if a name in it has no size.
std::optional<double> valueOfFormula(std::string_view text, const Sizes& sizes) {
  for (const char* operators : {"+-", "*/"}) {
    const std::size_t at = text.find_last_of(operators);
    if (at == std::string_view::npos) continue;
    const bool isDoubled = at > 0 && text.substr(at - 1, 2) == "//";
    const std::optional<double> a = valueOfFormula(text.substr(0, isDoubled ? at - 1 : at), sizes);
    const std::optional<double> b = valueOfFormula(text.substr(at + 1), sizes);
    if (!a || !b || (text[at] == '/' && *b == 0)) return {};
    if (text[at] == '/') return std::floor(*a / *b);
    return text[at] == '*' ? *a * *b : text[at] == '+' ? *a + *b : *a - *b;
  }
  text = spelling::trimmed(text);
  if (const auto found = sizes.find(std::string(text)); found != sizes.end()) return found->second;
  return wholeTextAs<int>(text);
}

/// The size that a reader's weights require of this axis of its input.
std::optional<std::int64_t> requiredBy(const Graph& graph, const Node& node, std::size_t axis, std::size_t rank) {
  if (node.input(1) == none) return {};
  const Extents weights = graph.values[node.inputs[1]].type.extents().value_or(Extents());
  const std::optional<WeightAxes> axes = weightAxesOf(node, weights.size());
  if (!axes || node.attribute<std::int64_t>("transA", 0) != 0) return {};
  const bool isConvolution = node.op.contains("Conv");
  if (axis != (isConvolution ? 1 : rank - 1)) return {};
  return weights[axes->depth] * (node.is("ConvTranspose") ? 1 : node.attribute<std::int64_t>("group", 1));
}

/// A sequence is no longer than the table of positions that is sliced to its length.
Sizes limitsFromTables(const Graph& graph, const Sizes& ones) {
  constexpr std::int64_t huge = 1 << 24;
  Sizes limits;
  for (const Node& node : graph.nodes) {
    if (!node.is("Slice") || node.outputs.empty() || node.outputs[0] == none) continue;
    for (const Dim& size : graph.values[node.outputs[0]].type.shape.value_or(Shape())) {
      const std::string name = size.number() ? "" : size.toString();
      if (!ones.contains(name)) continue;
      const std::int64_t most = size.bound({{name, huge}}).number().value_or(huge);
      std::int64_t& limit = limits.try_emplace(name, most).first->second;
      limit = std::min(limit, most);
    }
  }
  return limits;
}

/// Empty if the name was only made from the input's, which says nothing of the axis.
std::string ownNameOf(const OpenDimension& dimension) {
  const auto& [input, axis] = dimension.axes.front();
  const bool isMade =
      dimension.name == formatted("{}_dim{}", input, axis) || dimension.name == formatted("{}:{}", input, axis);
  return isMade ? "" : dimension.name;
}

bool isFormula(const std::string& name) { return name.find_first_of("+*") != std::string::npos; }

}  // namespace

std::string dimensionName(const Value& input, std::size_t axis) {
  const bool isNamed = input.type.shape && (*input.type.shape)[axis].isKnown();
  return isNamed ? (*input.type.shape)[axis].toString() : formatted("{}:{}", input.name, axis);
}

UsualSizes::UsualSizes(const Model& model, const Shaping& shaping)
    : m_graph(*model.graph), m_format(shaping.format), m_dimensions(openDimensionsOf(model, shaping)) {
  for (const ValueId id : m_graph.inputs) {
    const Value& input = m_graph.values[id];
    m_inputs[input.name] = &input;
    const bool holdsTokens = hasWord(input.name, {"ids", "tokens", "embeds", "query"}) && !namesThePast(input.name);
    if (!m_tokens && holdsTokens && input.type.shape && input.type.shape->size() >= 2) m_tokens = &input;
  }
  for (const OpenDimension& dimension : m_dimensions) m_ones[dimension.name] = 1;
  if (!m_dimensions.empty()) m_limits = limitsFromTables(m_graph, m_ones);

  const auto isPast = [](const OpenDimension& dimension) {
    const auto isOfACache = [](const auto& axis) { return namesThePast(axis.first) && axis.second > 0; };
    const std::string name = ownNameOf(dimension);
    return !isFormula(name) && !mentions(name, {"batch", "total", "encoder", "head"}) &&
           (mentions(name, {"past"}) || std::ranges::all_of(dimension.axes, isOfACache));
  };
  if (const auto past = std::ranges::find_if(m_dimensions, isPast); past != m_dimensions.end()) m_past = *past;
}

std::int64_t UsualSizes::sizeOf(const OpenDimension& dimension) const {
  for (const auto& [name, axis] : dimension.axes) {
    const Value& input = *m_inputs.at(name);
    for (const NodeId reader : input.consumers) {
      const Node& node = m_graph.nodes[reader];
      if (!input.type.shape || node.input(0) == none || &m_graph.values[node.inputs[0]] != &input) continue;
      if (const auto required = requiredBy(m_graph, node, axis, input.type.shape->size())) return *required;
    }
  }
  std::int64_t size = sizeByHabit(dimension);
  if (const auto limit = m_limits.find(dimension.name); limit != m_limits.end()) size = std::min(size, limit->second);
  return std::clamp(size, dimension.range.least, dimension.range.most);
}

std::int64_t UsualSizes::sizeByHabit(const OpenDimension& dimension) const {
  const auto& [inputName, axis] = dimension.axes.front();
  const Value& input = *m_inputs.at(inputName);
  const Shape shape = input.type.shape.value_or(Shape());
  const std::string name = ownNameOf(dimension);
  if (mentions(name, {"batch"})) return 1;
  if (m_past && (dimension == *m_past || (axis > 0 && namesThePast(inputName) && !mentions(name, {"encoder"})))) {
    return usualPast;
  }
  // A decoder that is given its past takes one token at a time.
  const auto isOfTokens = [&](const auto& at) { return m_tokens && at.first == m_tokens->name && at.second == 1; };
  if (m_past && std::ranges::any_of(dimension.axes, isOfTokens)) return 1;
  if (mentions(name, {"seq", "len", "token"})) return usualSequence;
  if (mentions(name, {"height", "width"})) return shape.size() == 5 ? usualVolumeSide : usualSide;
  if (axis == 0) return 1;

  const std::string axes = shape.size() >= 4 ? imageAxesOf(shape, m_format) : "";
  if (axes.empty()) return usualSequence;
  return axes[axis] == 'C' ? 3 : shape.size() == 5 ? usualVolumeSide : usualSide;
}

/// A decoder's mask covers its past and its new tokens, whatever the exporter called that.
bool UsualSizes::isTotalLength(const OpenDimension& dimension) const {
  if (!m_past || dimension == *m_past || mentions(dimension.name, {"encoder"})) return false;
  const auto endsAMask = [&](const auto& axis) {
    const std::optional<Shape>& shape = m_inputs.at(axis.first)->type.shape;
    return mentions(axis.first, {"mask"}) && !mentions(axis.first, {"encoder", "cross"}) && axis.second > 0 && shape &&
           axis.second + 1 == shape->size();
  };
  return mentions(ownNameOf(dimension), {"total"}) || std::ranges::all_of(dimension.axes, endsAMask);
}

std::optional<std::int64_t> UsualSizes::derivedSize(const OpenDimension& dimension, const Sizes& sizes) const {
  if (isTotalLength(dimension)) {
    if (!sizes.contains(m_past->name)) return {};
    std::optional<std::int64_t> tokens = m_tokens ? (*m_tokens->type.shape)[1].number() : 1;
    if (!tokens && sizes.contains(dimensionName(*m_tokens, 1))) tokens = sizes.at(dimensionName(*m_tokens, 1));
    return tokens ? std::optional(sizes.at(m_past->name) + *tokens) : std::nullopt;
  }
  constexpr std::size_t longestFormula = 200;
  if (dimension.name.size() > longestFormula || ownNameOf(dimension).find_first_of("+-*/") == std::string::npos)
    return {};
  const std::optional<double> value = valueOfFormula(dimension.name, sizes);
  if (!value) return {};
  return static_cast<std::int64_t>(std::clamp<double>(*value, 0, INT32_MAX));
}

std::int64_t UsualSizes::pastLength(const InputShapes& shapes) const { return m_past ? m_past->sizeIn(shapes) : 0; }

std::optional<std::int64_t> UsualSizes::tokenCount(const InputShapes& shapes) const {
  return m_tokens ? std::optional(shapes.at(m_tokens->name).at(1)) : std::nullopt;
}

}  // namespace fusescope
