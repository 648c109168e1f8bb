// Inputs that are made up, and yet valid.

#include <array>
#include <random>

#include "model/numeric.h"
#include "model/system/memory.h"
#include "model/value_file.h"
#include "profiler/inputs.h"
#include "profiler/inputs/names.h"
#include "profiler/inputs/uses.h"
#include "profiler/inputs/usual_sizes.h"

namespace fusescope {
namespace {

class InputMaker {
 public:
  InputMaker(const Model& model, const InputShapes& shapes, std::uint32_t seed)
      : m_graph(*model.graph), m_shapes(resolveShapes(model, shapes)), m_usual(model, {}), m_random(seed) {}

  Tensor make(ValueId id) {
    const Value& input = m_graph.values[id];
    const InputUse use = useOf(m_graph, id, m_shapes);
    if (!input.type.containers.empty()) return contained(input, use, input.type.containers);
    return plain(input, use, m_shapes.at(input.name));
  }

 private:
  /// Gives the element at a place.
  using Source = std::function<double(std::int64_t)>;

  static Source repeating(std::vector<double> elements) {
    return [elements = std::move(elements)](std::int64_t place) { return elements[place % std::ssize(elements)]; };
  }
  static Source always(std::int64_t element) { return repeating({static_cast<double>(element)}); }

  Tensor contained(const Value& input, const InputUse& use, std::span<const Container> containers) {
    constexpr std::int64_t usualItems = 3;
    const ElementType type = input.type.element;
    if (containers.empty()) return plain(input, use, itemExtentsOf(input));
    if (containers[0] == Container::Map) {
      throw badInput("input '{}' is a map, which cannot be made up; give --inputs", input.name);
    }
    std::vector<Tensor> items(containers[0] == Container::Sequence ? usualItems : 1);
    for (Tensor& item : items) item = contained(input, use, containers.subspan(1));
    return Tensor::holding(containers[0], type, std::move(items));
  }

  static Extents itemExtentsOf(const Value& input) {
    constexpr std::int64_t usualSize = 4;
    Extents extents;
    for (const Dim& size : statedItemShape(input).value_or(Shape(1)))
      extents.push_back(size.number().value_or(usualSize));
    return extents;
  }

  Tensor plain(const Value& input, const InputUse& use, const Extents& extents) {
    const ElementType type = input.type.element;
    if (type == ElementType::String) return words(use, extents);
    if (!isNumeric(type)) throw badInput("input '{}' is of type {}, which cannot be made up", input.name, nameOf(type));
    requireMemory(byteSize(type, elementCount(extents)), formatted("input '{}' as {}", input.name, toString(extents)));
    const Source source = sourceFor(input, use, extents);
    return Tensor::filled(type, extents, [&](std::span<std::byte> bytes) {
      for (std::int64_t i = 0, count = elementCount(extents); i < count; ++i) {
        if (isAnyFloat(type)) {
          setReal(type, bytes.data(), i, source(i));
        } else {
          setInteger(type, bytes.data(), i, truncated(source(i)));
        }
      }
    });
  }

  Tensor words(const InputUse& use, const Extents& extents) {
    static constexpr std::array some{"the", "quick", "brown", "fox", "jumps", "over", "a", "lazy", "dog"};
    constexpr std::int64_t mostStrings = 1 << 24;
    if (elementCount(extents) > mostStrings) throw badInput("string{} is too large to make up", toString(extents));
    std::vector<std::string> strings(elementCount(extents));
    for (std::string& text : strings) {
      const std::size_t choice = m_random() % some.size();
      text = use.isConverted ? std::to_string(choice) : some.at(choice);
    }
    return Tensor::ofStrings(extents, strings);
  }

  Source sourceFor(const Value& input, const InputUse& use, const Extents& extents) {
    const ElementType type = input.type.element;
    if (Source source = isAnyFloat(type) ? nullptr : countedSource(input, use, extents)) return source;
    if (!use.elements.empty()) return repeating(use.elements);
    if (mentions(input.name, {"mask"})) return always(1);
    const bool holdsPixels = type == ElementType::UInt8 || type == ElementType::Int8;
    if (use.rows || holdsPixels) {
      const std::int64_t rows = use.rows.value_or(256);
      // An id stays what it is in a narrow type.
      const std::int64_t bound =
          use.rows && byteSize(type) < 4 ? std::min<std::int64_t>(rows, type == ElementType::Int8 ? 128 : 256) : rows;
      return [this, bound](std::int64_t) { return static_cast<double>(m_random() % bound); };
    }
    // Other integers are flags or counts, and a few floats are factors, for all of which 1 is valid.
    constexpr std::int64_t fewElements = 8;
    const bool isFactor = use.isPositive || hasWord(input.name, {"scale", "scales", "speed", "temperature", "penalty"});
    if (!isAnyFloat(type) || (isFactor && elementCount(extents) <= fewElements)) return always(1);
    if (use.isPositive) return [this](std::int64_t) { return std::uniform_real_distribution(0.5, 1.5)(m_random); };
    return [this, normal = std::normal_distribution<double>()](std::int64_t) mutable { return normal(m_random); };
  }

  /// For integers whose name says that they count something in the other inputs; else null.
  [[nodiscard]] Source countedSource(const Value& input, const InputUse& use, const Extents& extents) const {
    const std::string& name = input.name;
    const std::int64_t past = m_usual.pastLength(m_shapes);
    if (input.type.element == ElementType::Bool || mentions(name, {"mask"})) return nullptr;
    if (mentions(name, {"token_type", "segment"})) return always(0);
    if (hasWord(name, {"position", "positions", "pos"})) {
      const std::int64_t length = extents.empty() ? 1 : extents.back();
      const std::int64_t rows = use.rows.value_or(INT64_MAX);
      return [=](std::int64_t place) { return static_cast<double>(std::min(past + place % length, rows - 1)); };
    }
    if (hasWord(name, {"sr"}) || (mentions(name, {"sampl"}) && hasWord(name, {"rate"}))) return always(16'000);
    if (hasWord(name, {"size", "sizes", "shape"}) && !extents.empty() && extents.back() == 2 && use.elements.empty()) {
      if (std::vector<double> sides = imageSides(); !sides.empty()) return repeating(std::move(sides));
    }
    if (!hasWord(name, {"len", "lens", "length", "lengths", "seqlen", "seqlens"})) return nullptr;
    // A mask that is made from a length has to be as long as the data; an attention knows best what it needs.
    const bool isCounted = use.elements.size() == 1 && !countsUpTo(input);
    if (isCounted) return nullptr;
    if (mentions(name, {"past"})) return always(past);
    const std::int64_t length = lengthOfData(name);
    if (mentions(name, {"seqlens_k"})) return always(past + length - 1);
    return always(mentions(name, {"total"}) ? past + length : length);
  }

  [[nodiscard]] bool countsUpTo(const Value& input) const {
    return std::ranges::any_of(
        input.consumers, [&](NodeId id) { return m_graph.nodes[id].is("Range") || m_graph.nodes[id].is("Slice"); });
  }

  /// The height and width of the first image among the inputs.
  [[nodiscard]] std::vector<double> imageSides() const {
    for (const ValueId id : m_graph.inputs) {
      const auto found = m_shapes.find(m_graph.values[id].name);
      if (found == m_shapes.end() || found->second.size() != 4) continue;
      const Extents& extents = found->second;
      const std::size_t height = imageAxesOf({extents.begin(), extents.end()}, "auto").find('H');
      return {static_cast<double>(extents[height]), static_cast<double>(extents[height + 1])};
    }
    return {};
  }

  /// Of the input that `name` is the length of: `x` for `x_lens`, or else the tokens, or else the first with a batch.
  [[nodiscard]] std::int64_t lengthOfData(const std::string& name) const {
    const Value* data = nullptr;
    bool isNamesake = false;
    for (const ValueId id : m_graph.inputs) {
      const Value& input = m_graph.values[id];
      if (input.name == name || !m_shapes.contains(input.name) || m_shapes.at(input.name).size() < 2) continue;
      if (!isNamesake && (!data || name.starts_with(input.name))) {
        data = &input;
        isNamesake = name.starts_with(input.name);
      }
    }
    if (const auto tokens = m_usual.tokenCount(m_shapes); tokens && !isNamesake) return *tokens;
    if (!data) return 1;
    // Time is the axis that the model leaves open, or else the longest.
    const Extents& extents = m_shapes.at(data->name);
    for (std::size_t axis = extents.size() - 1; data->type.shape && axis > 0; --axis) {
      if (!(*data->type.shape)[axis].number()) return extents[axis];
    }
    return std::ranges::max(extents | std::views::drop(1));
  }

  const Graph& m_graph;
  InputShapes m_shapes;
  UsualSizes m_usual;
  std::mt19937 m_random;
};

}  // namespace

std::vector<Tensor> seededInputs(const Model& model, const InputShapes& shapes, std::uint32_t seed) {
  std::int64_t bytes = 0;
  for (const ValueId id : model.graph->inputs) {
    const Value& input = model.graph->values[id];
    if (shapes.contains(input.name)) bytes += byteSize(input.type.element, elementCount(shapes.at(input.name)));
  }
  requireMemory(bytes, "making inputs of these shapes");
  InputMaker maker(model, shapes, seed);
  std::vector<Tensor> inputs;
  inputs.reserve(model.graph->inputs.size());
  for (const ValueId id : model.graph->inputs) inputs.push_back(maker.make(id));
  return inputs;
}

std::vector<Tensor> usualInputs(const Model& model, const Recipe& recipe) {
  return seededInputs(model, suggestShapes(model, recipe.inputShapes, recipe.shaping));
}

}  // namespace fusescope
