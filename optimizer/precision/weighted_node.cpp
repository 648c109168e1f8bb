#include "optimizer/precision/weighted_node.h"

#include "model/ops/call.h"
#include "model/weight_axes.h"
#include "optimizer/rewrite/scope.h"

namespace fusescope::retyping {
namespace {

std::optional<NodeWeights> weightsAt(const GraphCopy& graph, const Node& node, std::size_t slot) {
  NodeWeights weights{.slot = slot, .source = node.input(slot)};
  if (weights.source == none) return std::nullopt;
  const NodeId producer = graph.old().values[weights.source].producer;
  if (!graph.constant(weights.source) && producer != none) {
    const Node& view = graph.old().nodes[producer];
    if (!view.is("Transpose") || view.attribute("perm", Extents{1, 0}) != Extents{1, 0}) return std::nullopt;
    weights.source = view.input(0);
    weights.isTransposed = true;
  }
  const Tensor* constant = graph.constant(weights.source);
  if (!constant || constant->size() == 0 || constant->extents().size() < 2) return std::nullopt;
  weights.extents = constant->extents();
  if (weights.isTransposed && weights.extents.size() != 2) return std::nullopt;
  if (weights.isTransposed) std::swap(weights.extents[0], weights.extents[1]);
  return weights;
}

}  // namespace

std::vector<NodeWeights> weightsOf(const GraphCopy& graph, const Node& node) {
  const bool isRecurrent = isRecurrence(node);
  if (!isRecurrent && !rewriting::isAnyOf(&node, "Conv ConvTranspose Gemm MatMul")) return {};
  std::vector<NodeWeights> all;
  for (std::size_t slot = 1; slot <= (isRecurrent ? 2 : 1); ++slot) {
    std::optional<NodeWeights> weights = weightsAt(graph, node, slot);
    if (!weights) continue;
    const WeightAxes axes = weightAxesOf(node, weights->extents.size()).value();
    weights->channelAxis = axes.channels;
    weights->depthAxis = axes.depth;
    all.push_back(std::move(*weights));
  }
  return all;
}

bool isPlainProduct(const Node& node) {
  if (!node.is("Gemm")) return node.is("Conv") || node.is("MatMul");
  return node.attribute("alpha", 1.0F) == 1 && node.attribute("beta", 1.0F) == 1 &&
         node.attribute<std::int64_t>("transA", 0) == 0;
}

bool looksUpTable(const GraphCopy& graph, const Node& node) {
  const Tensor* table = node.is("Gather") ? graph.constant(node.input(0)) : nullptr;
  return table && table->extents().size() == 2 && table->size() > ops::smallTensor &&
         node.attribute<std::int64_t>("axis", 0) == 0;
}

}  // namespace fusescope::retyping
