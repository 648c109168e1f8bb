// Sequences and optionals. What they hold has no shape before the run.

#include "model/format/type_attribute.h"
#include "model/ops/any_elements.h"
#include "model/ops/composition.h"

namespace fusescope::ops {
namespace {

using Tensors = std::vector<Tensor>;

/// Where an optional is declared, a run may have its content, so this takes either.
const Tensor& contentOf(const HostCall& call, std::size_t slot) {
  const Tensor& tensor = call.tensor(slot);
  if (tensor.container() != Container::Optional) return tensor;
  call.require(!tensor.items().empty(), "'{}' is empty", call.value(slot).name);
  return tensor.items().front();
}

std::span<const Tensor> itemsOf(const HostCall& call) {
  const Tensor& sequence = contentOf(call, 0);
  call.require(sequence.container() == Container::Sequence, "it takes a sequence, not {}", sequence.describe());
  return sequence.items();
}

Tensors sequenceOf(const Call& call, ElementType type, Tensors items) {
  for (const Tensor& item : items)
    call.require(item.type() == type, "it mixes {} and {}", nameOf(type), nameOf(item.type()));
  return {Tensor::holding(Container::Sequence, type, std::move(items))};
}

/// One from 0 to `last`, which is also the default. A negative one counts from the end of the sequence.
std::int64_t positionOf(const HostCall& call, std::size_t slot, std::int64_t last) {
  const std::int64_t length = std::ssize(itemsOf(call));
  call.require(!call.has(slot) || call.tensor(slot).size() == 1, "its position must be one number");
  const std::int64_t given = call.has(slot) ? call.tensor(slot).toIntegers()[0] : last;
  call.require(given >= -length && given <= last, "a sequence of {} items has no position {}", length, given);
  return given < 0 ? given + length : given;
}

ElementType emptyElement(const Call& call) { return typeAttribute(call, "dtype", ElementType::Float32); }

Tensors constructSequence(const HostCall& call) {
  Tensors items;
  for (std::size_t slot = 0; slot < call.inputCount(); ++slot) items.push_back(call.tensor(slot));
  return sequenceOf(call, call.tensor(0).type(), std::move(items));
}

Tensors insertItem(const HostCall& call) {
  Tensors items(std::from_range, itemsOf(call));
  const ElementType type = items.empty() ? call.tensor(1).type() : items.front().type();
  items.insert(items.begin() + positionOf(call, 2, std::ssize(items)), call.tensor(1));
  return sequenceOf(call, type, std::move(items));
}

Tensors eraseItem(const HostCall& call) {
  Tensors items(std::from_range, itemsOf(call));
  items.erase(items.begin() + positionOf(call, 1, std::ssize(items) - 1));
  return sequenceOf(call, call.tensor(0).type(), std::move(items));
}

Tensors itemAt(const HostCall& call) { return {itemsOf(call)[positionOf(call, 1, std::ssize(itemsOf(call)) - 1)]}; }

Tensors sequenceLength(const HostCall& call) { return {Tensor::ofIntegers({}, Extents{std::ssize(itemsOf(call))})}; }

Tensors alongAxis(const Call& call, std::string_view op, int axis, const Tensors& inputs, std::size_t outputs) {
  const Node node{.name = call.node().name,
                  .op = std::string(op),
                  .outputs = std::vector<ValueId>(outputs),
                  .attributes = {{"axis", std::int64_t{axis}}},
                  .origins = call.node().origins};
  return computeOnAnyElements(node, composedOpset, inputs);
}

/// A list gives each size, and a scalar gives that of all but the last.
Extents partSizes(const HostCall& call, std::int64_t whole) {
  if (call.has(1) && !call.tensor(1).extents().empty()) return call.tensor(1).toIntegers();
  const std::int64_t size = call.has(1) ? call.tensor(1).toIntegers()[0] : 1;
  call.require(size > 0, "its parts have the size {}", size);
  Extents sizes(whole / size, size);
  if (whole % size != 0) sizes.push_back(whole % size);
  return sizes;
}

Tensors splitToSequence(const HostCall& call) {
  const Tensor& x = call.tensor(0);
  const int axis = call.axis(call.integer("axis", 0), static_cast<int>(x.extents().size()));
  const Extents sizes = partSizes(call, x.extents()[axis]);
  Tensors parts;
  if (!sizes.empty())
    parts = alongAxis(call, "Split", axis, {x, Tensor::ofIntegers({std::ssize(sizes)}, sizes)}, sizes.size());
  if (!call.has(1) && !call.flag("keepdims", true)) {
    Extents extents = x.extents();
    extents.erase(extents.begin() + axis);
    for (Tensor& part : parts) part = part.reshaped(extents);
  }
  return sequenceOf(call, x.type(), std::move(parts));
}

Tensors concatFromSequence(const HostCall& call) {
  Tensors parts(std::from_range, itemsOf(call));
  call.require(!parts.empty(), "its sequence is empty");
  const bool stacks = call.flag("new_axis");
  const std::size_t rank = parts.front().extents().size();
  const int axis = call.axis(call.integer("axis"), static_cast<int>(rank) + (stacks ? 1 : 0));
  for (Tensor& part : parts) {
    Extents extents = part.extents();
    call.require(extents.size() == rank, "its items have {} and {} axes", rank, extents.size());
    if (stacks) extents.insert(extents.begin() + axis, 1);
    part = part.reshaped(extents);
  }
  return alongAxis(call, "Concat", axis, parts, 1);
}

/// That of the content.
TensorType optionalType(const Call& call) {
  if (call.has(0)) return call.value(0).type;
  const auto* stated = call.find<Unparsed>("type");
  call.require(stated != nullptr, "it needs an input or the attribute 'type'");
  return format::typeInAttribute(*stated);
}

Tensors makeOptional(const HostCall& call) {
  if (!call.has(0)) return {Tensor::holding(Container::Optional, optionalType(call).element, {})};
  return {Tensor::holding(Container::Optional, call.tensor(0).type(), {call.tensor(0)})};
}

Tensors hasElement(const HostCall& call) {
  const bool isEmpty =
      !call.has(0) || (call.tensor(0).container() == Container::Optional && call.tensor(0).items().empty());
  return {Tensor::filled(ElementType::Bool, {}, [&](std::span<std::byte> bytes) { bytes[0] = std::byte{!isEmpty}; })};
}

TensorType contentType(const Call& call) {
  TensorType type = call.value(0).type;
  if (!type.containers.empty() && type.containers.front() == Container::Optional)
    type.containers.erase(type.containers.begin());
  return type;
}

Operator onContainers(std::string_view name, TensorType (*resultType)(const Call&),
                      Tensors (*compute)(const HostCall&)) {
  return {.name = name,
          .infer = [resultType](Inference& call) { call.setType(resultType(call)); },
          .compute = compute,
          .element = [resultType](const Call& call) { return resultType(call).element; },
          .takesAnyRank = true,
          .takes = Operator::Takes::Anything};
}

}  // namespace

Operators sequenceOperators() {
  using C = const Call&;
  using H = const HostCall&;
  const auto sequenceOfInput = [](C c) { return TensorType{c.element(0)}.within(Container::Sequence); };
  const auto itemOfInput = [](C c) { return TensorType{c.element(0)}; };
  return {
      onContainers(
          "SequenceEmpty", [](C c) { return TensorType{emptyElement(c)}.within(Container::Sequence); },
          [](H h) { return sequenceOf(h, emptyElement(h), {}); }),
      onContainers("SequenceConstruct", sequenceOfInput, constructSequence),
      onContainers(
          "SequenceInsert", [](C c) { return TensorType{c.element(1)}.within(Container::Sequence); }, insertItem),
      onContainers("SequenceErase", sequenceOfInput, eraseItem),
      onContainers("SequenceAt", itemOfInput, itemAt),
      onContainers(
          "SequenceLength", [](C) { return TensorType{ElementType::Int64, Shape()}; }, sequenceLength),
      onContainers("SplitToSequence", sequenceOfInput, splitToSequence),
      onContainers("ConcatFromSequence", itemOfInput, concatFromSequence),
      onContainers(
          "Optional", [](C c) { return optionalType(c).within(Container::Optional); }, makeOptional),
      onContainers(
          "OptionalHasElement", [](C) { return TensorType{ElementType::Bool, Shape()}; }, hasElement),
      onContainers("OptionalGetElement", contentType, [](H h) { return Tensors{contentOf(h, 0)}; }),
  };
}

}  // namespace fusescope::ops
