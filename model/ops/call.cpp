#include "model/ops/call.h"

#include <algorithm>

#include "model/numeric.h"

namespace fusescope::ops {
namespace {

constexpr std::size_t trackedAttributes = 64;

const Tensor* smallConstant(const Value& value) {
  const Tensor* constant = value.constant();
  return constant && constant->size() <= smallTensor ? constant : nullptr;
}

}  // namespace

void Call::fail(std::string_view format, std::format_args arguments) const {
  throw m_node.error(formattedFrom(format, arguments));
}

const Value& Call::value(std::size_t slot) const {
  require(has(slot), "input {} is missing", slot);
  return m_graph.values[m_node.inputs[slot]];
}

const Shape& Call::shape(std::size_t slot) const {
  const Value& input = value(slot);
  if (!input.type.shape) throw m_node.error(formatted("the shape of '{}' is not known", input.name));
  return *input.type.shape;
}

const Shape& Call::shape(std::size_t slot, int rank) const {
  require(this->rank(slot) == rank, "'{}' has {} axes, not {}", value(slot).name, this->rank(slot), rank);
  return shape(slot);
}

std::optional<std::vector<Dim>> Call::dims(std::size_t slot) const {
  const Value& input = value(slot);
  if (input.symbolic) return input.symbolic;
  if (const Tensor* constant = input.constant();
      constant && constant->size() <= smallList && isNumeric(constant->type()))
    return shapeOf(constant->toIntegers());
  const auto extents = input.type.extents();
  if (!extents || elementCount(*extents) > smallList) return std::nullopt;
  return std::vector<Dim>(elementCount(*extents));
}

std::optional<Extents> Call::numbers(std::size_t slot) const {
  const Tensor* constant = value(slot).constant();
  constexpr std::int64_t longestList = 1 << 16;  // of the sizes of a Split's parts
  return constant && constant->size() <= longestList ? std::optional(constant->toIntegers()) : std::nullopt;
}

std::optional<std::vector<double>> Call::reals(std::size_t slot) const {
  const Tensor* constant = smallConstant(value(slot));
  return constant ? std::optional(constant->toDoubles()) : std::nullopt;
}

std::optional<std::vector<Dim>> Call::dims(std::string_view attribute, std::size_t slot) const {
  if (const auto known = numbers(attribute, slot)) return shapeOf(*known);
  return dims(slot);
}

std::optional<Extents> Call::numbers(std::string_view attribute, std::size_t slot) const {
  return has(slot) ? numbers(slot) : integers(attribute);
}

const AttributeValue* Call::consult(std::string_view name) const {
  for (std::size_t i = 0; i < m_node.attributes.size(); ++i) {
    if (m_node.attributes[i].name != name) continue;
    if (i < trackedAttributes) m_consulted |= std::uint64_t{1} << i;
    return &m_node.attributes[i].value;
  }
  return nullptr;
}

bool Call::wasConsulted(std::size_t attribute) const {
  return attribute < trackedAttributes && ((m_consulted >> attribute) & 1U) != 0;
}

std::int64_t Call::integer(std::string_view name, std::optional<std::int64_t> otherwise) const {
  const auto* found = find<std::int64_t>(name);
  require(found != nullptr || otherwise.has_value(), "attribute '{}' is missing", name);
  return found ? *found : otherwise.value_or(0);
}

std::int64_t Call::count(std::string_view name, std::optional<std::int64_t> otherwise) const {
  const std::int64_t number = integer(name, otherwise);
  require(number > 0 && std::in_range<int>(number), "'{}' is {}", name, number);
  return number;
}

double Call::real(std::string_view name, double otherwise) const {
  const auto* found = find<float>(name);
  return found ? *found : otherwise;
}

std::string Call::text(std::string_view name, std::string_view otherwise) const {
  const auto* found = find<std::string>(name);
  return found ? *found : std::string(otherwise);
}

Extents Call::integers(std::string_view name, const Extents& otherwise) const {
  const auto* found = find<Extents>(name);
  return found ? *found : otherwise;
}

int Call::axis(std::int64_t axis, int rank) const {
  require(axis >= -rank && axis < rank, "there is no axis {} in a tensor of {} axes", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::vector<bool> Call::axisMask(const Extents& axes, int rank) const {
  std::vector<bool> mask(rank);
  for (const std::int64_t listed : axes) mask[axis(listed, rank)] = true;
  return mask;
}

Dim Call::unified(const Dim& a, const Dim& b, std::string_view what) const {
  if (differ(a, b)) throw m_node.error(formatted("{} differ: {} and {}", what, a.toString(), b.toString()));
  return b.number() || !a.isKnown() ? b : a;
}

Shape Call::broadcastShapes(const Shape& a, const Shape& b) const {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  auto size = result.rbegin();
  for (auto other = shorter.rbegin(); other != shorter.rend(); ++other, ++size) {
    if (*other == 1 || *other == *size) continue;
    if (*size != 1 && differ(*size, *other)) {
      throw m_node.error(formatted("the shapes {} and {} do not broadcast", toString(a), toString(b)));
    }
    if (*size == 1 || other->number()) {
      *size = *other;
    } else if (!size->number()) {
      *size = Dim::max(*size, *other);  // they are equal, or one is 1
    }
  }
  return result;
}

void Call::requireShape(std::size_t slot, const Shape& wanted) const {
  if (std::ranges::equal(shape(slot), wanted, std::not_fn(differ))) return;
  throw m_node.error(
      formatted("'{}' has the shape {}, not {}", value(slot).name, toString(shape(slot)), toString(wanted)));
}

void Call::requireBroadcastsTo(std::size_t slot, const Shape& target) const {
  if (std::ranges::equal(broadcastShapes(target, shape(slot)), target, std::not_fn(differ))) return;
  throw m_node.error(formatted("'{}' has the shape {}, which does not broadcast to {}", value(slot).name,
                               toString(shape(slot)), toString(target)));
}

void Inference::setType(TensorType type, std::size_t slot) {
  if (slot < m_results.size()) m_results[slot] = std::move(type);
}

void Inference::setShape(Shape shape, std::size_t slot) {
  for (const Dim& size : shape) {
    if (size.number().value_or(0) < 0)
      throw node().error(formatted("its result would have the shape {}", toString(shape)));
  }
  if (slot < m_results.size()) m_results[slot].shape = std::move(shape);
}

void Inference::setElement(ElementType element, std::size_t slot) {
  if (slot < m_results.size()) m_results[slot].element = element;
}

Dim Inference::resultCount() const { return productOf(resultType().shape.value_or(Shape())); }

Shape shapeOf(const Extents& extents) { return {extents.begin(), extents.end()}; }

std::optional<Extents> numbersOf(const std::vector<Dim>& dims) { return TensorType{.shape = dims}.extents(); }

Dim productOf(const Shape& shape, std::size_t first, std::size_t last) {
  Dim product = 1;
  for (std::size_t axis = first; axis < std::min(last, shape.size()); ++axis) product = product * shape[axis];
  return product;
}

bool differ(const Dim& a, const Dim& b) { return a.number() && b.number() && a != b; }

bool mayDivide(const Dim& unit, const Dim& size) { return !differ(size / unit * unit, size); }

}  // namespace fusescope::ops
