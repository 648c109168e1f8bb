// Conv(x, W, b) * c -> Conv(x, c W, c b) where c is the same along all but the channel axis; likewise for a quotient,
// and for the other linear layers.

#include <algorithm>
#include <cmath>

#include "optimizer/rewrite/linear_layer.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

/// Weights of more than this are not copied for the sake of one node.
constexpr std::int64_t mostCopiedBytes = 256 << 10;

Outcome matchScale(const Scope& scope, const Node& node) {
  const auto layer = LinearLayer::before(scope, node);
  if (!layer) return NoMatch{};
  const ValueId factor = scope.constantOperand(node);
  if (const auto reason = layer->obstacleToTaking(factor)) return Refusal{*reason};
  const Value& weights = scope.value(layer->node().inputs[1]);
  if (weights.consumers.size() > 1 && weights.constant()->byteSize() > mostCopiedBytes) {
    return refuse("'{}' is shared, and would be stored twice", weights.name);
  }
  std::vector<float> factors(std::from_range, scope.constant(factor)->as<float>());
  for (float& each : factors) each = node.is("Div") ? 1 / each : each;
  if (!std::ranges::all_of(factors, [](float each) { return std::isfinite(each); })) {
    return refuse("'{}' gives a factor that is not finite", scope.name(factor));
  }
  return layer->absorbing(node, Tensor::ofFloats({std::ssize(factors)}, factors), std::nullopt);
}

}  // namespace

const Rule scale{
    .about = {.name = "scale",
              .description = "A constant factor on a convolution or a product of matrices moves into its weights.",
              .kind = Kind::Algebra,
              .example = R"(
        g (float[2,4] x, float[4,3] w, float[3] w_scale) => (float[2,3] y) { p = MatMul(x, w) y = Mul(p, w_scale) })"},
    .roots = "Mul Div",
    .match = matchScale,
};

}  // namespace fusescope::rewriting
