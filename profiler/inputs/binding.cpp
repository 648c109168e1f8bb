// From what the model, the Recipe and a sample say, to the extents of every input.

#include <algorithm>
#include <set>

#include "model/near_names.h"
#include "optimizer/input_options.h"
#include "profiler/inputs.h"
#include "profiler/inputs/usual_sizes.h"

namespace fusescope {
namespace {

/// Gives each open dimension one size. What is bound first wins.
class ShapeBinder {
 public:
  enum class Unbound : std::uint8_t { Refuse, Guess };

  ShapeBinder(const Model& model, const Shaping& shaping)
      : m_model(model), m_shaping(shaping), m_usual(model, shaping) {
    for (const ValueId id : model.graph->inputs) m_inputs[model.graph->values[id].name] = &model.graph->values[id];
    for (const auto& [name, axes] : shaping.open) {
      const Value& input = inputNamed(name);
      if (!input.type.shape) m_ranks[name] = axes.size();
      const Shape shape = shapeOf(input);
      const auto admits = [](const Dim& size, const SizeRange& range) {
        return !size.number() || (size.number() >= range.least && size.number() <= range.most);
      };
      if (std::ranges::equal(shape, axes, admits)) continue;
      throw badInput("input '{}' is {}, but [{}] was given", name, toString(shape), textOf(axes));
    }
  }

  void requireInputs(const InputShapes& shapes) const {
    for (const auto& [name, extents] : shapes) std::ignore = inputNamed(name);
  }

  /// For the shapes that the user gave.
  void requirePlainInputs(const InputShapes& shapes) const {
    for (const auto& [name, extents] : shapes) {
      if (const TensorType& type = inputNamed(name).type; !type.containers.empty())
        throw badInput("input-shape: input '{}' is {}, whose items take their shapes only from --inputs", name,
                       type.toString());
    }
  }

  void bind(const InputShapes& shapes) {
    requireInputs(shapes);
    for (const ValueId id : m_model.graph->inputs) {
      const Value& input = m_model.graph->values[id];
      if (shapes.contains(input.name)) bind(input, shapes.at(input.name));
    }
  }

  void bind(const ShapeProfile& profile) {
    for (const auto& [name, size] : namedProfile(m_model, m_shaping, profile)) m_sizes.emplace(name, size);
  }

  /// Takes the sizes that are still free, and do not follow from others.
  void prefer(const InputShapes& shapes) {
    requireInputs(shapes);
    for (const auto& [name, extents] : shapes) {
      if (!m_inputs.at(name)->type.shape) m_ranks.emplace(name, extents.size());
      for (std::size_t axis = 0; !m_inputs.at(name)->type.shape && axis < extents.size(); ++axis) {
        m_sizes.emplace(formatted("{}:{}", name, axis), extents[axis]);
      }
    }
    for (const OpenDimension& dimension : m_usual.dimensions()) {
      for (const auto& [name, axis] : dimension.axes) {
        if (m_usual.isDerived(dimension) || !shapes.contains(name) || axis >= shapes.at(name).size()) continue;
        m_sizes.emplace(dimension.name, shapes.at(name)[axis]);
      }
    }
  }

  void bindFirstProfile() {
    if (!m_shaping.profiles.empty()) bind(m_shaping.profiles.front());
  }

  [[nodiscard]] std::optional<Shape> statedShape(const Value& input) {
    if (!input.type.shape && !m_ranks.contains(input.name)) return {};
    for (const OpenDimension& dimension : m_usual.dimensions()) {
      if (!dimension.range.isOpen()) m_sizes.emplace(dimension.name, dimension.range.least);
    }
    Shape shape = shapeOf(input);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const auto size = shape[axis].number() ? m_sizes.end() : m_sizes.find(dimensionName(input, axis));
      if (size != m_sizes.end()) shape[axis] = size->second;
    }
    return shape;
  }

  InputShapes complete(Unbound unbound) {
    for (const OpenDimension& dimension : m_usual.dimensions()) {
      if (m_sizes.contains(dimension.name) || m_usual.isDerived(dimension)) continue;
      if (unbound == Unbound::Refuse && !isLeftToUs(dimension)) throw unboundError(dimension);
      m_sizes[dimension.name] = m_usual.sizeOf(dimension);
    }
    for (const OpenDimension& dimension : m_usual.dimensions()) {
      if (m_sizes.contains(dimension.name)) continue;
      const std::optional<std::int64_t> derived =
          dimension.range.isOpen() ? m_usual.derivedSize(dimension, m_sizes) : std::nullopt;
      m_sizes[dimension.name] = derived ? *derived : m_usual.sizeOf(dimension);
    }
    InputShapes shapes;
    for (const auto& [name, input] : m_inputs) {
      if (input->type.containers.empty()) shapes[name] = extentsOf(*input);
    }
    for (const OpenShape& open : m_shaping.open) {
      if (shapes.contains(open.input)) requireInside(open, shapes.at(open.input));
    }
    return shapes;
  }

 private:
  static std::string textOf(const std::vector<SizeRange>& axes) {
    return joined(axes, ", ", [](const SizeRange& axis) { return toString(axis); });
  }

  static void requireInside(const OpenShape& open, const Extents& extents) {
    const auto isInside = [](std::int64_t size, const SizeRange& range) {
      return size >= range.least && size <= range.most;
    };
    if (std::ranges::equal(extents, open.axes, isInside)) return;
    throw badInput("input '{}' would be {}, which is outside its input-shape [{}]", open.input, toString(extents),
                   textOf(open.axes));
  }

  [[nodiscard]] const Value& inputNamed(const std::string& name) const {
    if (const auto found = m_inputs.find(name); found != m_inputs.end()) return *found->second;
    std::vector<std::string_view> names;
    names.reserve(m_inputs.size());
    for (const auto& [each, input] : m_inputs) names.emplace_back(each);
    throw badInput("input-shape: the model has no input '{}'{}", name, suggestion(name, names));
  }

  [[nodiscard]] Shape shapeOf(const Value& input) const {
    if (input.type.shape) return *input.type.shape;
    if (m_ranks.contains(input.name)) return Shape(m_ranks.at(input.name));
    throw badInput("the model does not say what shape input '{0}' has; give --inputs, or --input-shape '{0}:SIZES'",
                   input.name);
  }

  [[nodiscard]] Extents extentsOf(const Value& input) const {
    Extents extents;
    for (const Dim& size : shapeOf(input)) {
      extents.push_back(size.number() ? *size.number() : m_sizes.at(dimensionName(input, extents.size())));
    }
    return extents;
  }

  void bind(const Value& input, const Extents& extents) {
    if (!input.type.containers.empty()) return;
    if (!input.type.shape) m_ranks.emplace(input.name, extents.size());
    const Shape shape = shapeOf(input);
    const auto misfit = [&](const std::string& why) {
      return badInput("input '{}' is {}, but {} was given{}", input.name, toString(shape), toString(extents), why);
    };
    if (shape.size() != extents.size()) throw misfit("");
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis].number()) {
        if (shape[axis].number() != extents[axis]) throw misfit("");
        continue;
      }
      const auto& [name, size] = *m_sizes.try_emplace(dimensionName(input, axis), extents[axis]).first;
      if (size != extents[axis]) throw misfit(formatted(", and '{}' is {} elsewhere", name, size));
    }
  }

  /// Someone who writes -1, or gives profiles, has thought of the open dimensions.
  [[nodiscard]] bool isLeftToUs(const OpenDimension& dimension) const {
    return !m_shaping.profiles.empty() || std::ranges::any_of(dimension.axes, [&](const auto& axis) {
      return std::ranges::contains(m_shaping.open, axis.first, &OpenShape::input);
    });
  }

  [[nodiscard]] Error unboundError(const OpenDimension& dimension) const {
    const auto& [name, axis] = dimension.axes.front();
    const Value& input = inputNamed(name);
    ShapeBinder guessing = *this;
    for (const OpenDimension& each : m_usual.dimensions()) guessing.m_sizes.emplace(each.name, m_usual.sizeOf(each));
    // The example settles every open dimension.
    std::vector<std::string> examples;
    for (const OpenDimension& each : m_usual.dimensions()) {
      const std::string& bearer = each.axes.front().first;
      const auto text = [](std::int64_t size) { return std::to_string(size); };
      const std::string example = bearer + ":" + joined(guessing.extentsOf(inputNamed(bearer)), ",", text);
      if (!std::ranges::contains(examples, example)) examples.push_back(example);
    }
    return badInput("input '{}' is {}, with the unbound dimension '{}'; give --inputs, or e.g. --input-shape '{}'",
                    name, toString(shapeOf(input)), shapeOf(input)[axis].toString(),
                    joined(examples, ";", std::identity()));
  }

  const Model& m_model;
  const Shaping& m_shaping;
  UsualSizes m_usual;
  std::map<std::string, const Value*> m_inputs;
  std::map<std::string, std::size_t> m_ranks;  ///< of the inputs whose rank the model does not state
  Sizes m_sizes;
};

}  // namespace

InputShapes resolveShapes(const Model& model, const InputShapes& given, std::span<const Tensor> sample,
                          const Shaping& shaping) {
  const Graph& graph = *model.graph;
  if (!sample.empty() && sample.size() != graph.inputs.size()) {
    throw badInput("the model has {} inputs, but the sample has {}", graph.inputs.size(), sample.size());
  }
  InputShapes sampled;
  for (std::size_t place = 0; place < sample.size(); ++place) {
    sampled[graph.values[graph.inputs[place]].name] = sample[place].extents();
  }
  ShapeBinder binder(model, shaping);
  binder.requirePlainInputs(given);
  binder.bind(sample.empty() ? given : sampled);
  binder.bindFirstProfile();
  return binder.complete(ShapeBinder::Unbound::Refuse);
}

InputShapes suggestShapes(const Model& model, const InputShapes& given, const Shaping& shaping) {
  ShapeBinder binder(model, shaping);
  binder.requirePlainInputs(given);
  binder.bind(given);
  binder.bindFirstProfile();
  return binder.complete(ShapeBinder::Unbound::Guess);
}

InputShapes shapesOf(const Model& model, const Recipe& recipe, const ShapeProfile& profile) {
  ShapeBinder(model, recipe.shaping).bind(recipe.inputShapes);  // refuses those that suit no profile
  ShapeBinder binder(model, recipe.shaping);
  binder.bind(profile);
  binder.prefer(recipe.inputShapes);
  return binder.complete(ShapeBinder::Unbound::Guess);
}

InputShapes shapesAround(const Model& model, const Recipe& recipe, const InputShapes& settled) {
  ShapeBinder binder(model, recipe.shaping);
  binder.bind(settled);
  binder.prefer(recipe.inputShapes);
  binder.bindFirstProfile();
  return binder.complete(ShapeBinder::Unbound::Guess);
}

std::optional<Shape> statedShape(const Model& model, const Recipe& recipe, const Value& input) {
  ShapeBinder binder(model, recipe.shaping);
  binder.bind(recipe.inputShapes);
  binder.bindFirstProfile();
  return binder.statedShape(input);
}

}  // namespace fusescope
