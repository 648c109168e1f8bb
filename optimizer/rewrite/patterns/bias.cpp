// Conv(x, W, b) + c -> Conv(x, W, b + c) where c is the same along all but the channel axis; likewise for a difference,
// and for the other linear layers.

#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/linear_layer.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

Outcome matchBias(const Scope& scope, const Node& node) {
  if (!isBinary(&node, node.op)) return NoMatch{};
  const ValueId addend = node.is("Add") && scope.constant(node.inputs[0]) ? node.inputs[0] : node.inputs[1];
  const ValueId product = otherInput(node, addend);
  const Tensor* constant = scope.constant(addend);
  const auto layer =
      constant && scope.broadcastsTo(addend, product) ? LinearLayer::making(scope, product) : std::nullopt;
  if (!layer || !layer->takesBias()) return NoMatch{};
  if (!layer->variesByChannel(*constant)) return refuse("'{}' varies along more than the channels", scope.name(addend));
  if (const auto reason = layer->obstacle()) return Refusal{*reason};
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
