#include "model/ops/computation.h"

#include <algorithm>
#include <cmath>

#include "model/numeric.h"

namespace fusescope::ops {
namespace {

/// The node alone in a graph, with its tensors as weights.
Graph boundToTensors(const HostCall& call) {
  const Node& node = call.node();
  Graph graph;
  Node& copy = graph.nodes.emplace_back(Node{.name = node.name,
                                             .op = node.op,
                                             .domain = node.domain,
                                             .inputs = node.inputs,
                                             .outputs = node.outputs,
                                             .attributes = node.attributes,
                                             .origins = node.origins});
  for (std::size_t slot = 0; slot < copy.inputs.size(); ++slot) {
    if (!call.has(slot)) continue;
    const Tensor& tensor = call.tensor(slot);
    call.require(!tensor.container(), "it takes tensors, not {}", tensor.container() ? tensor.describe() : "");
    copy.inputs[slot] = static_cast<ValueId>(graph.values.size());
    graph.values.push_back(
        {.name = call.value(slot).name, .type = {tensor.type(), shapeOf(tensor.extents())}, .weight = tensor});
  }
  return graph;
}

template <class T>
T combinedPair(Op combine, T a, T b) {
  if (combine == Op::Add) return a + b;
  if (combine == Op::Mul) return a * b;
  return std::isnan(a) || (combine == Op::Min ? a < b : a > b) ? a : b;
}

}  // namespace

Extents Computation::resultExtents(std::size_t slot) const {
  const auto extents = resultType(slot).extents();
  require(extents.has_value(), "its result is too large");
  return *extents;
}

double Computation::scalar(std::size_t slot) const {
  require(tensor(slot).size() == 1, "'{}' must have one element", value(slot).name);
  return tensor(slot).toDoubles()[0];
}

Operator computedBy(std::function<std::vector<Tensor>(const Computation&)> compute, Operator op) {
  op.compute = [op, compute = std::move(compute)](const HostCall& call) {
    const Graph graph = boundToTensors(call);
    Computation computation(graph, graph.nodes[0], call.opset());
    inferResults(op, computation);
    return compute(computation);
  };
  return op;
}

Dim scalarSize(const Call& call, std::size_t slot) {
  const Shape sizes = call.dims(slot).value_or(Shape(1));
  call.require(sizes.size() == 1, "'{}' must have one element", call.value(slot).name);
  return sizes[0];
}

AroundAxis::AroundAxis(const Extents& extents, int axis)
    : outer(elementCount(Extents(extents.begin(), extents.begin() + axis))),
      length(extents[axis]),
      inner(elementCount(Extents(extents.begin() + axis + 1, extents.end()))) {}

Tensor pickedRuns(const Tensor& source, Extents extents, const Extents& offsets, std::int64_t count) {
  const std::int64_t width = byteSize(source.type());
  if (byteSize(source.type(), 8) != 8 * width) throw badInput("it does not take {}", nameOf(source.type()));
  const std::byte* elements = source.bytes().data();
  return Tensor::filled(source.type(), std::move(extents), [&](std::span<std::byte> bytes) {
    std::byte* next = bytes.data();
    for (const std::int64_t offset : offsets) next = std::copy_n(elements + (offset * width), count * width, next);
  });
}

Tensor pickedAlong(const Tensor& source, int axis, const Extents& places) {
  const AroundAxis around(source.extents(), axis);
  Extents offsets;
  for (std::int64_t before = 0; before < around.outer; ++before) {
    for (const std::int64_t place : places) offsets.push_back(around.offset(before, place));
  }
  Extents extents = source.extents();
  extents[axis] = std::ssize(places);
  return pickedRuns(source, std::move(extents), offsets, around.inner);
}

Tensor convertedTo(ElementType type, const Tensor& tensor) {
  return tensor.type() == type ? tensor : tensorOfReals(type, tensor.extents(), tensor.toDoubles());
}

void combineRun(Op combine, ElementType type, std::byte* target, const std::byte* source, std::int64_t count) {
  if (type == ElementType::Float32) {
    auto* totals = reinterpret_cast<float*>(target);
    const auto* terms = reinterpret_cast<const float*>(source);
    for (std::int64_t i = 0; i < count; ++i) totals[i] = combinedPair(combine, totals[i], terms[i]);
    return;
  }
  // Sums and products are taken unsigned, where overflow wraps.
  const bool signMatters = isSignedInteger(type) && (combine == Op::Min || combine == Op::Max);
  for (std::int64_t i = 0; i < count; ++i) {
    if (isFloat(type)) {
      setReal(type, target, i, combinedPair(combine, realAt(type, target, i), realAt(type, source, i)));
      continue;
    }
    const std::int64_t a = integerAt(type, target, i);
    const std::int64_t b = integerAt(type, source, i);
    setInteger(type, target, i,
               signMatters ? combinedPair(combine, a, b)
                           : static_cast<std::int64_t>(combinedPair<std::uint64_t>(combine, a, b)));
  }
}

}  // namespace fusescope::ops
