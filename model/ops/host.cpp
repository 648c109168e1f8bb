#include "model/ops/host.h"

#include "model/ops/operator.h"

namespace fusescope::ops {

bool runsOnHost(const Graph& graph, const Node& node) {
  const Operator* op = findOperator(node);
  return op && op->compute && (!op->lower || (op->prefersHost && op->prefersHost(Call(graph, node, 0))));
}

std::vector<Tensor> computeOnHost(const Graph& graph, const Node& node, int opset, std::span<const Tensor> inputs) {
  try {
    std::vector<Tensor> results = findOperator(node)->compute(HostCall(graph, node, opset, inputs));
    results.resize(node.outputs.size());
    return results;
  } catch (const Error& error) {
    if (error.node() || error.kind() != Error::Kind::BadInput) throw;
    throw node.error(error.what());
  }
}

}  // namespace fusescope::ops
