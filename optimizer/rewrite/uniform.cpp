#include "optimizer/rewrite/uniform.h"

#include "model/numeric.h"

namespace fusescope::rewriting {
namespace {

constexpr int longestTrail = 6;

std::optional<double> uniformElement(const Tensor& tensor) {
  if (tensor.size() == 0 || !isNumeric(tensor.type())) return std::nullopt;
  const std::byte* elements = tensor.bytes().data();
  const double first = realAt(tensor.type(), elements, 0);
  for (std::int64_t i = 1; i < tensor.size(); ++i) {
    if (realAt(tensor.type(), elements, i) != first) return std::nullopt;
  }
  return first;
}

std::optional<double> uniformWithin(const Scope& scope, ValueId value, std::int64_t mostRead, int depth) {
  if (const Tensor* tensor = scope.constant(value))
    return tensor->size() <= mostRead ? uniformElement(*tensor) : std::nullopt;
  const Node* node = scope.producer(value);
  if (!node || depth == 0) return std::nullopt;
  if (node->is("ConstantOfShape"))
    return node->find<Tensor>("value") ? uniformElement(*node->find<Tensor>("value")) : 0.0;
  if (!isAnyOf(node, "Expand Reshape Transpose Unsqueeze Add Equal ReduceSum")) return std::nullopt;
  const std::optional<double> first = uniformWithin(scope, node->input(0), mostRead, depth - 1);
  if (!first || !isAnyOf(node, "Add Equal ReduceSum")) return first;
  // Arithmetic is followed only where it is exact.
  constexpr std::int64_t exactInFloat32 = 1 << 24;
  if (scope.element(node->inputs[0]) != ElementType::Float32) return std::nullopt;
  if (node->is("ReduceSum")) {
    const std::optional<std::int64_t> count = reducedCount(scope, *node);
    return count && *first == 1 && *count <= exactInFloat32 ? std::optional<double>(*count) : std::nullopt;
  }
  const std::optional<double> second = uniformWithin(scope, node->input(1), mostRead, depth - 1);
  if (second && node->is("Equal")) return *first == *second ? 1 : 0;
  return second && (*first == 0 || *second == 0) ? std::optional(*first + *second) : std::nullopt;
}

}  // namespace

std::optional<double> uniformOf(const Scope& scope, ValueId value, std::int64_t mostRead) {
  return uniformWithin(scope, value, mostRead, longestTrail);
}

std::optional<std::int64_t> reducedCount(const Scope& scope, const Node& reduction) {
  const std::optional<Extents> axes = scope.list(reduction, 1, "axes");
  if (!axes || axes->empty()) return std::nullopt;
  Dim count = 1;
  for (const std::int64_t axis : *axes) count = count * scope.dim(reduction.input(0), axis);
  return count.number();
}

Tensor uniformTensor(ElementType type, const Extents& extents, double number) {
  return Tensor::lazy(type, extents,
                      [=] { return tensorOfReals(type, extents, std::vector<double>(elementCount(extents), number)); });
}

}  // namespace fusescope::rewriting
