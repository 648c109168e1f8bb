// Conv(x, W, b) + c -> Conv(x, W, b + c) where c is the same along all but the channel axis; likewise for a difference,
// and for the other linear layers.

#include "optimizer/rewrite/computed.h"
#include "optimizer/rewrite/linear_layer.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

Outcome matchBias(const Scope& scope, const Node& node) {
  const auto layer = LinearLayer::before(scope, node);
  if (!layer || !layer->takesBias()) return NoMatch{};
  const ValueId addend = scope.constantOperand(node);
  if (const auto reason = layer->obstacleToTaking(addend)) return Refusal{*reason};
  const Tensor* constant = scope.constant(addend);
  return layer->absorbing(node, std::nullopt, node.is("Sub") ? computed("Neg", {*constant}) : *constant);
}

}  // namespace

const Rule bias{
    .about = {.name = "bias",
              .description = "A constant added to a convolution or a product of matrices becomes its bias.",
              .kind = Kind::Algebra,
              .example = R"(
        g (float[1,2,5,5] x, float[4,2,3,3] w, float[4,1,1] w_bias) => (float[1,4,3,3] y) { c = Conv(x, w) y = Add(c, w_bias) })"},
    .roots = "Add Sub",
    .match = matchBias,
};

}  // namespace fusescope::rewriting
