// Conv(x, W, b) + c -> Conv(x, W, b + c) where c is the same along all but the channel axis; likewise for Gemm.
// MatMul(x, W) + c  -> Gemm(x, W, c) for matrices.

#include "optimizer/rewrite/linear_layer.h"

namespace fusescope::rewriting {
namespace {

/// Whether a constant that is broadcast to `rank` axes varies along axis 1 at most.
bool variesByChannelOnly(const Tensor& constant, std::size_t rank) {
  const Extents& extents = constant.extents();
  if (constant.size() == 1) return true;
  return extents.size() + 1 >= rank && extents[extents.size() + 1 - rank] == constant.size();
}

Outcome absorbAddend(const Scope& scope, const Node& add, ValueId product, ValueId addend) {
  const Node* producer = scope.producer(product);
  const Tensor* constant = scope.constant(addend);
  const Shape* shape = scope.shape(product);
  if (!producer || !constant || !shape || !scope.broadcastsTo(addend, product)) return NoMatch{};

  if (const auto layer = LinearLayer::of(scope, producer)) {
    if (!variesByChannelOnly(*constant, shape->size())) {
      return refuse("'{}' varies along more than the channels", scope.value(addend).name);
    }
    if (const auto reason = layer->obstacle()) return Refusal{*reason};
    return layer->absorbing(add, std::nullopt, *constant);
  }

  const auto isMatrix = [&](ValueId id) { return scope.shape(id) && scope.shape(id)->size() == 2; };
  if (!isBinary(producer, "MatMul") || !isMatrix(producer->inputs[0]) || !isMatrix(producer->inputs[1]) ||
      !isFloat(constant->type())) {
    return NoMatch{};
  }
  return Replacement{.matched = {producer, &add},
                     .last = &add,
                     .op = "Gemm",
                     .inputs = {producer->inputs[0], producer->inputs[1], addend}};
}

Outcome matchBias(const Scope& scope, const Node& add) {
  constexpr int firstWithBroadcasting = 7;
  if (!isBinary(&add, "Add") || scope.opset < firstWithBroadcasting) return NoMatch{};
  const ValueId addend = scope.constant(add.inputs[0]) ? add.inputs[0] : add.inputs[1];
  return absorbAddend(scope, add, otherInput(add, addend), addend);
}

}  // namespace

const Rule bias{.name = "bias",
                .description = "A constant added to a convolution or a product of matrices becomes its bias.",
                .match = matchBias};

}  // namespace fusescope::rewriting
