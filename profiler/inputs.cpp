#include "profiler/inputs.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <random>
#include <set>

#include "model/near_names.h"
#include "model/numeric.h"

namespace fusescope {
namespace {

bool mentions(std::string name, std::string_view word) {
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return name.contains(word);
}

/// Gives each input its extents, and each named dimension one size.
class ShapeBinder {
 public:
  ShapeBinder(const Graph& graph, const InputShapes& given, std::span<const Tensor> sample) : m_graph(graph) {
    if (!sample.empty() && sample.size() != graph.inputs.size()) {
      throw badInput("the model has {} inputs, but the sample has {}", graph.inputs.size(), sample.size());
    }
    std::vector<std::string_view> names;
    for (const ValueId input : graph.inputs) names.emplace_back(graph.values[input].name);
    for (const auto& [name, extents] : given) {
      if (!std::ranges::contains(names, name)) {
        throw badInput("input-shape: the model has no input '{}'{}", name, suggestion(name, names));
      }
    }
    for (std::size_t place = 0; place < graph.inputs.size(); ++place) {
      const Value& input = graph.values[graph.inputs[place]];
      if (!sample.empty()) {
        bind(input, sample[place].extents());
      } else if (given.contains(input.name)) {
        bind(input, given.at(input.name));
      }
    }
  }

  /// Completes the inputs that were not given. A dimension that is still open is an error, unless `guess`.
  InputShapes complete(bool guess) && {
    for (const ValueId id : m_graph.inputs) {
      const Value& input = m_graph.values[id];
      if (m_shapes.contains(input.name)) continue;
      if (!input.type.shape) {
        throw badInput("the model does not say what shape input '{0}' has; give --inputs, or --input-shape '{0}:SIZES'",
                       input.name);
      }
      Extents extents;
      for (std::size_t axis = 0; axis < input.type.shape->size(); ++axis) {
        const Dim& dim = (*input.type.shape)[axis];
        const std::optional<std::int64_t> size = dim.bound(m_sizes).number();
        if (!size && !guess) throw unbound(input, *input.type.shape, axis);
        extents.push_back(size.value_or(usualSize(*input.type.shape, axis)));
        if (!size && dim.isKnown()) m_sizes[dim.toString()] = extents.back();
      }
      m_shapes[input.name] = extents;
    }
    return std::move(m_shapes);
  }

 private:
  void bind(const Value& input, const Extents& extents) {
    m_shapes[input.name] = extents;
    if (!input.type.shape) return;
    const Shape& shape = *input.type.shape;
    const auto misfit = [&](const std::string& why) {
      return badInput("input '{}' is {}, but {} was given{}", input.name, toString(shape), toString(extents), why);
    };
    if (shape.size() != extents.size()) throw misfit("");
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis].number()) {
        if (shape[axis].number() != extents[axis]) throw misfit("");
      } else if (shape[axis].isKnown()) {
        const auto& [name, size] = *m_sizes.try_emplace(shape[axis].toString(), extents[axis]).first;
        if (size != extents[axis]) throw misfit(formatted(", and '{}' is {} elsewhere", name, size));
      }
    }
  }

  static std::int64_t usualSize(const Shape& shape, std::size_t axis) {
    const std::string name = shape[axis].toString();
    if (mentions(name, "batch")) return 1;
    if (mentions(name, "seq") || mentions(name, "len")) return 128;
    if (axis == 0) return 1;
    if (shape.size() == 4) return axis == 1 && shape[3] != Dim(3) ? 3 : 224;
    return 128;
  }

  static Error unbound(const Value& input, const Shape& shape, std::size_t axis) {
    std::string example;
    for (std::size_t i = 0; i < shape.size(); ++i) {
      example += formatted("{}{}", i == 0 ? "" : ",", shape[i].number().value_or(usualSize(shape, i)));
    }
    return badInput("input '{}' is {}, with the unbound dimension '{}'; give --inputs, or e.g. --input-shape '{}:{}'",
                    input.name, toString(shape), shape[axis].toString(), input.name, example);
  }

  const Graph& m_graph;
  InputShapes m_shapes;
  std::map<std::string, std::int64_t> m_sizes;
};

/// The rows of the smallest table that the input indexes, after whatever only moves or converts it.
std::optional<std::int64_t> smallestTable(const Graph& graph, ValueId input) {
  static constexpr auto moving =
      std::to_array<std::string_view>({"Cast", "Concat", "Expand", "Flatten", "Identity", "Reshape", "Slice", "Split",
                                       "Squeeze", "Transpose", "Unsqueeze"});
  std::optional<std::int64_t> smallest;
  std::set<ValueId> seen{input};
  for (std::vector<ValueId> pending{input}; !pending.empty();) {
    const ValueId value = pending.back();
    pending.pop_back();
    for (const NodeId consumer : graph.values[value].consumers) {
      const Node& node = graph.nodes[consumer];
      if (node.is("Gather") && node.input(1) == value && node.input(0) != none) {
        const Shape table = graph.values[node.inputs[0]].type.shape.value_or(Shape{});
        auto axis = node.attribute<std::int64_t>("axis", 0);
        axis += axis < 0 ? std::ssize(table) : 0;
        const auto rows = axis >= 0 && axis < std::ssize(table) ? table[axis].number() : std::nullopt;
        if (rows > 0) smallest = std::min(rows, smallest ? smallest : rows);
      } else if (std::ranges::contains(moving, node.op) && (node.input(0) == value || node.is("Concat"))) {
        for (const ValueId output : node.outputs) {
          if (output != none && seen.insert(output).second) pending.push_back(output);
        }
      }
    }
  }
  return smallest;
}

Tensor seededInput(const Graph& graph, ValueId id, const Extents& extents, std::mt19937& random) {
  const Value& input = graph.values[id];
  const ElementType type = input.type.element;
  if (!isNumeric(type)) throw badInput("input '{}' is of type {}, which cannot be made up", input.name, nameOf(type));

  std::optional<std::int64_t> bound = smallestTable(graph, id);
  if (!bound && (type == ElementType::UInt8 || type == ElementType::Int8)) bound = 256;  // pixels
  // Other integers are masks, lengths or counts, for all of which 1 is valid.
  const bool ones = mentions(input.name, "mask") || (!isFloat(type) && !bound);
  std::normal_distribution<double> normal;
  return Tensor::filled(type, extents, [&](std::span<std::byte> bytes) {
    for (std::int64_t i = 0, count = elementCount(extents); i < count; ++i) {
      if (ones || bound) {
        setInteger(type, bytes.data(), i, ones ? 1 : static_cast<std::int64_t>(random() % *bound));
      } else {
        setReal(type, bytes.data(), i, normal(random));
      }
    }
  });
}

}  // namespace

InputShapes resolveShapes(const Model& model, const InputShapes& given, std::span<const Tensor> sample) {
  return ShapeBinder(*model.graph, given, sample).complete(false);
}

InputShapes suggestShapes(const Model& model, const InputShapes& given) {
  return ShapeBinder(*model.graph, given, {}).complete(true);
}

std::vector<Tensor> seededInputs(const Model& model, const InputShapes& shapes, std::uint32_t seed) {
  const Graph& graph = *model.graph;
  const InputShapes all = resolveShapes(model, shapes);
  std::mt19937 random(seed);
  std::vector<Tensor> inputs;
  inputs.reserve(graph.inputs.size());
  for (const ValueId id : graph.inputs) inputs.push_back(seededInput(graph, id, all.at(graph.values[id].name), random));
  return inputs;
}

}  // namespace fusescope
