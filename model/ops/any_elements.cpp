#include "model/ops/any_elements.h"

#include <algorithm>

#include "model/distinct.h"
#include "model/lowering.h"
#include "model/narrow.h"
#include "model/numeric.h"
#include "model/ops/composition.h"
#include "model/system/files.h"

namespace fusescope::ops {
namespace {

/// No operator takes indices of this type, or gives it unless it was given it.
constexpr ElementType placeType = ElementType::UInt32;

/// The bytes of each element.
std::vector<std::string> spellingsOf(const Tensor& tensor) {
  if (tensor.type() == ElementType::String) return tensor.toStrings();
  const Tensor whole = isNarrow(tensor.type()) ? codesOf(tensor) : tensor;
  const std::string_view bytes = asText(whole.bytes());
  const std::int64_t size = byteSize(whole.type());
  std::vector<std::string> spellings(tensor.size());
  for (std::int64_t i = 0; i < std::ssize(spellings); ++i) spellings[i] = bytes.substr(i * size, size);
  return spellings;
}

/// The distinct elements of some tensors, in order. The first is zero, or the empty string.
class ElementList {
 public:
  explicit ElementList(std::span<const Tensor> tensors) {
    for (const Tensor& tensor : tensors) {
      if (!needsStandIns(tensor.type())) continue;
      if (!isEmpty() && tensor.type() != m_type)
        throw badInput("it mixes {} and {}", nameOf(m_type), nameOf(tensor.type()));
      m_type = tensor.type();
      m_spellings.append_range(spellingsOf(tensor));
    }
    m_spellings.emplace_back(byteSize(m_type), '\0');
    sortWithoutRepeats(m_spellings);
  }

  [[nodiscard]] bool isEmpty() const { return m_type == ElementType::Unknown; }

  [[nodiscard]] Tensor placesOf(const Tensor& tensor) const {
    std::vector<std::int64_t> places;
    for (const std::string& spelling : spellingsOf(tensor))
      places.push_back(std::ranges::lower_bound(m_spellings, spelling) - m_spellings.begin());
    return tensorOfIntegers(placeType, tensor.extents(), places);
  }

  [[nodiscard]] Tensor elementsAt(const Tensor& places) const {
    std::vector<std::string> chosen;
    for (const std::int64_t place : places.toIntegers()) {
      if (place >= std::ssize(m_spellings)) throw badInput("it mixes {} and {}", nameOf(m_type), nameOf(placeType));
      chosen.push_back(m_spellings[place]);
    }
    if (m_type == ElementType::String) return Tensor::ofStrings(places.extents(), chosen);
    return Tensor::filled(m_type, places.extents(), [&](std::span<std::byte> bytes) {
      for (std::int64_t i = 0; i < std::ssize(chosen); ++i) {
        if (isNarrow(m_type)) {
          setCode(m_type, bytes.data(), i, chosen[i].front());
        } else {
          std::ranges::copy(asBytes(chosen[i]), bytes.begin() + (i * byteSize(m_type)));
        }
      }
    });
  }

 private:
  ElementType m_type = ElementType::Unknown;
  std::vector<std::string> m_spellings;
};

std::vector<Tensor> computeOnNumbers(const Node& pattern, int opset, std::span<const Tensor> inputs) {
  std::vector<std::optional<Value>> values;
  for (const Tensor& input : inputs) {
    auto& value = values.emplace_back();
    if (input.type() == ElementType::Unknown) continue;
    value = Value{.name = formatted("input {}", values.size() - 1),
                  .type = {input.type(), shapeOf(input.extents())},
                  .weight = input};
  }
  const Graph graph = graphOfNode(pattern, std::move(values), pattern.outputs.size());
  const Node& node = graph.nodes.front();
  const Operator& op = *findOperator(node);
  if (op.lower) return evaluateNode(graph, node, opset);
  if (op.compute) return op.compute(HostCall(graph, node, opset, inputs));

  Inference call(graph, node, opset);  // Shape and Size, which inference works out
  inferResults(op, call);
  return {Tensor::ofIntegers(call.resultType().extents().value(), numbersOf(op.follow(call).value()).value())};
}

}  // namespace

bool needsStandIns(ElementType type) { return type != ElementType::Unknown && (!isNumeric(type) || isNarrow(type)); }

std::vector<Tensor> computeOnAnyElements(const Node& node, int opset, std::span<const Tensor> inputs) {
  const ElementList list(inputs);
  std::vector<Tensor> numbers;
  for (const Tensor& input : inputs) {
    if (input.container()) throw badInput("a tensor is needed, but this is {}", input.describe());
    numbers.push_back(needsStandIns(input.type()) ? list.placesOf(input) : input);
  }
  std::vector<Tensor> results = computeOnNumbers(node, opset, numbers);
  for (Tensor& result : results) {
    std::ignore = result.bytes();  // so that the time and any error are this node's
    if (!list.isEmpty() && result.type() == placeType) result = list.elementsAt(result);
  }
  return results;
}

}  // namespace fusescope::ops
