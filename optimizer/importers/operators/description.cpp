#include "optimizer/importers/operators/description.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "model/letter_case.h"
#include "model/units.h"
#include "optimizer/importers/names.h"
#include "optimizer/json_text.h"
#include "optimizer/option_values.h"

namespace fusescope::importing {
namespace {

using Description = nlohmann::ordered_json;

constexpr std::size_t mostDescribedOperators = 1000;
constexpr std::size_t mostDescribedAxes = 8;
constexpr double mostDescribedElements = 1LL << 40;

/// Null if it is absent.
const Description& entryOf(const Description& object, std::string_view key) {
  if (!object.is_object()) throw badInput("it is not an object with '{}'", key);
  return jsonAt(object, key);
}

const Description& listAt(const Description& object, std::string_view key) {
  const Description& list = entryOf(object, key);
  if (!list.is_array() && !list.is_null()) throw badInput("'{}' is not a list", key);
  return list;
}

std::string wordAt(const Description& object, std::string_view key) {
  const Description& word = entryOf(object, key);
  if (!word.is_string() && !word.is_null()) throw badInput("'{}' is not text", key);
  return word.is_null() ? "" : std::string(spelling::trimmed(word.get_ref<const std::string&>()));
}

/// Those of a number, a list, or a list of lists.
std::vector<double> numbersIn(const Description& value, std::string_view key) {
  if (value.is_boolean()) return {value.get<bool>() ? 1.0 : 0.0};
  if (value.is_number()) return {value.get<double>()};
  if (!value.is_array() && !value.is_null()) throw badInput("'{}' holds something other than numbers", key);
  std::vector<double> numbers;
  for (const Description& item : value) numbers.append_range(numbersIn(item, key));
  return numbers;
}

Extents wholeNumbersIn(const Description& value, std::string_view key) {
  Extents integers;
  for (const double number : numbersIn(value, key)) {
    if (number != std::trunc(number) || std::abs(number) > UINT32_MAX)
      throw badInput("'{}' holds {}, which is not a whole number of 32 bits", key, number);
    integers.push_back(static_cast<std::int64_t>(number));
  }
  return integers;
}

ElementType describedType(std::string_view word) {
  std::string name = spelling::normalized(word);
  if (name.starts_with("dt-")) name.erase(0, 3);
  return name == "undefined" ? ElementType::Unknown : elementTypeFor(name);
}

std::optional<std::vector<SizeRange>> describedAxes(const Extents& sizes, const Extents& bounds) {
  if (sizes == Extents{-2}) return {};
  if (sizes.size() > mostDescribedAxes) throw badInput("its shape has more than {} axes", mostDescribedAxes);
  if (const std::int64_t open = std::ranges::count(sizes, -1); !bounds.empty() && std::ssize(bounds) != 2 * open)
    throw badInput("'shape_range' needs one pair for each -1, and {} has {}", toString(sizes), open);
  std::vector<SizeRange> axes;
  double elements = 1;
  for (std::size_t next = 0; const std::int64_t size : sizes) {
    if (size < -1) throw badInput("{} is not a shape", toString(sizes));
    SizeRange& range = axes.emplace_back(size == -1 ? SizeRange{} : SizeRange{size, size});
    if (size == -1 && !bounds.empty()) {
      range = {bounds[next], bounds[next + 1] == -1 ? SizeRange::unbounded : bounds[next + 1]};
      next += 2;
      if (range.least < 0 || range.least > range.most)
        throw badInput("'shape_range' has [{}, {}], which holds no size", range.least, range.most);
    }
    elements *= static_cast<double>(std::max<std::int64_t>(range.least, 1));
  }
  if (elements > mostDescribedElements) throw badInput("{} would not fit in any memory", toString(sizes));
  return axes;
}

DescribedTensor describedTensor(const Description& object) {
  // A format of the device's own comes with the plain one that it was made from.
  const bool hasOrigin = !entryOf(object, "origin_shape").is_null() && !wordAt(object, "origin_format").empty();
  DescribedTensor tensor{.name = wordAt(object, "name"),
                         .format = upperCased(wordAt(object, hasOrigin ? "origin_format" : "format"))};
  if (tensor.format == "RESERVED") return {};
  if (tensor.format == "ND") tensor.format.clear();
  if (wordAt(object, "type").empty()) throw badInput("it has no 'type'");
  tensor.type = describedType(wordAt(object, "type"));
  if (tensor.type == ElementType::Unknown) return {};
  const Description& shape = listAt(object, hasOrigin ? "origin_shape" : "shape");
  if (shape.is_null()) throw badInput("it has no 'shape'");
  tensor.axes =
      describedAxes(wholeNumbersIn(shape, "shape"), wholeNumbersIn(listAt(object, "shape_range"), "shape_range"));

  const Description& elements = entryOf(object, "const_value");
  if (elements.is_null() || entryOf(object, "is_const") == false) return tensor;
  tensor.elements = numbersIn(elements, "const_value");
  if (!tensor.extents() || elementCount(*tensor.extents()) != std::ssize(*tensor.elements))
    throw badInput("its shape is not that of 'const_value', which has {}",
                   counted(std::ssize(*tensor.elements), "number"));
  return tensor;
}

std::vector<DescribedTensor> describedTensors(const Description& object, std::string_view key) {
  std::vector<DescribedTensor> tensors;
  for (const Description& item : listAt(object, key)) {
    try {
      tensors.push_back(describedTensor(item));
    } catch (const Error& error) {
      throw badInput("item {} of '{}': {}", tensors.size() + 1, key, error.what());
    }
  }
  if (tensors.empty() || tensors[0].type == ElementType::Unknown) throw badInput("it has no '{}'", key);
  return tensors;
}

Attribute describedAttribute(const Description& object) {
  static const std::vector<std::string_view> kinds{"bool",        "int",          "float",    "string",
                                                   "data-type",   "list-bool",    "list-int", "list-float",
                                                   "list-string", "list-list-int"};
  const std::string name = wordAt(object, "name");
  if (name.empty()) throw badInput("an attribute has no 'name'");
  const std::string kind = spelling::choiceFrom(wordAt(object, "type"), kinds);
  const Description& value = entryOf(object, "value");
  if (spelling::normalized(name) == "data-format") return {name, upperCased(wordAt(object, "value"))};
  if (kind == "string" || kind == "data-type") return {name, wordAt(object, "value")};
  if (kind == "list-string") {
    std::vector<std::string> words;
    for (const Description& item : listAt(object, "value")) {
      if (!item.is_string()) throw badInput("'{}' holds something other than text", name);
      words.push_back(item.get<std::string>());
    }
    return {name, words};
  }
  const std::vector<double> numbers = numbersIn(value, name);
  if (kind == "list-float") return {name, std::vector<float>(numbers.begin(), numbers.end())};
  if (kind.starts_with("list")) return {name, wholeNumbersIn(value, name)};
  if (numbers.size() != 1) throw badInput("'{}' needs one value", name);
  if (kind == "float") return {name, static_cast<float>(numbers[0])};
  return {name, wholeNumbersIn(value, name)[0]};
}

}  // namespace

std::optional<Extents> DescribedTensor::extents() const {
  if (!axes || std::ranges::any_of(*axes, &SizeRange::isOpen)) return {};
  return Extents(std::from_range, *axes | std::views::transform(&SizeRange::least));
}

std::vector<DescribedOperator> operatorsDescribedBy(std::string_view text) {
  const Description whole = parsedJson(text);
  if (!whole.is_array() || whole.empty())
    throw badInput(R"(it is not of the form [{{"op": "Add", "input_desc": [...], "output_desc": [...]}}])");
  if (whole.size() > mostDescribedOperators) throw badInput("it has more than {} operators", mostDescribedOperators);
  std::vector<DescribedOperator> operators;
  for (const Description& object : whole) {
    DescribedOperator& described = operators.emplace_back();
    try {
      described.node.op = wordAt(object, "op");
      if (described.node.op.empty()) throw badInput("it has no 'op'");
      described.inputs = describedTensors(object, "input_desc");
      described.outputs = describedTensors(object, "output_desc");
      for (const Description& item : listAt(object, "attr"))
        described.node.attributes.push_back(describedAttribute(item));
    } catch (const Error& error) {
      throw badInput("operator {}: {}", operators.size(), error.what());
    }
  }
  return operators;
}

}  // namespace fusescope::importing
