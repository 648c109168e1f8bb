#include "optimizer/training/phases.h"

#include <algorithm>

#include "model/gradients/roles.h"
#include "model/ops/operator.h"

namespace fusescope {
namespace {

Cluster::Phase phaseOfNode(const Node& node) {
  switch (gradients::purposeOf(node)) {
    case gradients::Purpose::DataGradient: return Cluster::Phase::DataGradient;
    case gradients::Purpose::FilterGradient: return Cluster::Phase::FilterGradient;
    default: return Cluster::Phase::Forward;
  }
}

}  // namespace

std::string_view passOf(const Node& node) { return passOf(phaseOfNode(node)); }

std::string_view passOf(Cluster::Phase phase) {
  return trainingPassNames.at(phase == Cluster::Phase::Recomputation ? 0 : std::to_underlying(phase));
}

// Where phases are fused, a convolution or a product decides, and otherwise what the work leads to.
void assignPhases(const Graph& graph, std::span<Cluster> clusters) {
  for (Cluster& cluster : clusters) {
    if (cluster.phase == Cluster::Phase::Recomputation) continue;
    std::pair<bool, Cluster::Phase> leading{};
    for (const NodeId id : cluster.nodes) {
      const ops::Operator* op = ops::findOperator(graph.nodes[id]);
      leading = std::max(leading, {op && op->macs, phaseOfNode(graph.nodes[id])});
    }
    cluster.phase = leading.second;
  }
}

}  // namespace fusescope
