// MatMul(x, {1, 1e-40}) -> MatMul(x, {1, 0}). It starts off, as finding them reads every weight.

#include "optimizer/rewrite/rules.h"
#include "optimizer/rewrite/subnormals.h"

namespace fusescope::rewriting {
namespace {

Outcome matchSubnormalWeights(const Scope& scope, const Node& node) {
  Replacement result(scope, {&node});
  std::vector<ValueId> inputs = node.inputs;
  for (ValueId& input : inputs) {
    const Tensor* weight = scope.constant(input);
    if (!weight || subnormalsIn(*weight) == 0) continue;
    std::vector<float> values(std::from_range, weight->as<float>());
    std::ranges::replace_if(values, isSubnormal, 0.0F);
    input = result.weight(scope.name(input) + "_normal", Tensor::ofFloats(weight->extents(), values));
  }
  if (inputs == node.inputs) return NoMatch{};
  return result.rewires(node, inputs);
}

}  // namespace

const Rule subnormalWeights{
    .about = {.name = "subnormal-weights",
              .description = "Weights under 1.2e-38, which many processors multiply slowly, become 0.",
              .kind = Kind::Algebra,
              .start = Start::Off,
              .example = R"(
        g (float[1,2] x) => (float[1,1] y) <double[2,1] tiny = {1, 1e-40}>
        { f = Cast<to=1>(tiny) y = MatMul(x, f) })"},
    .roots = weightedSums,
    .match = matchSubnormalWeights,
};

}  // namespace fusescope::rewriting
