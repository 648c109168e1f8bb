// A node whose results are the same in every run becomes weights: Transpose(W) -> W', Shape(x) -> [1, 3, 224, 224].
// The weights are computed when they are first read, so planning stays quick.

#include <algorithm>
#include <set>

#include "model/cost.h"
#include "model/lowering.h"
#include "model/numeric.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

/// By how much a result may be larger than the constants that it is made from.
constexpr std::int64_t maxGrowthBytes = 256 << 10;
/// The evaluator is plain; a back end does more work than this sooner, even on every run.
constexpr std::int64_t maxFoldedMacs = 1 << 24;

/// The bytes of the constants that a fold starts from. An export does not count one that has to stay as well, such as
/// an embedding table that is tied to the last layer.
std::int64_t sourceBytes(const Scope& scope, const Node& node) {
  std::int64_t bytes = 0;
  for (const ValueId input : std::set(node.inputs.begin(), node.inputs.end())) {
    if (!scope.constant(input) || scope.constant(input)->byteSize() == 0) continue;
    const bool stays = scope.exporting && scope.constant(input)->byteSize() > maxGrowthBytes &&
                       std::ranges::any_of(scope.value(input).consumers, [&](NodeId consumer) {
                         return !scope.constant(scope.graph.nodes[consumer].input(0));
                       });
    if (!stays) bytes += scope.constant(input)->byteSize();
  }
  return bytes;
}

/// Whether the node widens a matrix or a table that kernels can read as it is stored.
bool widensWeights(const Scope& scope, const Node& node) {
  if (!isAnyOf(&node, "Cast DequantizeLinear")) return false;
  const Tensor& stored = *scope.constant(node.inputs[0]);
  const Value& result = scope.value(node.outputs[0]);
  if (stored.extents().size() < 2 || stored.byteSize() >= byteSize(result.type.element, stored.size())) return false;
  if (!isFloat(result.type.element) || (node.is("Cast") ? isNarrow : isNarrowFloat)(stored.type())) return false;
  return std::ranges::all_of(result.consumers, [&](NodeId reader) {
    return isAnyOf(&scope.graph.nodes[reader], "Conv MatMul Gemm Gather Transpose");
  });
}

std::optional<std::string> foldingObstacle(const Scope& scope, const Node& node) {
  if (node.is("Constant")) return std::nullopt;
  if (scope.exporting && node.is("DequantizeLinear")) return "runtimes look for it to find quantized weights";
  const Cost cost = costOf(scope.graph, node, scope.opset);
  if (cost.macs > maxFoldedMacs) return formatted("it takes {} multiply-accumulates", cost.macs);
  if (!scope.exporting && scope.readsOnlyConstants(node) && widensWeights(scope, node))
    return "the kernels unpack these weights in their registers";
  // Other constants that are stored narrow stay so in a file, but a run should not widen them again each time.
  if (!scope.exporting && (node.is("Cast") || node.is("DequantizeLinear"))) return std::nullopt;
  const std::int64_t growth = cost.outputBytes - sourceBytes(scope, node);
  if (growth > maxGrowthBytes) return formatted("the weights would grow by {} KiB", growth >> 10);
  return std::nullopt;
}

Outcome matchConstant(const Scope& scope, const Node& node) {
  if (node.outputs.empty() || node.outputs[0] == none) return NoMatch{};
  const bool inferred = std::ranges::all_of(node.outputs, [&](ValueId output) { return scope.constant(output); });
  if (!inferred && (!scope.readsOnlyConstants(node) || mayVary(node) || !canEvaluate(scope.graph, node, scope.opset))) {
    return NoMatch{};
  }
  for (const ValueId output : node.outputs) {
    if (output == none || !scope.value(output).isOutput) continue;
    return isAnyOf(&node, "Constant Identity") ? NoMatch{} : refuse("'{}' is a graph output", scope.name(output));
  }
  if (const auto reason = foldingObstacle(scope, node)) return Refusal{*reason};

  const std::vector<Tensor> results = inferred ? std::vector<Tensor>() : evaluateNode(scope.graph, node, scope.opset);
  Replacement folded(scope, {&node});
  for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
    const ValueId output = node.outputs[slot];
    if (output != none)
      folded.gives(output, folded.weight(scope.name(output), inferred ? *scope.constant(output) : results[slot]));
  }
  return folded;
}

}  // namespace

const Rule constantFolding{
    .about = {.name = "constant-folding",
              .description = "Work on constants is done once, unless the result would be much larger than its sources.",
              .kind = Kind::CleanUp,
              .example = R"(
        g (float[2,4] x, float[3,4] w) => (float[2,3] y) { t = Transpose(w) y = MatMul(x, t) })"},
    .match = matchConstant,
    .anyOpset = true,
};

}  // namespace fusescope::rewriting
