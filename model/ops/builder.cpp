#include "model/ops/builder.h"

#include "model/narrow.h"
#include "model/numeric.h"
#include "model/ops/codes.h"

namespace fusescope::ops {
namespace {

/// Chooses among the parts by halving, so that the depth stays small. `start` is where the first part begins.
Expr partAt(const Builder& builder, std::span<const StageId> parts, Point point, int axis, std::int64_t start) {
  if (parts.size() == 1) {
    point[axis] = point[axis] - start;
    return builder.load(parts[0], point);
  }
  const auto front = parts.first(parts.size() / 2);
  std::int64_t middle = start;
  for (const StageId part : front) middle += builder.extentsOf(part)[axis];
  return kernel::guard({point[axis]}, {middle}, partAt(builder, front, point, axis, start),
                       partAt(builder, parts.subspan(front.size()), point, axis, middle));
}

Tensor asFloat32(const Tensor& tensor) {
  const std::byte* elements = tensor.bytes().data();
  return Tensor::filled(ElementType::Float32, tensor.extents(), [&](std::span<std::byte> bytes) {
    auto* wide = reinterpret_cast<float*>(bytes.data());
    for (std::int64_t i = 0, count = tensor.size(); i < count; ++i)
      wide[i] = static_cast<float>(realAt(tensor.type(), elements, i));
  });
}

}  // namespace

StageId Scope::stageOf(ValueId value) {
  if (const auto known = stages.find(value); known != stages.end()) return known->second;
  const Value& source = graph.values[value];
  const Tensor* constant = source.constant();
  if (!constant) throw badInput("nothing computes '{}'", source.name);
  const Tensor held = isNarrow(constant->type()) ? codesOf(*constant) : *constant;
  return stages[value] =
             program.add({.name = source.name, .type = held.type(), .extents = held.extents(), .constant = held});
}

Extents Builder::extents(std::size_t slot) const { return known(value(slot).type.extents(), "the shape of its input"); }

Extents Builder::resultExtents(std::size_t slot) const {
  return known(resultType(slot).extents(), "the shape of its result");
}

StageId Builder::stageOf(std::size_t slot) {
  require(has(slot), "input {} is missing", slot);
  return m_scope.stageOf(node().inputs[slot]);
}

Expr Builder::input(std::size_t slot, Point point) {
  const Tensor* constant = value(slot).constant();
  if (!constant || constant->size() != 1 || isNarrow(constant->type())) return load(stageOf(slot), std::move(point));
  const ElementType type = constant->type();
  return isFloat(type) ? kernel::constant(type, realAt(type, constant->bytes().data(), 0))
                       : kernel::integerConstant(type, integerAt(type, constant->bytes().data(), 0));
}

Expr Builder::loadBroadcast(StageId stage, const Point& point) const {
  return load(stage, broadcastPoint(point, extentsOf(stage)));
}

Expr Builder::inputBroadcast(std::size_t slot, const Point& point) {
  return input(slot, broadcastPoint(point, extents(slot)));
}

Expr Builder::scalar(std::size_t slot) {
  require(elementCount(extents(slot)) == 1, "'{}' must have one element", value(slot).name);
  return input(slot, Point(rank(slot)));
}

StageId Builder::stage(const Extents& extents, const Expr& body, std::vector<int> preferredOrder) {
  return m_scope.program.add({.type = body->type,
                              .extents = extents,
                              .node = m_owner,
                              .body = body,
                              .preferredOrder = std::move(preferredOrder)});
}

StageId Builder::constantStage(const Tensor& tensor) {
  return m_scope.program.add({.type = tensor.type(), .extents = tensor.extents(), .node = m_owner, .constant = tensor});
}

StageId Builder::widenedStage(StageId source) {
  const Extents extents = extentsOf(source);
  const Expr element = widened(load(source, axesOf(extents)));
  if (element->op == Op::Load) return source;
  const std::optional<Tensor> narrow = m_scope.program.stages[source].constant;
  if (!narrow || extents.size() > 1) return stage(extents, element);  // weights may be widened as they are read
  return constantStage(Tensor::lazy(ElementType::Float32, extents, [narrow = *narrow] { return asFloat32(narrow); }));
}

StageId Builder::reshaped(StageId source, const Extents& extents) {
  const Extents from = extentsOf(source);
  if (from == extents) return source;
  return stage(extents, load(source, kernel::unflatten(kernel::flatten(axesOf(extents), extents), from)));
}

StageId Builder::transposed(StageId source, const Extents& permutation) {
  const Extents from = extentsOf(source);
  Extents extents;
  for (const std::int64_t axis : permutation) extents.push_back(from[axis]);
  const Point at = axesOf(extents);
  Point point(at.size());
  for (std::size_t axis = 0; axis < at.size(); ++axis) point[permutation[axis]] = at[axis];
  return stage(extents, load(source, point));
}

StageId Builder::concatenated(std::vector<StageId> parts, int axis) {
  const StageId first = parts.front();
  std::erase_if(parts, [&](StageId part) { return extentsOf(part)[axis] == 0; });
  if (parts.size() <= 1) return parts.empty() ? first : parts.front();
  Extents extents = extentsOf(first);
  extents[axis] = 0;
  for (const StageId part : parts) extents[axis] += extentsOf(part)[axis];
  const StageId whole = stage(extents, partAt(*this, parts, axesOf(extents), axis, 0));
  m_scope.program.stages[whole].concatenation = {axis, std::move(parts)};
  return whole;
}

StageId Builder::reduced(Op combine, const Extents& extents, const std::vector<bool>& mask, const Element& element) {
  Extents kept = extents;
  Point point = axesOf(extents);
  std::vector<Variable> counters;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (!mask[axis]) continue;
    point[axis] = counters.emplace_back(counter(extents[axis]));
    kept[axis] = 1;
  }
  return stage(kept, kernel::reduce(combine, counters, element(point)));
}

StageId Builder::result(const Expr& body, std::size_t slot) {
  if (!gives(slot)) return none;
  return result(stage(resultExtents(slot), kernel::cast(stagedType(resultType(slot).element), body)), slot);
}

StageId Builder::result(StageId source, std::size_t slot) {
  if (!gives(slot)) return none;
  const Extents extents = resultExtents(slot);
  const ElementType type = stagedType(resultType(slot).element);
  source = reshaped(source, extents);
  const kernel::Stage& found = m_scope.program.stages[source];
  // Each value has a stage of its own, so one that is already another's gets a view.
  const bool isFree = source >= m_firstStage && found.name.empty();
  if (!isFree || found.type != type) source = stage(extents, kernel::cast(type, load(source, axesOf(extents))));
  const ValueId output = node().outputs[slot];
  m_scope.program.stages[source].name = graph().values[output].name;
  return m_scope.stages[output] = source;
}

Point broadcastPoint(const Point& point, const Extents& extents) {
  Point under(extents.size());
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis] != 1) under[axis] = point.at(point.size() - extents.size() + axis);
  }
  return under;
}

Expr widened(const Expr& value) {
  return isFloat(value->type) && byteSize(value->type) == 2 ? kernel::cast(ElementType::Float32, value) : value;
}

Index wrappedIndex(const Expr& index, std::int64_t extent) {
  if (index->op == Op::Constant && index->integer >= -extent && index->integer < extent) {
    return index->integer + (index->integer < 0 ? extent : 0);
  }
  const Expr wide = kernel::cast(ElementType::Int64, index);
  const auto number = [](std::int64_t value) { return kernel::integerConstant(ElementType::Int64, value); };
  return Index::fromData(kernel::select(apply(Op::Less, wide, number(0)), wide + number(extent), wide), extent);
}

Expr maxOf(const Expr& a, double b) { return apply(Op::Max, a, kernel::constant(a->type, b)); }

Expr minOf(const Expr& a, double b) { return apply(Op::Min, a, kernel::constant(a->type, b)); }

Expr isNan(const Expr& x) { return apply(Op::Not, apply(Op::Equal, x, x)); }

Expr sigmoid(const Expr& x) { return 1 / (apply(Op::Exp, -x) + 1); }

Expr hardSigmoid(const Expr& x, double alpha, double beta) { return minOf(maxOf((x * alpha) + beta, 0), 1); }

// Written so that exp cannot overflow.
Expr softplus(const Expr& x) { return maxOf(x, 0) + apply(Op::Log, apply(Op::Exp, -apply(Op::Abs, x)) + 1); }

Expr softsign(const Expr& x) { return x / (apply(Op::Abs, x) + 1); }

}  // namespace fusescope::ops
