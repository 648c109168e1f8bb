#include "model/ops/host.h"

#include <algorithm>

#include "model/node_parts.h"
#include "model/ops/any_elements.h"
#include "model/ops/coverage.h"
#include "model/ops/tables.h"

namespace fusescope::ops {
namespace {

bool takesAsTheyAre(const Operator& op, std::span<const Tensor> inputs) {
  const auto isPlain = [](const Tensor& input) { return !needsStandIns(input.type()); };
  return op.compute && (op.takes == Operator::Takes::Anything || std::ranges::all_of(inputs, isPlain));
}

/// Operators list the places along an axis, and no memory bounds those of a tensor without elements.
void requireShortIfEmpty(const Tensor& tensor) {
  if (tensor.size() != 0) return;
  Extents extents = tensor.extents();
  std::erase(extents, 0);
  std::ignore = tableSize(extents);
}

}  // namespace

bool runsOnHost(const Graph& graph, const Node& node) {
  const Operator* op = findOperator(node);
  if (!op || node.is("Constant")) return false;
  if (!holdsOnlyNumbers(graph, node)) return !typeObstacle(*op, graph, node);
  return op->compute && (!op->lower || (op->prefersHost && op->prefersHost(Call(graph, node, 0))));
}

std::vector<Tensor> computeOnHost(const Graph& graph, const Node& node, int opset, std::span<const Tensor> inputs) {
  try {
    std::ranges::for_each(inputs, requireShortIfEmpty);
    const Operator& op = *findOperator(node);
    std::vector<Tensor> results = takesAsTheyAre(op, inputs) ? op.compute(HostCall(graph, node, opset, inputs))
                                                             : computeOnAnyElements(node, opset, inputs);
    results.resize(node.outputs.size());
    return results;
  } catch (const Error& error) {
    throw blamedOn(node, error);
  }
}

}  // namespace fusescope::ops
